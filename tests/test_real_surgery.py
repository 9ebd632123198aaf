"""From real labelled operations to cues on one that the model has not seen."""

import json

from command_line import TRAINING_MODULES, finished, program, without

from surgicue.datasets.dataset_file import load_dataset
from surgicue.jobs.score import score_files
from surgicue.jobs.train import train
from surgicue.training.recipes import choose_recipe
from surgicue.training.request import Request


def test_a_briefly_trained_model_follows_an_operation_and_clips_without_pytorch(real_data, tmp_path):
    folder, model = real_data / "cholec80", tmp_path / "model.surgicue"
    dataset = load_dataset(folder / "pixels.toml")
    settings = {"size": 96, "epochs": 1.5, "workflow_epochs": 0.1, "int8": False}
    train(dataset, Request(choose_recipe("default", settings)), model)

    for source in (folder / "videos/video02.mp4", *sorted((folder / "clips").glob("*.mp4"))):
        output = tmp_path / f"{source.stem}.jsonl"
        result = finished(program("run", model, source, "-o", output, before=without(TRAINING_MODULES)))
        assert result.returncode == 0, result.stderr
        cues = [json.loads(line) for line in output.read_text(encoding="utf-8").splitlines()]
        assert [cue["time_s"] for cue in cues] == list(range(len(cues))) and len(cues) > 3
        assert {cue["next"]["working"]["instrument"] for cue in cues} <= set(
            dataset.procedure.stations["working"]
        )
    assert len(list(tmp_path.glob("*.jsonl"))) == 3
    scores = score_files("video02", tmp_path / "video02.jsonl", dataset.path)
    # A loose bound: it shows only that what was learned carries over to a new operation.
    assert scores["instruments"]["mAP"] > 2 * scores["instruments"]["baseline"]["mAP"]
    assert scores["unanswered_steps"] == 0
