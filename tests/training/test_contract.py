"""What every recipe promises: it is causal, it streams as it batches, and its graphs equal PyTorch."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from PIL import Image
from tiny_training import SCENE_TRAINED, SMALL_ENCODER, WELL_TRAINED

import surgicue
from surgicue.datasets.dataset_file import load_dataset
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.model import Model
from surgicue.runtime.scene.features import describe
from surgicue.runtime.sessions import open_session
from surgicue.training.networks.ltcontext import SPAN
from surgicue.training.networks.network import Network
from surgicue.training.recipes import RECIPES
from surgicue.training.untrained import accepting

# Past two whole spans, so that the local window slides and a lane holds several steps.
STEPS = 2 * SPAN + 12
CUT = SPAN + 6
VARIANTS = {
    **{f"{name}-{kind}": (name, kind, {}) for name in RECIPES for kind in ("pixels", "features")},
    "default-features": ("default", "features", WELL_TRAINED),
    "default-scene": ("default", "scene", SCENE_TRAINED),
    "scrubnurse-scene": ("scrubnurse", "scene", {"encoder": SMALL_ENCODER, "scene": True, "layers": 2}),
    "scrubnurse-two-stages": ("scrubnurse", "features", {"stages": 2}),
    "scrubnurse-uninformed": ("scrubnurse", "features", {"informed": False, "layers": 2}),
}


@dataclass
class Subject:
    model: Model
    network: Network
    frames: list
    inputs: np.ndarray
    observations: np.ndarray
    """From the perception graph, with any scene features."""


@pytest.fixture(scope="module", params=VARIANTS)
def subject(request, trained, pixel_dataset, scene_dataset, feature_dataset):
    name, kind, changes = VARIANTS[request.param]
    path = trained(name, kind, **changes)
    model = surgicue.load(path)
    cases = load_dataset(
        {"pixels": pixel_dataset, "scene": scene_dataset, "features": feature_dataset}[kind]
    ).cases
    kind = model.manifest.input_kind
    frames = [frame.data for case in cases[-2:] for frame in case.source.frames(1)][:STEPS]
    assert len(frames) == STEPS
    inputs = np.stack([prepare_input(each, kind, model.manifest.input_size) for each in frames])
    # A held step would put the tracker out of line with the whole pass.
    model = accepting(model, frames[:8]) if kind == "pixels" else model
    sights = [model.perceiver().see(model.perceiver().prepare(each)) for each in frames]
    observations = np.concatenate([each.observation for each in sights])
    if classes := model.manifest.scene:
        observations = np.hstack([observations, [describe(each.scene, classes).features for each in sights]])
    return Subject(model, Network.from_model(path), frames, inputs, observations)


@torch.no_grad()
def perceived(network, inputs):
    return network.perception(torch.from_numpy(inputs)).numpy()


@torch.no_grad()
def whole_pass(network, observations):
    outputs, _ = network.core(torch.from_numpy(observations)[None], network.core.initial_state(1))
    return {name: values[0].numpy() for name, values in outputs.items()}


def with_other_ending(steps):
    return np.concatenate([steps[:CUT], steps[: STEPS - CUT][::-1]])


def saved(frames, path):
    if frames[0].ndim == 1:
        np.save(path.with_suffix(".npy"), frames)
        return path.with_suffix(".npy")
    path.mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(path / f"{number}.bmp")
    return path


def test_later_frames_never_change_an_earlier_cue(subject, tmp_path):
    first, second = (
        list(subject.model.run(saved(frames[: CUT + 10], tmp_path / name), fps=1))
        for name, frames in (("first", subject.frames), ("second", with_other_ending(subject.frames)))
    )
    assert first[:CUT] == second[:CUT]
    assert first[CUT] != second[CUT]


def test_later_frames_never_change_an_earlier_output_of_the_training_pass(subject):
    first = whole_pass(subject.network, subject.observations)
    second = whole_pass(subject.network, with_other_ending(subject.observations))
    for name in first:
        np.testing.assert_allclose(first[name][:CUT], second[name][:CUT], rtol=1e-6, atol=1e-7, err_msg=name)
    assert max(abs(first[name] - second[name])[CUT:].max() for name in first) > 1e-3


def test_the_perception_graph_equals_pytorch(subject):
    # PyTorch takes the frames as one batch and the graph one at a time, so a norm over them would show.
    expected = perceived(subject.network, subject.inputs[::4])
    np.testing.assert_allclose(subject.observations[::4, : expected.shape[1]], expected, rtol=1e-4, atol=1e-4)
    assert np.ptp(expected, axis=0).max() > 1e-2


def test_the_scene_heads_graph_equals_pytorch(scene_model, scene_dataset):
    frames = [frame.data for frame in load_dataset(scene_dataset).cases[-1].source.frames(0.1)]
    network, session = (
        Network.from_model(scene_model),
        open_session(surgicue.load(scene_model).graphs.perception),
    )
    inputs = np.stack([prepare_input(each, "pixels", network.input_size) for each in frames])
    with torch.no_grad():
        expected = network.perception.with_scene(torch.from_numpy(inputs))[1]
    outputs = [session.run(["boxes", "mask"], {"input": each[None]}) for each in inputs]
    boxes, masks = map(np.concatenate, zip(*outputs, strict=True))
    np.testing.assert_allclose(boxes, expected["boxes"], atol=1e-4)
    assert (masks == expected["mask"].numpy()).mean() > 0.9999 and masks.any()


def test_streaming_through_the_graphs_equals_the_whole_pass_in_pytorch(subject):
    manifest, procedure = subject.model.manifest, subject.model.procedure
    tracker = subject.model.tracker()
    cues = [tracker.step(frame, time_s) for time_s, frame in enumerate(subject.frames)]
    expected = whole_pass(subject.network, subject.observations)

    def check(said, wanted, unit=1):
        np.testing.assert_allclose(np.array(said) / unit, wanted / unit, rtol=0, atol=1e-4)

    phases = expected.pop("phase")
    assert [cue.phase for cue in cues] == [procedure.phases[each] for each in phases]
    check([cue.phase_confidence for cue in cues], expected.pop("phases")[np.arange(STEPS), phases])
    for name, unit in (("instruments", 1), ("actions", 1), ("seconds_until", 60)):
        if name in expected:
            check([list(getattr(cue, name).values()) for cue in cues], expected.pop(name), unit)
    if "remaining_s" in expected:
        check([cue.remaining_s for cue in cues], expected.pop("remaining_s"), 60)
    if manifest.stations:
        said = np.array([[cue.next[station] for station in manifest.stations] for cue in cues])
        chances = expected.pop("next")
        named = np.vectorize(lambda each: procedure.instruments.index(each.instrument))(said)
        check(np.take_along_axis(chances, named[..., None], -1)[..., 0], chances.max(-1))
        check(np.vectorize(lambda each: each.confidence)(said), chances.max(-1))
        check(np.vectorize(lambda each: each.due)(said), expected.pop("due"))
        lead = expected.pop("fetch_score") - manifest.fetch_threshold
        assert (np.vectorize(lambda each: each.fetch)(said) == (lead > 0))[abs(lead) > 1e-4].all()
    assert not expected, "every output of the core reaches the cue"
