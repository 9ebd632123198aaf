"""The view check of the models that `phases.py pixels` made, on footage that none of them was shown."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from common import OUTPUT, cholec80, data_folder, run_chosen
from PIL import Image

import surgicue
from surgicue.datasets.dataset import Case
from surgicue.datasets.identity import case_marks
from surgicue.runtime.calibration import calibrated, looks_of
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.model import Model
from surgicue.runtime.sessions import open_session
from surgicue.simulator.operation import SimulatedOperation

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from other_footage import colour_bars, text_screen

Pictures = Iterable[np.ndarray]


def unrelated() -> None:
    rng = np.random.default_rng(0)
    kinds = {
        "photographs": list(_photographs(rng)),
        "test cards": [colour_bars(rng) for _ in range(100)],
        "screens of text": [text_screen(rng) for _ in range(100)],
        "the simulator": [
            SimulatedOperation(seed).render(at) for seed in range(25) for at in (5, 25, 45, 65)
        ],
    }
    for kind, pictures in kinds.items():
        _print(f"{kind} ({len(pictures)}), not ok", [1 - _share_ok(model, pictures) for model in _models()])


def operations() -> None:
    shares = [
        _share_ok(model, (frame.data for frame in case.source.frames(1))) for model, case in _left_out()
    ]
    _print("the operation left out, ok", shares)
    stills = sorted((data_folder() / "endoscapes/test/images").iterdir())
    # The set has frames that were blacked out, and those are rightly dark.
    pictures = [each for path in stills if (each := np.asarray(Image.open(path).convert("RGB"))).any()]
    _print(f"Endoscapes test ({len(pictures)}), ok", [_share_ok(model, pictures) for model in _models()])


def another_camera() -> None:
    """A camera with other colours is simulated, and the first four minutes of its operation recalibrate."""
    photographs, rows = list(_photographs(np.random.default_rng(0))), []
    for model, case in _left_out():
        frames = [
            (frame.time_s, np.ascontiguousarray(frame.data[..., ::-1])) for frame in case.source.frames(1)
        ]
        opening = (
            prepare_input(each, "pixels", model.manifest.input_size) for at, each in frames if at < 240
        )
        looks = looks_of(open_session(model.graphs.perception), opening)
        after = Model(
            replace(model.manifest, view=calibrated([looks], earlier=model.manifest.view)), model.graphs
        )
        rest = [each for at, each in frames if at >= 240]
        rows.append((_share_ok(model, rest), _share_ok(after, rest), 1 - _share_ok(after, photographs)))
    for title, shares in zip(
        ("ok before", "ok after", "photographs not ok after"), zip(*rows, strict=True), strict=True
    ):
        _print(title, shares)


def few_recordings() -> None:
    """Each model's check is fitted again, on only three of its whole operations."""
    from surgicue.training.recordings import decode_cases
    from surgicue.training.stages.view import VIEW_FRAMES, fit_view

    photographs, left_out, rows = list(_photographs(np.random.default_rng(0))), _left_out(), []
    for place, (model, case) in enumerate(left_out):
        cases = [left_out[place - back][1] for back in (1, 2, 3)]
        store = decode_cases(cases, {}, 1, "pixels", model.manifest.input_size, None, float)
        view = fit_view(model.graphs.perception, store, store.of(cases), VIEW_FRAMES)
        few = Model(replace(model.manifest, view=view), model.graphs)
        frames = (frame.data for frame in case.source.frames(1))
        rows.append((_share_ok(few, frames), 1 - _share_ok(few, photographs)))
    for title, shares in zip(("left out, ok", "photographs not ok"), zip(*rows, strict=True), strict=True):
        _print(title, shares)


def _left_out() -> list[tuple[Model, Case]]:
    cases = [case for case in cholec80("pixels").cases if case.source]
    return [
        (model, case)
        for model in _models()
        for case in cases
        if case_marks(case).isdisjoint(model.manifest.training_marks)
    ]


def _models() -> list[Model]:
    return [surgicue.load(path) for path in sorted((OUTPUT / "pixels").glob("*.surgicue"))]


def _photographs(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Ten crops of each picture that scikit-image and scikit-learn ship."""
    for folder in (files("skimage") / "data", files("sklearn") / "datasets/images"):
        for path in sorted(Path(str(folder)).glob("*.[jp][pn]g")):
            image = Image.open(path).convert("RGB")
            for zoom in rng.uniform(0.4, 1, 10):
                corner = rng.uniform(0, 1 - zoom, 2)
                box = np.concatenate([corner, corner + zoom]) * np.tile(image.size, 2)
                yield np.asarray(image.resize((640, 480), box=tuple(box)))


def _share_ok(model: Model, pictures: Pictures) -> float:
    tracker = model.tracker()
    return float(np.mean([tracker.step(each, step).view == "ok" for step, each in enumerate(pictures)]))


def _print(title: str, shares: Sequence[float]) -> None:
    print(f"{title}: {np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})", flush=True)


if __name__ == "__main__":
    run_chosen(__doc__, unrelated, operations, another_camera, few_recordings)
