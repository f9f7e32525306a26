"""The commits and the machines that the recorded runs come from."""

import pandas as pd

from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.records import read_runs


def build_provenance_table(subdirectory: str = "") -> pd.DataFrame:
    """Return the number of runs in results/ by commit, hardware and versions."""
    runs = pd.DataFrame(read_runs(RESULTS_DIRECTORY / subdirectory).values())
    table = runs.groupby(["commit", "hardware", "versions"]).size().to_frame("runs")
    return table.reset_index(["hardware", "versions"])


def describe_commits() -> str:
    """Return a sentence on the number of recorded runs and of their commits."""
    runs = read_runs().values()
    commits = {run["commit"] for run in runs}
    return (
        f"The {len(runs)} recorded CPU runs come from {len(commits)} commits of this "
        "project, and were not all repeated on the latest one."
    )
