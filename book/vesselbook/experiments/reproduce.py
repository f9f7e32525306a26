"""`vessellib reproduce`: execute the runs that a directory lacks, and store them."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from vesselbook.experiments.budget import estimate_seconds, list_trainings
from vesselbook.experiments.execution import submit_runs
from vesselbook.experiments.records import get_scores_path, read_runs
from vesselbook.experiments.run import Run
from vessellib.datasets.public import get_file_stamps
from vessellib.io.files import OutputWriter
from vessellib.io.tables import Row, encode_csv


def reproduce_runs(
    runs: Sequence[Run],
    output_directory: Path,
    *,
    worker_count: int = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
    estimate: bool = True,
) -> list[str]:
    """Execute unfinished runs, and print each Dice beside the recorded one.

    Parameters
    ----------
    runs : sequence of Run
    output_directory : Path
        Receives runs.csv and scores/. The runs that it already lists are skipped.
    worker_count : int
        Processes on this machine.
    scheduler : str, optional
        Address of a Dask scheduler, in place of those processes.
    overwrite : bool
        Whether to replace files that this command did not write.
    estimate : bool
        Whether to time a few steps first, and print the expected training time.

    Returns
    -------
    list of str
        The names of the runs that failed.
    """
    finished_rows = read_runs(output_directory)
    pending_runs = [run for run in runs if run.name not in finished_rows]
    writer = OutputWriter((), overwrite)
    for run in pending_runs:
        writer.check(output_directory / "runs.csv")
        writer.check(get_scores_path(run.name, output_directory))
        if not scheduler:
            get_file_stamps(run.test or run.dataset)  # a missing dataset fails now

    print(f"{len(pending_runs)} runs to do", flush=True)
    for run in pending_runs:
        print(f"  {run.name}")
    if estimate and not scheduler and list_trainings(pending_runs):
        minutes = estimate_seconds(pending_runs) / 60
        print(f"Their training steps take about {minutes:.1f} minutes in one process.")
    for run in runs:
        if run.name in finished_rows:
            _print_comparison(finished_rows[run.name])

    failed_names = []
    for run, get_result in submit_runs(pending_runs, worker_count, scheduler):
        try:
            row, scores = get_result()
        except Exception:  # one failed run must not lose the others
            traceback.print_exc()
            failed_names.append(run.name)
        else:
            store_run(row, scores, output_directory, overwrite)
            _print_comparison(row)
    return failed_names


def store_run(row: Row, scores: list[Row], directory: Path, overwrite: bool) -> None:
    """Write a run's scores, then its row. Several processes may share `directory`."""
    with FileLock(directory / ".runs.lock"):
        writer = OutputWriter((), overwrite)
        writer.write(get_scores_path(row["run"], directory), encode_csv(scores))
        rows = read_runs(directory) | {row["run"]: row}
        writer.write(directory / "runs.csv", encode_csv(list(rows.values())))


def _print_comparison(row: Row) -> None:
    recorded_dice = read_runs().get(row["run"], {}).get("dice", "none")
    print(f"{row['run']}: Dice {row['dice']}, recorded {recorded_dice}", flush=True)
