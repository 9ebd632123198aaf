import time

import pytest
import torch
from torch import nn

from surgicue.domain.errors import SurgicueError
from surgicue.training import loop
from surgicue.training.budget import Budget
from surgicue.training.checkpoints import Checkpoints
from surgicue.training.loop import Loop

STEPS = 12
OPTIMISERS = {
    "adamw": lambda parameters: torch.optim.AdamW(parameters, 0.05, fused=True),
    "sgd": lambda parameters: torch.optim.SGD(parameters, 0.05, momentum=0.9),
}


def fit(folder, optimiser="adamw", at=lambda moment, step: None, steps=STEPS, budget=None, **options):
    """The fitted state, and the loop. `at` is called at each moment within a step."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(2, 4, 2), nn.BatchNorm2d(4), nn.Dropout(0.3), nn.Conv2d(4, 1, 2))
    network.to(memory_format=torch.channels_last)
    taken = 0

    def losses():
        nonlocal taken
        taken += 1
        at("before", taken)
        for _ in range(2):
            loss = network(torch.randn(8, 2, 3, 3)).square().mean()
            at("forward", taken)
            yield loss
            at("backward", taken)

    made = OPTIMISERS[optimiser](network.parameters())
    made.register_step_post_hook(lambda *_: at("update", taken))
    fitting = Loop(checkpoints=Checkpoints(folder))
    review = lambda: at("review", taken)  # noqa: E731
    fitting.fit("Toy", network, made, losses, steps, budget or Budget(), review=review, **options)
    return {name: value.tolist() for name, value in network.state_dict().items()}, fitting


def interrupt(moment, step):
    def at(*now):
        if now == (moment, step):
            raise KeyboardInterrupt

    return at


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize(
    ("moment", "steps_left"), [("before", 6), ("forward", 6), ("backward", 6), ("review", 5), ("update", 12)]
)
def test_resuming_gives_the_unbroken_run(tmp_path, optimiser, moment, steps_left):
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", optimiser, interrupt(moment, 7))
    moments = []
    resumed, _ = fit(tmp_path / "broken", optimiser, lambda moment, _: moments.append(moment))
    assert resumed == fit(tmp_path / "whole", optimiser)[0]
    assert moments.count("update") == steps_left


def test_an_interrupted_update_falls_back_on_the_last_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY_S", -1)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", at=interrupt("update", 7))
    moments = []
    resumed, _ = fit(tmp_path / "broken", at=lambda moment, _: moments.append(moment))
    assert resumed == fit(tmp_path / "whole")[0]
    assert moments.count("update") == STEPS - 6


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "Toy.safetensors").write_bytes(b"cut")
    with pytest.raises(SurgicueError, match=r"Toy\.safetensors is damaged"):
        fit(tmp_path)


def test_divergence_is_an_error(tmp_path):
    with pytest.raises(SurgicueError, match="Toy diverged"):
        fit(tmp_path, "sgd", rate=lambda done: 1e30)


@pytest.mark.parametrize("step_s", [lambda step: 1, lambda step: 10 if step == 1 else 1 + step // 30])
def test_the_whole_schedule_fits_itself_to_the_time(tmp_path, monkeypatch, step_s):
    now_s, shares = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])

    def at(moment, step):
        now_s[0] += step_s(step) * (moment == "update")

    _, fitted = fit(
        tmp_path, at=at, steps=1000, budget=Budget(100), rate=lambda done: shares.append(done) or 1
    )
    # The last step may take a second longer than the one that foretold it.
    assert 97 <= now_s[0] <= 101
    assert shares == sorted(shares) and shares[-1] > 0.97
    assert 0 < fitted.completed["Toy"] <= 0.1


def test_a_step_that_outlasts_the_time_descends_on_the_parts_that_it_has(tmp_path, monkeypatch):
    now_s, moments = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])

    def at(moment, step):
        moments.append(moment)
        now_s[0] += 10 * (moment == "forward")

    fit(tmp_path, at=at, budget=Budget(5))
    assert moments == ["before", "forward", "update", "review"]
