import torch

from surgicue.domain.procedure import Procedure
from surgicue.domain.scene import SceneClasses
from surgicue.training.layout import Layout
from surgicue.training.networks.scene_heads import REDUCTIONS, SceneHeads


def test_a_box_keeps_its_size_in_pixels_in_a_larger_picture():
    """Training can be at a smaller size than running."""
    torch.manual_seed(0)
    heads = SceneHeads(
        dict.fromkeys(REDUCTIONS, 4), Layout(Procedure("test", ("only",)), scene=SceneClasses(("Hook",)))
    ).eval()

    def middle_box(side):
        maps = {each: torch.ones(1, 4, side // each, side // each) for each in REDUCTIONS}
        cells = side // 8
        return side * heads(maps, torch.zeros(1, 1))["boxes"][0, 2:4, cells // 2 * (cells + 1)]

    assert middle_box(160).allclose(middle_box(256))
