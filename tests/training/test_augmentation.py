import numpy as np
import pytest
import torch

from surgicue.training.augmentation import augment
from surgicue.training.recipes import choose_recipe


@pytest.mark.parametrize("augmentation", ["strong", "published"])
def test_boxes_and_masks_move_with_the_picture(augmentation):
    torch.manual_seed(0)
    y, x = (np.mgrid[:200, :200] + 0.5) / 200
    ellipse = ((x - 0.35) / 0.15) ** 2 + ((y - 0.6) / 0.05) ** 2 < 1
    frames = np.tile((255 * ellipse).astype(np.uint8)[..., None], (24, 1, 1, 3))
    recipe = choose_recipe("default", {"size": 200, "augmentation": augmentation})
    views, warp = augment(frames, recipe, mirror=True)
    corners, in_view = warp.boxes(torch.tensor([[0.2, 0.55, 0.5, 0.65], [3, 3, 3.1, 3.1]]).expand(24, 2, 4))
    assert in_view.tolist() == [[True, False]] * 24
    assert (warp.sample(frames[..., :1].copy(), 200) > 0).equal(views[..., :1] > 80)
    for view, box in zip(views, corners[:, 0], strict=True):
        places = (view[..., 0] > 80).nonzero().flip(1)
        assert (torch.cat([places.amin(0), places.amax(0) + 1]) / 200).tolist() == pytest.approx(
            box.tolist(), abs=0.012
        )
