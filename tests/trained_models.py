"""Fixtures that train each tiny model once for all tests."""

from functools import cache

import pytest
from command_line import program, with_ultralytics
from observer import observed
from tiny_training import SCENE_TRAINED, WELL_TRAINED, train_tiny, write_feature_dataset, write_weights

from surgicue.simulator.dataset import write_dataset
from surgicue.training.recipes import RECIPES


@pytest.fixture(scope="session")
def pixel_dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("pixels"), train=2, val=1, test=1, fps=1, size=(96, 64))


@pytest.fixture(scope="session")
def scene_dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    return write_dataset(folder, train=2, val=1, test=1, fps=1, size=(128, 96), scene_labels=True)


@pytest.fixture(scope="session")
def feature_dataset(tmp_path_factory):
    return write_feature_dataset(tmp_path_factory.mktemp("features"), ["train"] * 3 + ["val", "test", "test"])


@pytest.fixture(scope="session")
def weights_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    return cache(lambda encoder: write_weights(encoder, folder / f"{encoder}.safetensors"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, pixel_dataset, scene_dataset, feature_dataset, weights_of):
    """A function from a recipe, an input kind and settings to the model's file."""

    @cache
    def model_file(name, kind, **changes):
        path = tmp_path_factory.mktemp("model") / "model.surgicue"
        if kind == "features":
            return train_tiny(feature_dataset, path, name, **changes)
        encoder = changes.get("encoder", RECIPES[name].encoder)
        changes = {"size": 64 if encoder == "alexnet" else 32, "int8": False} | changes
        return train_tiny(
            scene_dataset if kind == "scene" else pixel_dataset,
            path,
            name,
            weights=weights_of(encoder),
            **changes,
        )

    return model_file


@pytest.fixture(scope="session")
def pixel_model(trained):
    return trained("default", "pixels")


@pytest.fixture(scope="session")
def feature_model(trained):
    return trained("default", "features", **WELL_TRAINED)


@pytest.fixture(scope="session")
def scene_model(trained):
    return trained("default", "scene", **SCENE_TRAINED)


@pytest.fixture(scope="session")
def yolo_run(tmp_path_factory, scene_dataset):
    """The folder of one short `surgicue yolo`, and what `observed` saw of it."""
    folder = tmp_path_factory.mktemp("yolo")
    code = "from ultralytics import YOLO; YOLO('yolov8n-seg.yaml').save('start.pt')"
    assert with_ultralytics(code, folder).returncode == 0
    weights = (folder / "start.pt").rename(folder / "St Mary's.pt")
    options = ("--weights", weights, "--size", 64, "--epochs", 1)
    return folder / "home/yolo", observed(program("yolo", scene_dataset, *options), folder)


@pytest.fixture(scope="session")
def yolo_files(yolo_run):
    return [yolo_run[0] / name for name in ("detector.onnx", "segmenter.onnx")]
