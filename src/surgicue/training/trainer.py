"""From labelled cases to a model file."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from surgicue.datasets.dataset import Case, Dataset
from surgicue.datasets.identity import training_marks
from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import QUIET, Progress
from surgicue.domain.timeline import station_track
from surgicue.formats.guide.packed import pack_guide
from surgicue.runtime.manifest import Manifest
from surgicue.runtime.model_file import Graphs, read_model, write_model
from surgicue.training import hardware
from surgicue.training.budget import Budget
from surgicue.training.checkpoints import Checkpoints
from surgicue.training.earlier import Earlier
from surgicue.training.export import export_workflow
from surgicue.training.layout import plan_layout
from surgicue.training.loop import Loop
from surgicue.training.networks.encoders import suited_to_encoder
from surgicue.training.networks.memory_core import MemoryCore
from surgicue.training.networks.network import Network
from surgicue.training.networks.scrubnurse import ScrubNurseCore
from surgicue.training.perception_plan import PerceptionPlan
from surgicue.training.recipes import changed_pixel_settings
from surgicue.training.recordings import decode_cases
from surgicue.training.request import Request, checkpoint_folder
from surgicue.training.scene_plan import ScenePlan, plan_scene, unused_annotations
from surgicue.training.stages.distillation import Distillation
from surgicue.training.stages.memory import fit_memory
from surgicue.training.stages.retention import Retention, inherit
from surgicue.training.stages.scrubnurse import fit_scrubnurse
from surgicue.training.teaching import has_phases, marks_of, teaching_cases
from surgicue.training.team import Team
from surgicue.video.files import fingerprint
from surgicue.video.source import FeatureSource

# For exporting the workflow, writing the file and closing down.
_CLOSING_S = 4.0
_CLOSING_S_A_PARAMETER = 1e-7
# What the default recipe's temporal model can use; beyond it, time is better spent on the encoder.
_MEMORY_CORE_S = 70.0


def train_model(
    dataset: Dataset, request: Request, output: Path, budget: Budget, progress: Progress, as_part: bool
) -> Manifest:
    started_s = time.monotonic()
    hardware.keep_freed_memory()
    team = Team.join()
    progress = progress if team.leads else QUIET
    cases = teaching_cases(dataset, request)
    if earlier := Earlier.read(request, dataset.procedure, [case for case in cases if case.source]):
        given, cases = cases, earlier.resplit(cases)
        if moved := [case.id for case, was in zip(cases, given, strict=True) if case.split != was.split]:
            progress.note(
                f"The earlier model has learned these, so they train and do not validate: {', '.join(moved)}."
            )
        dataset = replace(dataset, procedure=earlier.procedure, guide=dataset.guide or earlier.guide)
        if forgotten := earlier.forgotten():
            progress.note(f"The procedure lacks these, so the new model will not give them: {forgotten}.")
    recorded = [case for case in cases if case.source]
    seen = [case for case in recorded if case.split == "train"]
    recipe, procedure = suited_to_encoder(request.recipe), dataset.procedure

    scene = plan_scene(request, recorded, procedure, earlier)
    if unused := unused_annotations(dataset, scene.classes):
        progress.note(f"The model will give no {unused}, so those of the dataset are not used.")
    layout = plan_layout(
        procedure,
        [case.timeline for case in seen],
        [case.timeline for case in cases if case.split == "train"],
        earlier.tracks if earlier else (),
    )
    layout = replace(layout, scene=scene.classes, by_yolo=bool(request.yolo))
    checkpoints = _checkpoints(output, request, cases, dataset, scene)
    if as_part and checkpoints.made(output, budget.asked_s):
        progress.note("That model is already trained.")
        return read_model(output)[0]
    loop = Loop(request.seed, progress, checkpoints, team=team)
    loop.reseed("weights")
    source = seen[0].source
    width = source.width if isinstance(source, FeatureSource) else None
    if width and (idle := changed_pixel_settings(recipe) + ["--weights"] * bool(request.weights)):
        progress.note(f"The cases hold features, so these have no effect: {', '.join(idle)}.")
    network = Network(recipe, layout, width, None if earlier else request.weights or "hub")
    retention = inherit(network, earlier, cases) if earlier else Retention()
    distillation = None
    if recipe.teacher and not width:
        teacher = Network(recipe.of_teacher(), layout, None, request.teacher_weights or "hub")
        distillation = Distillation(network, teacher)
    parameters = sum(each.numel() for each in network.parameters())
    budget = budget.keeping(_CLOSING_S + _CLOSING_S_A_PARAMETER * parameters)

    with progress.task("Reading the cases") as advance:
        store = decode_cases(
            recorded,
            scene.annotations,
            procedure.rate_hz,
            network.input_kind,
            network.input_size,
            scene.describer(),
            budget.guarding(advance),
            request.reading,
            progress,
        )

    core = network.core
    with_phases = [each for each in store.of(recorded) if len(each.phase_rows)]
    if not any(each.case.split == "train" for each in with_phases):
        raise SurgicueError(
            f"{dataset.path}: no frame of a train case lies within its phase labels; check the cases' fps."
        )
    val = [each for each in with_phases if each.case.split == "val"]
    plan = PerceptionPlan(network, store, store.of(seen), val, loop, retention, distillation)
    if not (perception := plan.carry_out(_perception_budget(network, budget))):
        return team.agreed(network.manifest())
    # The temporal models are small, and the leader fits them alone.
    loop = replace(loop, team=Team())
    fetch_threshold = 0.5
    if isinstance(core, MemoryCore):
        fetch_threshold = fit_memory(core, recipe, cases, perception.observed, loop, budget, retention)
    elif isinstance(core, ScrubNurseCore):
        fetch_threshold = fit_scrubnurse(core, recipe, perception.observed, loop, budget)

    guide = pack_guide(dataset.guide) if dataset.guide else b""
    graphs = Graphs(perception.graph, export_workflow(network), scene.yolo.graphs, guide)
    inherited_marks = set(earlier.manifest.training_marks if earlier else ())
    manifest = replace(
        network.manifest(),
        yolo=scene.yolo.specs,
        fetch_threshold=fetch_threshold,
        view=perception.view,
        precision="int8" if perception.int8 else "fp32",
        training_marks=tuple(sorted(marks_of(cases) | scene.yolo.marks | inherited_marks)),
        validation_marks=_validation_marks(cases, earlier),
        training={
            "surgicue": version("surgicue"),
            "seed": request.seed,
            "device": hardware.device().type,
            "minutes": round((time.monotonic() - started_s) / 60, 2),
            "recorded_cases": len(recorded),
            "label_only_cases": len(cases) - len(recorded),
            "earlier_cases": earlier.absent(cases) if earlier else 0,
            "processes": team.size,
            "frames": len(store.inputs),
            "parameters": parameters,
            "outputs": network.output_names(),
            "inferred_stations": _inferred_stations(cases, network, earlier),
            "int8_cost_points": perception.int8_cost,
            "schedule_completed": loop.completed,
        },
    )
    write_model(output, manifest, graphs, network.weights())
    if as_part:
        checkpoints.finish(output, budget.asked_s)
    else:
        checkpoints.clear()
    return team.agreed(manifest)


def _validation_marks(cases: Sequence[Case], earlier: Earlier | None) -> tuple[str, ...]:
    marks = marks_of(case for case in cases if case.split == "val" and has_phases(case))
    marks.update(earlier.manifest.validation_marks if earlier else ())
    return tuple(sorted(marks - marks_of(case for case in cases if case.split == "train")))


def _inferred_stations(cases: Sequence[Case], network: Network, earlier: Earlier | None) -> list[str]:
    inferred = {name for case in cases for name, track in case.timeline.tracks.items() if track.inferred}
    if earlier:
        stations = earlier.known(network.layout.stations, earlier.manifest.training["inferred_stations"])
        inferred.update(map(station_track, stations))
    return [station for station in network.layout.stations if station_track(station) in inferred]


def _perception_budget(network: Network, budget: Budget) -> Budget:
    pixels = network.input_kind == "pixels"
    match network.recipe.core:
        case "memory":
            return budget.keeping(min(_MEMORY_CORE_S, budget.left_s * (0.3 if pixels else 0.8)))
        case "ltcontext":
            return budget.share(0.75 if pixels else 0.1)
    return budget


def _checkpoints(
    output: Path, request: Request, cases: Sequence[Case], dataset: Dataset, scene: ScenePlan
) -> Checkpoints:
    """A folder for exactly this job, so that changed data or settings never resume from stale weights."""
    starts = (request.weights, request.teacher_weights, request.earlier)
    weights = fingerprint(each for each in starts if each and each.is_file())
    facts = (
        version("surgicue"),
        request.recipe,
        request.seed,
        weights,
        dataset.procedure,
        scene.fingerprint(),
    )
    job = hashlib.sha256(repr(facts).encode())
    for case in cases:
        crop = case.source.crop if case.source else None
        job.update(repr((case.split, crop, sorted(training_marks(case)), case.timeline)).encode())
        if case.source:
            job.update(case.source.frame_times().tobytes())
    return Checkpoints(checkpoint_folder(output) / job.hexdigest()[:16])
