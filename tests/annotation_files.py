"""Writes small cases with boxes and masks for tests."""

import json
from pathlib import Path

import numpy as np
from label_files import put
from PIL import Image

from surgicue.datasets.annotations.frames import annotated_frames, read_annotations
from surgicue.datasets.dataset_file import load_dataset
from surgicue.formats.annotations.files import SheetReader

SAMPLES = Path(__file__).parent / "formats/annotations/samples"
SCENE = {
    "name": "excision",
    "phases": ["Cutting"],
    "instruments": ["Grasper", "Hook"],
    "regions": ["Background", "Organ", "HookTip"],
}


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value.as_posix() if isinstance(value, Path) else value)


def scene_dataset(folder, *cases, **procedure):
    tables = [("[procedure]", SCENE | procedure)]
    tables += [("[[case]]", {"id": "a", "split": "train"} | case) for case in cases]
    lines = (
        line for title, keys in tables for line in (title, *(f"{key} = {_toml(keys[key])}" for key in keys))
    )
    return put(folder / "dataset.toml", "\n".join(lines))


def pictures(folder, numbers=(0,), size=(100, 50), prefix=""):
    """The keys of a case whose pictures have their frame number as their grey level."""
    (folder / "frames").mkdir(exist_ok=True)
    for number in numbers:
        Image.new("L", size, number % 256).save(folder / f"frames/{prefix}{number}.png")
    return {"frames": "frames", "fps": 25}


def frames_of(folder, case, **procedure):
    """The case and its annotated frames."""
    dataset = load_dataset(scene_dataset(folder, case, **procedure))
    return dataset.cases[0], annotated_frames(dataset.cases[0], dataset.procedure)


def findings_of(folder, case, **procedure):
    dataset = load_dataset(scene_dataset(folder, case, **procedure))
    return read_annotations(dataset.cases[0], dataset.procedure, SheetReader())


def only_fault(folder, case, **procedure):
    [fault] = findings_of(folder, case, **procedure).faults
    return fault


def put_in(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    return put(path, text)


def voc(path, *boxes, size=(100, 50)):
    """Each box is a name, and then its left, top, right and bottom."""
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = "".join(
        f"<object><name>{n}</name><bndbox>{edges.format(*at)}</bndbox></object>" for n, *at in boxes
    )
    header = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return put_in(path, f"<annotation>{header}{objects}</annotation>")


def coco(path, *annotations, names=("0.png",), size=(100, 50), categories=("Hook", "Organ", "HookTip")):
    document = {
        "images": [
            {"id": id, "file_name": name, "width": size[0], "height": size[1]}
            for id, name in enumerate(names)
        ],
        "categories": [{"id": id, "name": name} for id, name in enumerate(categories, 1)],
        "annotations": [{"image_id": 0, "category_id": 1} | each for each in annotations],
    }
    return put_in(path, json.dumps(document))


def cvat_video(path, *tracks, start=0, stop=9, step=1, size=(80, 48), label="Hook"):
    """Each track is the XML of its shapes."""
    meta = f"<start_frame>{start}</start_frame><stop_frame>{stop}</stop_frame>"
    meta += f"<frame_filter>step={step}</frame_filter><mode>interpolation</mode>"
    meta += "<original_size><width>{}</width><height>{}</height></original_size>".format(*size)
    body = "".join(f'<track id="{id}" label="{label}">{each}</track>' for id, each in enumerate(tracks))
    return put(path, f"<annotations><meta><task>{meta}</task></meta>{body}</annotations>")


def cvat_box(frame, left, top, right, bottom, more=""):
    return f'<box frame="{frame}" xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}" {more}/>'


def png(path, values, dtype=np.uint8):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(values, dtype)).save(path)
    return path


def in_pixels(frame, size=(100, 50)):
    """The frame's boxes, as `voc` takes them."""
    edges = [(box.x, box.y, box.x + box.w, box.y + box.h) for box in frame.boxes]
    return [
        (box.label, *np.multiply(at, size * 2).round(3).tolist())
        for box, at in zip(frame.boxes, edges, strict=True)
    ]


def drawing(mask):
    return [
        "".join("?" if value == 255 else str(value or ".") for value in row) for row in mask.load().tolist()
    ]
