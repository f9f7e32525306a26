"""The command `reproduce`."""

from collections.abc import Sequence
from pathlib import Path

from click import FloatRange, IntRange, argument, command, option

from vessellib.assignments import parse_assignments
from vessellib.errors import InputError


@command("reproduce")
@argument("tables", nargs=-1, help="Tables of runs; by default all.")
@option("--match", multiple=True, help="Only runs with this in their name; repeatable.")
@option(
    "--out",
    type=Path,
    default="reruns",
    help="Directory for the scores. Runs that it holds are skipped.",
)
@option("--profile", help="In place of the recorded one.")
@option(
    "--minutes",
    type=FloatRange(0),
    help="Total training time, spent on equally many steps per row.",
)
@option("--steps", type=IntRange(1), help="Training steps of each stage of each row.")
@option("--seeds", type=IntRange(1), help="Most seeds per row.")
@option("--set", "assignments", multiple=True, help="NAME=VALUE of a hyperparameter.")
@option(
    "--workers",
    type=IntRange(1),
    default=1,
    help="Processes, which share the cores and any GPU.",
)
@option("--scheduler", help="Address of a Dask scheduler to run on.")
@option(
    "--estimate/--no-estimate",
    default=True,
    help="Time a few steps first, to estimate the duration.",
)
@option("--overwrite", is_flag=True, help="Replace files that it did not write.")
def reproduce_tables(
    tables: Sequence[str],
    match: Sequence[str],
    out: Path,
    profile: str | None,
    minutes: float | None,
    steps: int | None,
    seeds: int | None,
    assignments: Sequence[str],
    workers: int,
    scheduler: str | None,
    estimate: bool,
    overwrite: bool,
) -> None:
    """Repeat recorded runs, and compare their Dice with the recorded results."""
    from vesselbook.experiments.budget import load_or_plan_steps
    from vesselbook.experiments.reproduce import reproduce_runs
    from vesselbook.experiments.selection import apply_overrides, choose_runs

    overrides = parse_assignments(assignments)
    if minutes is not None and (steps or "steps" in overrides):
        raise InputError("give either --minutes or a number of steps")
    runs = choose_runs(tables, match, profile, overrides, seeds)
    if minutes is not None:
        steps = load_or_plan_steps(runs, minutes, out)
        print(f"{minutes:g} minutes allow {steps} steps for each stage.")
    if steps:
        runs = apply_overrides(runs, None, {"steps": steps})
    failed_names = reproduce_runs(
        runs,
        out,
        worker_count=workers,
        scheduler=scheduler,
        overwrite=overwrite,
        estimate=estimate,
    )
    if failed_names:
        raise InputError(f"failed: {', '.join(failed_names)}")
