"""Tables of the recorded benchmarks, each of which may have a baseline to compare."""

from typing import Literal

import pandas as pd

from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.run import DATASET_TITLES

SPEED_PATH = RESULTS_DIRECTORY / "speed.csv"


def read_timings(*groups: str) -> pd.DataFrame:
    """Return the rows of results/speed.csv in `groups`, indexed by task and input."""
    timings = pd.read_csv(SPEED_PATH).fillna({"input": "", "beside": ""})
    return timings[timings["group"].isin(groups)].set_index(["task", "input"])


def build_speedup_table(
    *groups: str, unit: Literal["ms", "seconds"] = "ms"
) -> pd.DataFrame:
    """Return our time, the speed-up over the baseline, and our peak memory."""
    timings = read_timings(*groups)
    milliseconds = (1000 * timings["seconds"]).round().astype(int)
    columns = {
        unit: milliseconds if unit == "ms" else timings["seconds"],
        "speed-up": timings["beside_seconds"] / timings["seconds"],
        "baseline": timings["beside"],
        "peak MB": timings["peak_mb"].round().astype(int),
    }
    return pd.DataFrame(columns)


def build_timing_table(group: str) -> pd.DataFrame:
    """Return the time and the peak memory of benchmarks that have no baseline."""
    timings = read_timings(group)
    peak_mb = timings["peak_mb"].round().astype(int)
    return pd.DataFrame({"seconds": timings["seconds"], "peak MB": peak_mb})


def compute_time_ratio(group: str, task: str) -> float:
    """Return our time divided by the baseline's, on the task's first input."""
    timing = read_timings(group).loc[task].iloc[0]
    return float(timing["seconds"] / timing["beside_seconds"])


def compute_memory_ratio(task: str) -> float:
    """Return the peak memory that our call adds, divided by the baseline's."""
    timing = read_timings("Python").loc[task].iloc[0]
    added_mb = timing["peak_mb"] - timing["setup_mb"]
    baseline_added_mb = timing["beside_peak_mb"] - timing["setup_mb"]
    return float(added_mb / baseline_added_mb)


def describe_benchmarks(small_images: bool = True) -> str:
    """Return a caption with the hardware, and with the source of the `small_images`."""
    timings = pd.read_csv(SPEED_PATH, dtype=str)
    hardware = " and ".join(timings["hardware"].unique())
    if not small_images:
        return f"Recorded: {hardware}."
    titles = [DATASET_TITLES[name] for name in timings["dataset"].unique()]
    return f"Recorded: {hardware}; small images from {' and '.join(titles)}."


def build_benchmark_provenance_table() -> pd.DataFrame:
    """Return the number of benchmarks by commit and hardware."""
    timings = pd.read_csv(SPEED_PATH, dtype=str)
    return timings.groupby(["commit", "hardware"]).size().to_frame("benchmarks")
