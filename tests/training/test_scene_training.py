"""Boxes and masks from the encoder's own heads, on simulated cases."""

import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from command_line import TRAINING_MODULES, finished, invoke, output_of, program, refusal, without
from PIL import Image
from tiny_training import SMALL_ENCODER, only, set_options, tiny_recipe

import surgicue
from surgicue.datasets.annotations import frames as annotated
from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.annotations import IGNORED, AnnotatedFrame
from surgicue.domain.timeline import INSTRUMENT, Timeline
from surgicue.formats.cue_lines import cue_line, read_cues
from surgicue.jobs.evaluate import evaluate
from surgicue.jobs.train import train
from surgicue.runtime.model import Model
from surgicue.simulator.regions import REGIONS
from surgicue.training import perception_plan
from surgicue.training.networks.network import Network
from surgicue.training.request import Request
from surgicue.training.scene_losses import box_loss, mask_loss
from surgicue.training.scene_plan import plan_scene
from surgicue.training.untrained import as_model


def test_the_heads_learn_to_find_tips_and_regions(scene_model, scene_dataset):
    scores = json.loads(output_of("evaluate", scene_model, scene_dataset, "--json"))
    # Loose bounds for seconds of training from random weights. Untrained heads score about 0.
    assert max(filter(None, scores["boxes"]["AP50"].values())) > 4 and scores["masks"]["IoU"]["Wound"] > 30
    assert scores["boxes"]["frames"] == scores["masks"]["frames"] == scores["steps"]
    printed = output_of("evaluate", scene_model, scene_dataset)
    assert "Mean, at IoU 0.5" in printed and "Masks, " in printed
    assert "Wound, Tumour" in output_of("info", scene_model)


def test_cues_have_boxes_and_regions_and_read_back(scene_model, scene_dataset, tmp_path):
    video, output = load_dataset(scene_dataset).cases[-1].source.paths[0], tmp_path / "cues.jsonl"
    result = finished(program("run", scene_model, video, "-o", output, before=without(TRAINING_MODULES)))
    assert result.returncode == 0, result.stderr
    lines = output.read_text(encoding="utf-8").splitlines()
    assert [cue_line(cue) for cue in read_cues(output)] == lines
    cues = [json.loads(line) for line in lines]
    boxes = [box for cue in cues for box in cue["boxes"]]
    assert {tuple(box) for box in boxes} == {("label", "confidence", "x", "y", "w", "h")}
    assert all(0 <= box["x"] < box["x"] + box["w"] <= 1.0002 and box["confidence"] >= 0.25 for box in boxes)
    assert {tuple(cue["regions"]) for cue in cues} == {REGIONS[1:]}
    assert {len(shape) for cue in cues for shape in cue["regions"].values()} == {2, 9}


def test_nothing_is_found_in_a_bad_view(scene_model):
    cue = surgicue.load(scene_model).tracker().step(np.zeros((48, 64, 3), np.uint8), 0)
    assert (cue.view, cue.boxes, {each.count for each in cue.regions.values()}) == ("dark", (), {0})


def test_an_instrument_that_is_surely_absent_gets_no_box(scene_model):
    network = Network.from_model(scene_model)
    frame, boxed = torch.full((1, 64, 64, 3), 128), network.layout.scene.boxes
    with torch.no_grad():
        before = network.perception.with_scene(frame)[1]["boxes"][0]
        network.perception.head[-1].bias[
            network.layout.phases + network.layout.channels.index((INSTRUMENT, boxed[1]))
        ] = -60
        after = network.perception.with_scene(frame)[1]["boxes"][0]
    assert after[5].max() < 1e-9 < before[5].max()
    assert after[:5].equal(before[:5]) and after[6:].equal(before[6:])


def test_the_scene_features_reach_the_temporal_model(scene_model):
    network = Network.from_model(scene_model)
    plain = torch.zeros(1, 3, network.observation_width)
    moved = plain.index_fill(2, torch.arange(network.perception.width, network.observation_width), 1)
    with torch.no_grad():
        one, other = (network.core(each, network.core.initial_state(1))[0] for each in (plain, moved))
    assert not one["next"].allclose(other["next"])


def test_int8_leaves_the_heads_in_float_and_finds_much_the_same(scene_model, scene_dataset):
    pictures = [frame.data for frame in load_dataset(scene_dataset).cases[0].source.frames(1)][::4]
    network = Network.from_model(scene_model)
    exact, int8 = surgicue.load(scene_model), as_model(network, pictures, int8=True)
    quantised = [
        node.name
        for node in onnx.load_from_string(int8.graphs.perception).graph.node
        if node.op_type == "QuantizeLinear"
    ]
    assert quantised and all("/encoder/" in name for name in quantised), quantised
    assert np.mean([exact.scene(each).mask == int8.scene(each).mask for each in pictures]) > 0.98


def test_each_case_may_have_only_some_of_the_labels(scene_dataset, weights_of, tmp_path):
    dataset = load_dataset(scene_dataset)
    first, second, third, last = dataset.cases
    cases = (
        replace(first, boxes=None, masks=None),
        replace(second, timeline=Timeline({}), masks=None),
        replace(third, timeline=Timeline({}), boxes=None, split="train"),
        replace(last, timeline=Timeline({}), boxes=None),
    )
    # At this rate most annotated frames serve no step.
    dataset = replace(dataset, cases=cases, procedure=replace(dataset.procedure, rate_hz=0.5))
    request = Request(
        tiny_recipe(encoder=SMALL_ENCODER, size=32, int8=False), weights=weights_of(SMALL_ENCODER)
    )
    manifest = train(dataset, request, tmp_path / "model")
    assert manifest.scene.regions == REGIONS and set(manifest.scene.boxes) <= set(
        dataset.procedure.instruments
    )
    model = Model.load(tmp_path / "model")
    scores = evaluate(model, dataset)
    assert list(scores) == ["masks"] and scores["masks"]["frames"] == len(list(last.source.frames(1)))
    with pytest.raises(surgicue.SurgicueError, match="trained or validated on test case"):
        evaluate(model, replace(dataset, cases=(replace(cases[2], split="test"),)))


@pytest.mark.parametrize("longer_has_phases", [True, False])
def test_a_recording_without_phases_never_stands_in_for_validation(
    scene_dataset, weights_of, tmp_path, longer_has_phases
):
    dataset = load_dataset(scene_dataset)
    phased, other = sorted(
        dataset.split("train"), key=lambda case: case.timeline.end_s, reverse=longer_has_phases
    )
    cases = (
        replace(phased, boxes=None, masks=None),
        replace(other, timeline=only(INSTRUMENT)(other.timeline)),
    )
    request = Request(tiny_recipe(encoder=SMALL_ENCODER, size=32), weights=weights_of(SMALL_ENCODER))
    manifest = train(replace(dataset, cases=cases), request, tmp_path / "model")
    assert [name for name in manifest.training["schedule_completed"] if "Encoder" in name] == ["Encoder"]


def test_the_only_annotated_case_teaches_the_heads_even_while_it_is_set_aside(
    scene_dataset, weights_of, tmp_path, monkeypatch
):
    dataset, taught = load_dataset(scene_dataset), []
    shorter, longer = sorted(dataset.split("train"), key=lambda case: case.timeline.end_s)
    monkeypatch.setattr(
        perception_plan, "fit_framewise", lambda *given: taught.append(list(map(len, given[3:5])))
    )
    request = Request(
        tiny_recipe(encoder=SMALL_ENCODER, size=32, int8=False), weights=weights_of(SMALL_ENCODER)
    )
    train(
        replace(dataset, cases=(shorter, replace(longer, boxes=None, masks=None))),
        request,
        tmp_path / "model",
    )
    assert taught == [[1, 1], [2, 1]]


def test_a_class_that_the_test_data_ignores_is_not_scored(scene_model, scene_dataset):
    dataset = load_dataset(scene_dataset)
    procedure = replace(dataset.procedure, ignored_classes=("Forceps", "Wound"))
    case = replace(dataset.cases[-1], timeline=Timeline({}))
    scores = evaluate(surgicue.load(scene_model), replace(dataset, procedure=procedure, cases=(case,)))
    assert "Forceps" not in scores["boxes"]["AP50"] and scores["masks"]["IoU"]["Wound"] is None


def test_tracks_on_every_frame_are_thinned_and_a_few_masks_are_not(scene_dataset, monkeypatch):
    dense = tuple(AnnotatedFrame(n / 25, (), "mask" if n % 1001 == 1 else None) for n in range(75_000))
    monkeypatch.setattr(annotated, "annotated_frames", lambda *_: dense)
    dataset = load_dataset(scene_dataset)
    [kept] = annotated.annotations_by_case(dataset.cases[:1], dataset.procedure).values()
    assert 3000 <= len(kept) < 3300 and sum(each.mask is not None for each in kept) == 75


def test_training_says_when_it_leaves_annotations_out(scene_dataset, weights_of, tmp_path):
    options = [
        "--encoder",
        SMALL_ENCODER,
        "--weights",
        weights_of(SMALL_ENCODER),
        *set_options(size=32, scene=False, int8=False),
    ]
    result = invoke("train", scene_dataset, "-o", tmp_path / "model", *options)
    assert result.exit_code == 0 and "will give no boxes or masks" in result.stderr
    assert not surgicue.load(tmp_path / "model").manifest.scene


def test_a_changed_mask_never_resumes_from_earlier_weights(scene_dataset):
    def fingerprint():
        dataset = load_dataset(scene_dataset)
        return plan_scene(Request(tiny_recipe()), dataset.cases[:1], dataset.procedure).fingerprint()

    before, path = fingerprint(), min(load_dataset(scene_dataset).cases[0].masks.path.iterdir())
    content = path.read_bytes()
    Image.fromarray(np.ones_like(Image.open(path))).save(path)
    changed = fingerprint()
    path.write_bytes(content)
    assert fingerprint() == before != changed


@pytest.mark.parametrize(
    "encoder, changes, cause",
    [(SMALL_ENCODER, {"margin": 4}, "margin=0"), ("test_vit", {"size": 160}, "scene=false")],
)
def test_encoders_that_cannot_have_the_heads(scene_dataset, weights_of, tmp_path, encoder, changes, cause):
    options = ["--encoder", encoder, "--weights", weights_of(encoder), *set_options(**changes)]
    assert cause in refusal("train", scene_dataset, "-o", tmp_path / "model", *options)


def test_ignored_pixels_and_padding_teach_nothing():
    logits = torch.randn(1, 3, 2, 2, requires_grad=True)
    mask_loss(logits, torch.tensor([[[0, 2], [IGNORED, IGNORED]]])).backward()
    assert logits.grad[:, :, 0].all() and not logits.grad[:, :, 1].any()
    assert mask_loss(logits, torch.full((1, 2, 2), IGNORED)) == 0

    corners, classes = torch.tensor([0.1, 0.1, 0.6, 0.6])[:, None].expand(1, 4, 4), torch.zeros(1, 2, 4)
    truth = torch.tensor([[[0, 0, 0.5, 0.5], [0.5, 0.5, 1, 1]]])
    padded = box_loss(corners, classes, truth, torch.tensor([[1, -1]]))
    assert padded == box_loss(corners, classes, truth[:, :1], torch.tensor([[1]])) > 0
