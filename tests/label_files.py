"""Writes small label and dataset files for tests."""

import json

import numpy as np
import pytest

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure

PROCEDURE = Procedure(
    "excision",
    phases=("Preparation", "Cutting", "Closing"),
    instruments=("Grasper", "Hook", "Clipper"),
    actions=("grasp", "cut"),
    stations={"working": ("Hook", "Clipper")},
    aliases={"sewing-up": "Closing"},
)
PROCEDURE_TOML = """
[procedure]
name = "excision"
phases = ["Preparation", "Cutting"]
instruments = ["Grasper", "Hook", "Clipper"]
[procedure.stations]
working = ["Hook", "Clipper"]
"""
HEADER = "track,label,start_s,end_s\n"


def put(path, text):
    path.write_bytes(text.encode())
    return path


def rows(timeline, track):
    return [(each.label, each.start_s, each.end_s) for each in timeline.tracks[track].intervals]


def refusal(function, *arguments):
    with pytest.raises(SurgicueError) as caught:
        function(*arguments)
    return str(caught.value)


def labels(folder, name, end_s=10, change_s=4):
    """Two phases, and a hook that makes way for a clipper."""
    text = f"phase,Preparation,0,{change_s}\nphase,Cutting,{change_s},{end_s}\n"
    text += "instrument,Grasper,0,1\ninstrument,Hook,1,2\ninstrument,Clipper,3,4\n"
    return put(folder / f"{name}.csv", HEADER + text).name


def features(folder, name, steps=10, width=3):
    np.save(folder / f"{name}.npy", np.random.default_rng(list(name.encode())).random((steps, width)))
    return f"{name}.npy"


def feature_case(folder, id, split="train", **keys):
    files = {"features": features(folder, id), "features_hz": 1, "labels": [labels(folder, id)]}
    return {"id": id, "split": split, **files, **keys}


def dataset(folder, *cases, procedure=PROCEDURE_TOML):
    text = procedure
    for case in cases:
        keys = (f"{key} = {json.dumps(value)}\n" for key, value in case.items() if value is not None)
        text += "[[case]]\n" + "".join(keys)
    return put(folder / "dataset.toml", text)
