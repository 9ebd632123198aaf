import json
from dataclasses import asdict, replace

import pytest
from label_files import PROCEDURE, refusal

from surgicue.domain.procedure import HandoverWindows, Procedure
from surgicue.runtime.manifest import Manifest


@pytest.mark.parametrize("spelling", ["Closing", " CLOSING ", "clo_sing", "Sewing up", "\uff23losing"])
def test_case_spacing_and_aliases_do_not_matter(spelling):
    assert PROCEDURE.resolve("phase", spelling) == "Closing"


def test_a_typo_is_pointed_out_and_never_guessed():
    assert "Did you mean 'Cutting'?" in refusal(PROCEDURE.resolve, "phase", "Cuting")
    assert "It has: grasp, cut" in refusal(PROCEDURE.resolve, "action", "zzz")


def test_an_alias_serves_only_the_track_of_its_name():
    assert "sewing-up" in refusal(PROCEDURE.resolve, "action", "sewing-up")


def test_a_station_takes_only_what_it_may_hold():
    assert PROCEDURE.labels("station:working") == ("Hook", "Clipper")
    assert "'Grasper'" in refusal(PROCEDURE.resolve, "station:working", "Grasper")
    assert "Unknown track" in refusal(PROCEDURE.labels, "station:left")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"phases": ()}, "no phases"),
        ({"actions": ("cut", "Cut")}, "the same name"),
        ({"actions": (" ",)}, "empty name"),
        ({"actions": tuple(map(str, range(501)))}, "the limit is 500"),
        ({"rate_hz": 0}, "rate_hz"),
        ({"rate_hz": float("nan")}, "rate_hz"),
        ({"stations": {"left": ()}}, "lists no instruments"),
        ({"stations": {"left": ("Needle",)}}, "'Needle'"),
        ({"aliases": {"a": "Needle"}}, "'Needle'"),
        ({"compatibility": {"Rest": ("Hook",)}}, "'Rest'"),
        ({"compatibility": {"Cutting": ("Needle",)}}, "'Needle'"),
    ],
)
def test_a_procedure_checks_itself(changes, cause):
    assert cause in refusal(lambda: replace(PROCEDURE, **changes))


@pytest.mark.parametrize("value", [-1, float("inf"), float("nan")])
def test_windows_are_finite_and_not_negative(value):
    assert "tau_s" in refusal(lambda: HandoverWindows(tau_s=value))


def test_a_manifest_keeps_regions_and_loads_without_them():
    procedure = Procedure("a", ("Cutting",), regions=("Background", "Organ"), ignored_values=(7,))
    fields = json.loads(json.dumps(asdict(Manifest(procedure, {}, "pixels", 224))))
    assert Manifest.from_dict(fields).procedure == procedure
    for key in ("regions", "ignored_values", "ignored_classes"):
        del fields["procedure"][key]
    assert Manifest.from_dict(fields).procedure == Procedure("a", ("Cutting",))
