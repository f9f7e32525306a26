"""The benchmarks' bookkeeping. No test here depends on how long anything takes."""

from itertools import count
from types import SimpleNamespace

import pytest

from benchmarks import __main__ as runner
from benchmarks import timing
from vessellib.io.tables import read_csv


def test_rerun_replaces_only_the_selected_rows(tmp_path, monkeypatch):
    path = tmp_path / "speed.csv"

    def run_cases(patterns, seconds):
        def run_step(step, dataset, working_directory):
            return {"commit": "abc"} if step == "prepare" else {"seconds": seconds}

        monkeypatch.setattr(runner, "run_step", run_step)
        runner.run_cases("phantom", patterns, path, str(tmp_path))
        return [(row["task"], row["input"], row["seconds"]) for row in read_csv(path)]

    run_cases(["help", "Python measure 8 MP", "24 × 32²"], 1)
    assert run_cases(["measure small", "24 × 32²"], 2) == [
        ("measure", "small", "2"),
        ("measure", "8 MP", "1"),
        ("bilateral filter", "24 × 32²", "2"),
        ("help", "", "1"),
    ]
    with pytest.raises(SystemExit, match="no case contains 'maesure'"):
        run_cases(["maesure"], 3)


def test_warm_up_is_dropped_and_long_call_runs_once(monkeypatch):
    clock = SimpleNamespace(seconds=0)

    def read_clock():
        return clock.seconds

    def build_call(durations):
        def advance_clock():
            clock.seconds += next(durations)

        return advance_clock

    fake_time = SimpleNamespace(monotonic=read_clock, perf_counter=read_clock)
    monkeypatch.setattr(timing, "time", fake_time)
    calls = (build_call(iter([3, 1, 2])), build_call(count(100)))
    row = timing.time_case(timing.Case("", "", "", "", lambda: calls))
    assert (row["seconds"], row["beside_seconds"]) == (1.5, 100)
