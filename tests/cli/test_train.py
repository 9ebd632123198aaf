import shutil

import pytest
import torch
from command_line import TRAINING_MODULES, finished, invoke, output_of, program, refusal, without
from safetensors.torch import load_file
from tiny_training import SMALL_ENCODER, only, set_options, write_feature_dataset
from torch.optim.optimizer import register_optimizer_step_post_hook

import surgicue

QUICK = set_options("surgeonassist")


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def test_the_result_is_printed_and_progress_is_not(feature_dataset, tmp_path):
    output = tmp_path / "model.surgicue"
    result = invoke("train", feature_dataset, "-o", output, "--seed", 7, "--minutes", 30, *QUICK)
    assert (result.exit_code, result.stdout) == (0, f"Wrote {output}\n")
    assert "Reading the cases" in result.stderr
    manifest = surgicue.load(output).manifest
    assert (manifest.recipe["hidden"], manifest.training["seed"]) == (8, 7)
    assert list(tmp_path.iterdir()) == [output]


def test_settings_for_pixels_are_said_to_be_idle_on_features(feature_dataset, tmp_path):
    options = ["-o", tmp_path / "model.surgicue", *QUICK]
    assert "no effect" not in invoke("train", feature_dataset, *options).stderr
    result = invoke("train", feature_dataset, *options, "--set", "size=64", "--weights", "weights.pt")
    assert "no effect: size, --weights" in result.stderr


@pytest.mark.parametrize("command", ["train", "crossval"])
def test_a_missing_extra_gives_the_command_that_installs_it(feature_dataset, tmp_path, command):
    result = finished(program(command, feature_dataset, before=without(TRAINING_MODULES)), cwd=tmp_path)
    [message] = result.stderr.splitlines()
    assert result.returncode == 2 and 'pip install ".[train]"' in message


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("patient0.csv", "Incision", "Incisoin", "Did you mean 'Incision'?"),
        ("patient0.csv", "end_s\n", "end_s\nphase,Inspection,900,999\n", "outrun"),
        ("dataset.toml", 'id = "patient1"', 'id = "patient0"', "in both train and test"),
        ("dataset.toml", "patient1.npy", "patient0.npy", "the same recording"),
        ("dataset.toml", "patient0.npy", "gone.npy", "gone.npy does not exist"),
        ("dataset.toml", '"train"', '"val"', "no train case with phase labels"),
    ],
)
def test_a_bad_dataset_is_named_and_an_earlier_model_stays(tmp_path, file, old, new, cause):
    dataset, output = write_feature_dataset(tmp_path, ["train", "test"]), tmp_path / "model.surgicue"
    output.write_text("earlier", encoding="utf-8")
    replace_in(tmp_path / file, old, new)
    assert cause in refusal("train", dataset, "-o", output, *QUICK)
    assert output.read_text(encoding="utf-8") == "earlier"


@pytest.mark.parametrize(("kept", "cause"), [(0, "is empty"), (0.5, "cut short")])
def test_a_damaged_video_is_refused_before_training(pixel_dataset, tmp_path, kept, cause):
    folder = shutil.copytree(pixel_dataset.parent, tmp_path / "copy")
    video = min((folder / "videos").iterdir())
    video.write_bytes(video.read_bytes()[: int(kept * video.stat().st_size)])
    message = refusal("train", folder / "dataset.toml", "-o", tmp_path / "model.surgicue")
    assert str(video) in message and cause in message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "best"], "no recipe 'best'"),
        (["--set", "epochs"], "write NAME=VALUE"),
        (["--set", "informed=false"], "informed does not apply to default"),
        (["--minutes", 0], "--minutes is 0"),
        (["--encoder", "resnet5000"], "timm has no encoder 'resnet5000'"),
        (["--weights", "gone.pt"], "no weights file gone.pt"),
        (["--weights", "notes.txt"], "notes.txt does not hold weights"),
        (["-o", "notes.txt"], "is not a model, so it is left alone"),
        (["-o", "nowhere/model.surgicue"], "does not exist"),
    ],
)
def test_a_bad_option_is_refused(pixel_dataset, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("earlier", encoding="utf-8")
    assert cause in refusal("train", pixel_dataset, *options)
    assert [each.read_text(encoding="utf-8") for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("recipe", "other"), [("default", "alexnet"), ("phasenet", SMALL_ENCODER)])
def test_the_weights_of_another_encoder_are_refused(pixel_dataset, tmp_path, weights_of, recipe, other):
    options = [*set_options(recipe), "--weights", weights_of(other), "-o", tmp_path / "model.surgicue"]
    assert "does not hold weights for" in refusal("train", pixel_dataset, *options)


def test_weights_with_a_layer_missing_are_refused(pixel_dataset, tmp_path, weights_of):
    weights = load_file(weights_of(SMALL_ENCODER))
    del weights["layer3.0.conv2.weight"]
    torch.save(weights, path := tmp_path / "weights.pth")
    options = ["--encoder", SMALL_ENCODER, "--weights", path, "-o", tmp_path / "model.surgicue", *QUICK]
    assert "it lacks layer3.0.conv2.weight" in refusal("train", pixel_dataset, *options)


def test_a_failed_download_is_an_error_and_not_a_random_start(pixel_dataset, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", offline)
    message = refusal("train", pixel_dataset, "-o", tmp_path / "model.surgicue")
    assert "Could not download" in message and "--weights" in message


def test_the_scrub_nurse_needs_changes_of_instrument(tmp_path):
    dataset = write_feature_dataset(tmp_path, ["train"], labels=only("phase"))
    options = ["--recipe", "scrubnurse", "-o", tmp_path / "model.surgicue"]
    assert "anticipates changes of instrument" in refusal("train", dataset, *options)


def test_an_interruption_keeps_the_earlier_model_and_the_same_command_carries_on(feature_dataset, tmp_path):
    output = tmp_path / "model.surgicue"
    output.write_text("earlier", encoding="utf-8")
    command = ("train", feature_dataset, "-o", output, *QUICK)

    def interrupt_the_next_step(optimiser, *_):
        def interrupt():
            raise KeyboardInterrupt

        optimiser.zero_grad = interrupt

    with register_optimizer_step_post_hook(interrupt_the_next_step):
        result = invoke(*command)
    assert result.exit_code == 130
    assert result.stderr.endswith("surgicue: Interrupted. Run the same command again to carry on.\n")
    assert output.read_text(encoding="utf-8") == "earlier"
    assert "carrying on from" in invoke(*command).stderr
    assert "surgeonassist" in output_of("info", output)
    assert list(tmp_path.iterdir()) == [output]
