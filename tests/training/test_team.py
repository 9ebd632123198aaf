import os
import pickle
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import team_member
import torch
from tiny_training import SMALL_ENCODER, tiny_recipe

import surgicue
from surgicue.datasets.dataset_file import load_dataset
from surgicue.jobs.crossval import crossval, plan_folds
from surgicue.jobs.train import train
from surgicue.runtime.model_file import read_weights
from surgicue.training import loader
from surgicue.training.request import Request

# Batches that do not halve evenly, stochastic depth, scene heads, a teacher, and a schedule in two parts.
COMMON = {"encoder": SMALL_ENCODER, "size": 64, "int8": False, "drop_path": 0.2}
RECIPES = {
    "default": COMMON | {"epochs": 0.06, "batch": 7, "frozen_stages": 0},
    "headset": COMMON
    | {"epochs": 0.12, "batch": 7, "frozen_stages": 0, "scene": True, "augmentation": "heavy"}
    | {"teacher": SMALL_ENCODER, "teacher_epochs": 0.1},
    "surgeonassist": COMMON | {"epochs": 0.03, "batch": 3, "window": 3},
}


def test_two_processes_train_the_model_that_one_does(scene_dataset, weights_of, tmp_path):
    dataset = load_dataset(scene_dataset)
    dataset = replace(dataset, cases=dataset.split("train"))
    weights = weights_of(SMALL_ENCODER)
    requests = {
        name: Request(tiny_recipe(name, **changes), weights=weights, teacher_weights=weights)
        for name, changes in RECIPES.items()
    }
    jobs = [(dataset, request, tmp_path / f"two-{name}") for name, request in requests.items()]
    (tmp_path / "jobs").write_bytes(pickle.dumps(jobs))
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    shared = os.environ | meeting | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, team_member.__file__, tmp_path / "jobs"]
    processes = [
        subprocess.Popen([*command, tmp_path / rank], env=shared | {"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    ]
    try:
        assert [each.wait(600) for each in processes] == [0, 0]
    finally:
        for each in processes:
            each.kill()

    start = safetensors.numpy.load_file(weights_of(SMALL_ENCODER))
    gradients = zip(*(pickle.loads((tmp_path / rank).read_bytes()) for rank in "01"), strict=True)
    for (name, request), (leader, other) in zip(requests.items(), gradients, strict=True):
        alone = team_member.gradients_of(dataset, request, tmp_path / name)
        assert len(leader) == len(alone) and len(other) > 1 and all(map(torch.equal, leader, other))
        # Rounding differs, and Adam then enlarges the difference from step to step.
        assert (leader[0] - alone[0]).norm() < 0.002 * alone[0].norm()
        one, two = (safetensors.numpy.load(read_weights(tmp_path / each)) for each in (name, f"two-{name}"))
        backbone = {key: start[key.partition("backbone.")[2]] for key in one if "backbone." in key}
        for kind in ("conv2.weight", "bn1.weight", "running_mean", "running_var"):
            keys = [key for key in backbone if key.endswith(kind)]
            moved, apart = (
                sum(np.abs(one[key] - other[key]).sum() for key in keys) for other in (backbone, two)
            )
            assert apart < 0.1 * moved, (name, kind)
    assert not list(tmp_path.glob("*.checkpoint"))


def test_crossval_refuses_a_launcher(feature_dataset, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "0")
    dataset = load_dataset(feature_dataset)
    with pytest.raises(surgicue.SurgicueError, match="without a launcher"):
        crossval(dataset, Request(tiny_recipe()), plan_folds(dataset, 2))


@pytest.mark.parametrize("name", ["default", "surgeonassist"])
def test_every_batch_is_read_ahead_and_few_are_held(scene_dataset, weights_of, tmp_path, monkeypatch, name):
    readers, held = [], []

    class Inputs:
        def __init__(self, inputs):
            self._inputs = inputs

        def __getitem__(self, rows):
            readers.append(threading.current_thread())
            return self._inputs[rows]

    class Watched(loader.Loader):
        def __init__(self, store):
            super().__init__(replace(store, inputs=Inputs(store.inputs)))

        def read(self, rows):
            held.append(len(self._coming))
            return super().read(rows)

    for stage in ("framewise", "end_to_end"):
        monkeypatch.setattr(f"surgicue.training.stages.{stage}.Loader", Watched)
    recipe = tiny_recipe(name, **RECIPES[name] | {"epochs": 0.12, "size": 32})
    train(load_dataset(scene_dataset), Request(recipe, weights=weights_of(SMALL_ENCODER)), tmp_path / "model")
    assert len(readers) == len(held) > loader.STEPS_AHEAD == max(held)
    assert threading.main_thread() not in readers
