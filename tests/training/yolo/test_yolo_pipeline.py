"""The published pipeline from the command line, and its YOLO against Ultralytics itself."""

import json
import pickle
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from command_line import TRAINING_MODULES, finished, output_of, program, refusal, with_ultralytics, without
from PIL import Image
from tiny_training import SMALL_ENCODER, set_options, tiny_recipe

import surgicue
from surgicue.datasets.annotations.frames import annotations_by_case
from surgicue.datasets.dataset_file import load_dataset
from surgicue.jobs.evaluate import evaluate
from surgicue.jobs.train import train
from surgicue.runtime.scene.yolo import YoloScenes
from surgicue.simulator.operation import SimulatedOperation
from surgicue.training.layout import annotated_classes
from surgicue.training.request import Request
from surgicue.training.yolo.folders import write_folders
from surgicue.training.yolo.onnx_files import read_yolo

ULTRALYTICS = """
import pickle, sys, numpy as np
from ultralytics import YOLO
frames = list(np.load("frames.npz").values())
found = {}
for task, path in zip(("detect", "segment"), sys.argv[1:]):
    model = YOLO(path)
    results = [model.predict(np.ascontiguousarray(each[..., ::-1]))[0] for each in frames]
    plain = [each.numpy() for each in results]
    found[task] = [(r.boxes.cls, r.boxes.conf, r.boxes.xyxyn, r.masks and r.masks.data) for r in plain]
pickle.dump(found, open("found.pickle", "wb"))
"""


@pytest.fixture(scope="module")
def lively(yolo_files, tmp_path_factory):
    """The trained files with seeded noise for weights, so that they find plenty after one epoch."""
    folder, rng = tmp_path_factory.mktemp("lively"), np.random.default_rng(0)
    for path in yolo_files:
        model = onnx.load(path)
        for each in model.graph.initializer:
            shape = tuple(each.dims)
            if each.name.endswith("weight") and "dfl" not in each.name:
                values = rng.normal(0, 1.6 / np.sqrt(np.prod(shape[1:])), shape)
            elif each.name.endswith("bias"):
                values = rng.normal(
                    -1.4 * (".cv3." in each.name and each.name.endswith(".2.bias")), 0.3, shape
                )
                if ".22.cv2." in each.name and each.name.endswith(".2.bias"):
                    values -= np.arange(64) % 16
            else:
                continue
            each.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float32), each.name))
        onnx.save(model, folder / path.name)
    return [folder / path.name for path in yolo_files]


@pytest.fixture(scope="module")
def pipeline(lively, scene_dataset, weights_of, tmp_path_factory):
    path = tmp_path_factory.mktemp("pipeline") / "model.surgicue"
    options = [
        "--encoder",
        SMALL_ENCODER,
        "--weights",
        weights_of(SMALL_ENCODER),
        *set_options("scrubnurse", size=32, layers=2, int8=False),
    ]
    output_of("train", scene_dataset, "-o", path, *options, "--yolo", lively[0], "--yolo", lively[1])
    return path


def test_boxes_and_masks_are_those_of_ultralytics(lively, scene_dataset, tmp_path):
    # Where a frame must be scaled, OpenCV rounds in its own way, so pixels can differ by one level.
    sizes = {(64, 48): 1e-4, (48, 64): 1e-4, (203, 115): 1e-2, (90, 160): 1e-2}
    frames = [
        np.asarray(Image.fromarray(SimulatedOperation(seed).render(40)).resize(size))
        for seed, size in enumerate(sizes)
    ]
    np.savez(tmp_path / "frames.npz", *frames)
    result = with_ultralytics(ULTRALYTICS, tmp_path, *lively)
    assert result.returncode == 0, result.stderr
    theirs = pickle.loads((tmp_path / "found.pickle").read_bytes())

    procedure = load_dataset(scene_dataset).procedure
    yolo = read_yolo(lively, procedure)
    scenes = YoloScenes(yolo.specs, yolo.graphs, yolo.classes(procedure))
    for frame, tolerance, detected, segmented in zip(frames, sizes.values(), *theirs.values(), strict=True):
        scene = scenes.read(frame)
        expected = np.column_stack(detected[:3])
        expected = expected[(expected[:, 4:] > expected[:, 2:4]).all(1)]
        ours = [
            (yolo.specs[0].labels.index(b.label), b.confidence, b.x, b.y, b.x + b.w, b.y + b.h)
            for b in scene.boxes
        ]
        matched = (abs(np.array(ours)[:, None] - expected).max(-1) < tolerance).any(0)
        assert len(expected) > 5 and matched.mean() >= 1 - 10 * tolerance
        assert len(ours) == pytest.approx(len(expected), rel=10 * tolerance)

        painted = np.zeros((64, 64), np.uint8)
        for index, instance in zip(segmented[0][::-1], segmented[3][::-1], strict=True):
            painted[instance > 0] = index + 1
        (high, wide), (top, left) = scene.mask.shape, (64 - np.array(scene.mask.shape)) // 2
        assert (scene.mask > 0).mean() > 0.02
        assert (scene.mask != painted[top : top + high, left : left + wide]).mean() <= 3 * tolerance


def test_the_whole_pipeline_runs_without_ultralytics_or_pytorch(pipeline, scene_dataset):
    video = load_dataset(scene_dataset).cases[-1].source.paths[0]
    result = finished(
        program("run", pipeline, video, before=without((*TRAINING_MODULES, "ultralytics", "cv2")))
    )
    assert result.returncode == 0, result.stderr
    cues = [json.loads(line) for line in result.stdout.splitlines()]
    assert all({"phase", "next", "boxes", "regions"} <= set(cue) for cue in cues)
    assert any(cue["boxes"] for cue in cues) and {"ScalpelTip", "ScalpelShaft"} <= set(cues[0]["regions"])
    assert {"handovers", "boxes", "masks"} <= set(
        json.loads(output_of("evaluate", pipeline, scene_dataset, "--json"))
    )


def test_no_path_or_case_id_is_kept(yolo_files, pipeline):
    assert {"yolo-detect.onnx", "yolo-segment.onnx"} < set(zipfile.ZipFile(pipeline).namelist())
    for path in (*yolo_files, pipeline):
        assert not any(
            each in path.read_bytes() for each in (b"/tmp", b"site-packages", b"data.yaml", b"sim-0")
        )


def test_a_case_that_only_yolo_was_trained_on_is_refused_as_a_test(
    lively, scene_dataset, weights_of, tmp_path
):
    dataset = load_dataset(scene_dataset)
    dataset = replace(dataset, cases=(replace(dataset.cases[0], split="test"), dataset.cases[1]))
    recipe = tiny_recipe(encoder=SMALL_ENCODER, size=32, int8=False)
    manifest = train(dataset, Request(recipe, 0, weights_of(SMALL_ENCODER), (lively[0],)), tmp_path / "model")
    assert manifest.scene.boxes and not manifest.scene.regions
    with pytest.raises(surgicue.SurgicueError, match="trained or validated on"):
        evaluate(surgicue.load(tmp_path / "model"), dataset)


def test_the_labels_that_ultralytics_gets_are_the_annotations(scene_dataset, tmp_path):
    dataset = load_dataset(scene_dataset)
    [frames] = (annotations := annotations_by_case(dataset.cases[:1], dataset.procedure)).values()
    classes = annotated_classes(dataset.procedure, frames)
    write_folders(tmp_path, dataset.cases[:1], annotations, classes, 64, lambda _: None)
    number = max(range(len(frames)), key=lambda each: len(frames[each].boxes))
    for box, row in zip(
        frames[number].boxes, np.loadtxt(tmp_path / f"detect/train/labels/{number}.txt"), strict=True
    ):
        expected = (classes.boxes.index(box.label), box.x + box.w / 2, box.y + box.h / 2, box.w, box.h)
        assert row == pytest.approx(expected, abs=1e-5)
    truth = frames[number].mask.load()
    painted = np.zeros_like(truth)
    for line in (tmp_path / f"segment/train/labels/{number}.txt").read_text(encoding="utf-8").splitlines():
        index, *points = map(float, line.split())
        cv2.fillPoly(painted, [(np.reshape(points, (-1, 2)) * truth.shape[::-1]).astype(int)], index + 1)
    assert (painted == truth)[truth > 0].mean() > 0.9


def test_files_that_do_not_fit(yolo_files, scene_dataset, feature_dataset, tmp_path):
    def refused(*options, dataset=scene_dataset):
        return refusal("train", dataset, "-o", tmp_path / "model", "--yolo", *options)

    def with_facts(**changes):
        model = onnx.load(yolo_files[0])
        onnx.helper.set_model_props(model, {each.key: each.value for each in model.metadata_props} | changes)
        onnx.save(model, tmp_path / "changed.onnx")
        return tmp_path / "changed.onnx"

    assert "There is no YOLO file" in refused(tmp_path / "missing.onnx")
    assert "not a whole ONNX file" in refused(scene_dataset)
    assert "a second YOLO" in refused(yolo_files[0], "--yolo", yolo_files[0])
    assert "changed.onnx: 'person' is not among" in refused(with_facts(names="{0: 'person'}"))
    assert "does not name its classes" in refused(with_facts(names="__import__('os')"))
    assert "unlike a plain YOLOv8" in refused(with_facts(names="{0: 'Scalpel'}"))
    assert "'pose'" in refused(with_facts(task="pose"))
    assert "takes no scene features" in refused(yolo_files[0], "--recipe", "surgeonassist")
    assert "YOLO needs pixels" in refused(yolo_files[0], dataset=feature_dataset)


def test_mistakes_in_asking_for_training(scene_dataset, pixel_dataset, tmp_path):
    output = ("-o", tmp_path / "yolo")
    assert "--from-scratch" in refusal("yolo", scene_dataset, *output)
    assert "no .pt file" in refusal("yolo", scene_dataset, *output, "--weights", "yolov8n.pt")
    assert "multiple of 32" in refusal("yolo", scene_dataset, *output, "--from-scratch", "--size", 100)
    assert "no train case with boxes or masks" in refusal("yolo", pixel_dataset, *output, "--from-scratch")
    assert not list(tmp_path.iterdir())
    assert "Time ran out" in refusal("yolo", scene_dataset, *output, "--from-scratch", "--minutes", 1e-6)
