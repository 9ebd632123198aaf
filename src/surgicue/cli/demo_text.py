"""The demo in plain lines: what it is, what happens, and how the model did."""

from collections.abc import Iterable, Iterator

from surgicue.jobs.demo import Demo, Moment
from surgicue.metrics.figures import Json

_NEXT_STEPS = """\
Try next:
  surgicue demo --seed 7                another operation
  surgicue simulate phantom             a simulated dataset
  pip install ".[train]"                what training needs
  surgicue train phantom/dataset.toml   a model of your own
  surgicue run model.surgicue VIDEO     its cues for a recording"""


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02d}"


def introduction(demo: Demo) -> str:
    return (
        f"This operation is simulated: a tumour excision on a phantom, {clock(demo.duration_s)} long.\n"
        f"The model has never seen this case ({demo.case}), and is given only its pixels.\n"
    )


def events(moments: Iterable[Moment]) -> Iterator[str]:
    """A line for each change in what the model says, or in what the script says."""
    before: dict[str, str | None] = {}
    for moment in moments:
        cue = moment.cue
        now: dict[str, str | None] = {"script": f"script  phase {moment.true_phase}"}
        now |= {
            f"script {station}": held and f"script  {held} arrives in the {station} hand"
            for station, held in moment.true_held.items()
        }
        now["model"] = f"model   phase {cue.phase or 'unknown'}"
        now |= {
            f"model {station}": f"model   fetch {each.instrument} for the {station} hand"
            if each.fetch
            else None
            for station, each in (cue.next or {}).items()
        }
        for subject, line in now.items():
            if line and line != before.get(subject):
                timed = subject == "model" and cue.remaining_s is not None
                left = f", about {clock(cue.remaining_s or 0)} left" if timed else ""
                yield f"{clock(cue.time_s)}  {line}{left}"
        before = now


def conclusion(scores: Json) -> str:
    changes = scores["handovers"]
    outcomes = ", ".join(
        f"{count} {name.replace('_', ' ')}"
        for name in ("on_time", "early", "wrong", "missed")
        if (count := round(changes[name] * changes["count"] / 100))
    )
    return f"""
Scored against the script:
  Phase accuracy         {scores["phase"]["accuracy"]:.0f} %
  Instruments, mAP       {scores["instruments"]["mAP"]:.0f} %
  Fetches, {changes["count"]:>2} changes    {outcomes}
  Time left, mean error  {60 * scores["time_left"]["MAE"]:.0f} s
Two changes in each case are left to chance, so a model can only guess them.
All of this is simulated, so these scores say nothing about real surgery.

{_NEXT_STEPS}"""
