from dataclasses import replace

import pytest
import torch
from command_line import refusal
from tiny_training import SMALL_ENCODER, set_options, tiny_recipe

import surgicue
from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import INSTRUMENT
from surgicue.jobs.train import train
from surgicue.training.layout import Layout
from surgicue.training.networks.network import Network
from surgicue.training.request import Request
from surgicue.training.stages.distillation import DEEPEST, Distillation
from surgicue.training.team import Team

SMALL = {"encoder": SMALL_ENCODER, "size": 64, "int8": False}
TEACHER = "test_convnext.r160_in1k"
LAYOUT = Layout(Procedure("any", ("First", "Second"), ("Hook",)), channels=((INSTRUMENT, "Hook"),))


def networks(teacher):
    recipe = tiny_recipe(**SMALL, teacher=teacher, drop_path=0)
    return [Network(each, LAYOUT, None, weights=None) for each in (recipe, recipe.of_teacher())]


def test_without_any_label_the_student_comes_to_answer_as_its_teacher():
    torch.manual_seed(0)
    student, teacher = networks(TEACHER)
    distillation, frames = Distillation(student, teacher), 255 * torch.rand(8, 1, 1, 3).repeat(1, 64, 64, 1)
    teacher.perception.head[1].weight.data.normal_()
    wanted = teacher.perception(frames).detach()
    optimiser = torch.optim.Adam([*student.parameters(), *distillation.projection.parameters()], 0.01)
    for _ in range(80):
        optimiser.zero_grad()
        said = student.perception.with_maps(frames, [DEEPEST])
        distillation.loss(student.perception, said, Team().part_of(8), frames).backward()
        optimiser.step()
    assert (said[0][:, :2].softmax(-1) - wanted[:, :2].softmax(-1)).abs().max() < 0.15
    assert (said[0][:, 2].sigmoid() - wanted[:, 2].sigmoid()).abs().max() < 0.15
    assert all(each.grad is None for each in teacher.parameters())


def test_the_teacher_is_blind_to_the_cases_that_measure_errors_and_is_not_kept(
    scene_dataset, weights_of, tmp_path
):
    dataset = load_dataset(scene_dataset)
    dataset = replace(dataset, cases=dataset.split("train"))
    recipe = tiny_recipe(**SMALL, teacher=TEACHER, teacher_epochs=0.1, augmentation="heavy", epochs=0.1)
    request = Request(recipe, weights=weights_of(SMALL_ENCODER), teacher_weights=weights_of(TEACHER))
    made = train(dataset, request, tmp_path / "model").training
    blind = ", without 1 of 2 cases"
    assert list(made["schedule_completed"])[:4] == [
        f"Teacher{blind}",
        f"Encoder{blind}",
        "Teacher",
        "Encoder",
    ]
    assert (
        sum(each.numel() for each in Network.from_model(tmp_path / "model").parameters())
        == made["parameters"]
    )
    assert next(surgicue.load(tmp_path / "model").follow(dataset.cases[0].source)).boxes is not None


def test_a_teacher_without_feature_maps_is_refused():
    with pytest.raises(surgicue.SurgicueError, match=r"test_vit.* lacks"):
        Distillation(*networks("test_vit.r160_in1k"))


def test_a_teachers_weights_need_its_name(pixel_dataset, tmp_path):
    options = *set_options(), "--teacher-weights", tmp_path / "weights", "-o", tmp_path / "model"
    assert "--set teacher=NAME" in refusal("train", pixel_dataset, *options)
