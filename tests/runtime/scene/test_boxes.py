import numpy as np
import pytest
import torch
from torchvision.ops import batched_nms, box_convert

from surgicue.domain.scene import Detection, Scene, SceneClasses
from surgicue.runtime.scene.boxes import detections, select
from surgicue.runtime.scene.features import describe, feature_width


@pytest.mark.parametrize("seed", range(8))
def test_suppression_agrees_with_torchvision(seed):
    candidates = np.random.default_rng(seed).random((4 + 3, 200), np.float32)
    best, classes = torch.from_numpy(candidates[4:]).max(0)
    kept = batched_nms(box_convert(torch.from_numpy(candidates[:4].T), "cxcywh", "xyxy"), best, classes, 0.4)
    found = select(candidates, 0.6, 0.4)
    assert found.places.tolist() == kept[best[kept] > 0.6].tolist()
    assert 10 < len(found.places) < (best > 0.6).sum()


def test_boxes_are_cut_to_the_frame_and_ignored_classes_left_out():
    columns = [(0.0, 0.5, 0.5, 0.25, 0.75, 0), (0.5, 0.5, 0.2, 0.2, 0, 1), (2, 2, 0.2, 0.2, 0.5, 0)]
    found = select(np.array(columns).T, 0.25, 0.5)
    assert list(detections(found, ["Hook", None], found.corners)) == [
        Detection("Hook", 0.75, 0, 0.375, 0.25, 0.25)
    ]


def test_the_features_are_each_class_best_box_and_then_each_regions_shape():
    classes = SceneClasses(("Hook", "Clipper"), ("Background", "Liver", "Duct"))
    mask = np.zeros((4, 8), np.uint8)
    mask[:2, 4:] = 2
    boxes = (Detection("Clipper", 0.9, 0.1, 0.2, 0.5, 0.4), Detection("Clipper", 0.3, 0, 0, 1, 1))
    described = describe(Scene(boxes, mask), classes)
    assert len(described.features) == feature_width(classes) == 2 * 6 + 2 * 9
    hook, clipper, liver, duct = np.split(described.features, [6, 12, 21])
    assert not hook.any() and not liver.any()
    assert clipper == pytest.approx([0.9, 0.1, 0.2, 0.5, 0.4, 0.2])
    assert duct == pytest.approx([1, 0.25, 0.75, 0.25, 0, 1, -np.pi / 4, 4 * 47 / 96, 1])
    assert [each.count for each in described.regions.values()] == [0, 1]
