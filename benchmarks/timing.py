"""Measurement of one case's time and peak memory."""

import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

Call = Callable[[], object]
Calls = tuple[Call, Call | None]  # vessellib's call, and any baseline's

KEY_COLUMNS = ("group", "task", "input", "beside")

# Set by hand, so that all cases together take about seven minutes on two cores.
MIN_DURATION_S = 1.5  # of a case
MIN_REPETITIONS = 3
MAX_REPEATED_CALL_S = 4  # a longer call runs once, without a warm-up


@dataclass(frozen=True)
class Case:
    """One benchmark, which is one row of speed.csv.

    Attributes
    ----------
    group, task, input_name, baseline : str
        The columns that identify the row. `baseline` is empty if there is none.
    set_up : callable
        Loads the inputs, and returns the calls to time.
    """

    group: str
    task: str
    input_name: str
    baseline: str
    set_up: Callable[[], Calls]

    def get_columns(self) -> dict[str, str]:
        """Return the identifying columns, under their names in speed.csv."""
        values = (self.group, self.task, self.input_name, self.baseline)
        return dict(zip(KEY_COLUMNS, values, strict=True))


def time_case(case: Case) -> dict[str, float]:
    """Time both calls of `case`, and return their columns of speed.csv.

    The calls alternate. A time is the median of a call's repetitions, without the
    first if there are several, since that one may import libraries or fill caches.
    """
    call, baseline_call = case.set_up()
    calls = {"": call}  # by the prefix of their columns
    if baseline_call:
        calls["beside_"] = baseline_call
    row = {"setup_mb": get_peak_memory_mb()}
    durations: dict[str, list[float]] = {prefix: [] for prefix in calls}

    deadline = time.monotonic() + MIN_DURATION_S
    repetition_count = 0
    while repetition_count < MIN_REPETITIONS or time.monotonic() < deadline:
        for prefix, function in calls.items():
            if min(durations[prefix], default=0) > MAX_REPEATED_CALL_S:
                continue
            start_time = time.perf_counter()
            function()
            durations[prefix].append(time.perf_counter() - start_time)
            row.setdefault(f"{prefix}peak_mb", get_peak_memory_mb())
        repetition_count += 1
    for prefix, seconds in durations.items():
        row[f"{prefix}seconds"] = statistics.median(seconds[1:] or seconds)
    return row


def get_peak_memory_mb() -> float:
    """Return the peak resident memory of this process or of any child process."""
    processes = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(process).ru_maxrss for process in processes)
    units_per_mb = 2**20 if sys.platform == "darwin" else 2**10  # bytes, or KiB
    return peak / units_per_mb
