import pytest
import torch

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.training.layout import Layout
from surgicue.training.networks.network import Network
from surgicue.training.recipes import RECIPES, choose_recipe, continued_recipe


@pytest.mark.parametrize(
    ("name", "millions"), [("surgeonassist", 3.91), ("svrcnet", 28.76), ("phasenet", 179.71)]
)
def test_published_parameter_counts(name, millions, monkeypatch):
    # AlexNet's layers would otherwise leave the meta device.
    monkeypatch.setattr(torch.nn.Module, "to_empty", lambda layers, device: layers)
    with torch.device("meta"):
        network = Network(RECIPES[name], Layout(Procedure("cholec", tuple("abcdefg"))), None, weights=None)
    assert sum(each.numel() for each in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.005)


def test_settings_may_be_text():
    recipe = choose_recipe("scrubnurse", {"informed": "false", "stages": "2", "beta": "0"})
    assert (recipe.name, recipe.informed, recipe.stages, recipe.beta) == ("scrubnurse", False, 2, 0)


def test_a_new_size_is_also_the_size_in_training():
    assert choose_recipe("default", {"size": 96}).train_size is None


def test_training_on_from_a_distilled_model_keeps_its_shape_but_not_its_teacher_or_schedule():
    shape, schedule = {"size": 96}, {"epochs": 200, "batch": 128}
    distilled = choose_recipe("default", shape | schedule | {"teacher": "resnet50"})
    assert continued_recipe(distilled.model_dump()) == choose_recipe("default", shape)
    untaught = choose_recipe("default", shape | schedule)
    assert continued_recipe(untaught.model_dump()) == untaught


def test_the_chosen_core_decides_which_settings_apply():
    assert choose_recipe("default", {"core": "ltcontext", "stages": 2}).stages == 2


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("best", {}, "no recipe 'best'; choose from default"),
        ("default", {"epoch": 1}, "no setting 'epoch'; try epochs"),
        ("default", {"name": "mine"}, "no setting 'name'"),
        ("default", {"epochs": "many"}, "epochs is 'many'"),
        ("default", {"epochs": "nan"}, "epochs is 'nan'"),
        ("default", {"size": 64, "train_size": 96}, "train_size is 96"),
        ("default", {"informed": "false"}, "informed does not apply to default: it is for scrubnurse"),
        ("scrubnurse", {"window": 5}, "window does not apply to scrubnurse"),
        ("surgeonassist", {"workflow_epochs": 5}, "workflow_epochs does not apply"),
        ("svrcnet", {"frozen_stages": 1}, "frozen_stages does not apply"),
        ("surgeonassist", {"teacher": "resnet50"}, "teacher does not apply"),
        ("default", {"teacher_epochs": 5}, "it needs a teacher"),
        ("phasenet", {"window": 10}, "only the newest frame"),
        ("phasenet", {"pooling": "mean-max"}, "not alexnet"),
    ],
)
def test_a_mistaken_setting_is_refused(name, settings, cause):
    with pytest.raises(SurgicueError, match=cause):
        choose_recipe(name, settings)
