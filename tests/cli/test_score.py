import json

import pytest
import typer
from typer.testing import CliRunner

from surgicue.cli.score import score


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(score)
    header = "track,label,start_s,end_s\n"
    files = {
        "t.csv": "phase,Preparation,0,2\nphase,CalotTriangleDissection,2,4\n",
        "p.csv": "phase,Preparation,0,4\n",
    }
    for name, rows in files.items():
        (tmp_path / name).write_text(header + rows, encoding="utf-8")
    return lambda *options: CliRunner().invoke(app, [*(str(tmp_path / name) for name in files), *options])


def test_tables(run):
    assert "Accuracy, % 50.0" in " ".join(run().stdout.split())


def test_json_with_the_other_protocols(run):
    scores = json.loads(run("--json", "--relaxed", "--pooled").stdout)
    assert (scores["protocol"]["name"], scores["phase"]["accuracy"]) == ("relaxed, pooled", 100)


def test_the_instruments_to_time_are_checked(run):
    assert "instruments to time: 'Hook'" in str(run("--timed", "Hook").exception)
