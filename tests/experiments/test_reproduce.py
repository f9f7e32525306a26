import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from vesselbook import PROJECT_DIRECTORY
from vesselbook.experiments import budget, records
from vesselbook.experiments.catalogue import TABLES
from vesselbook.experiments.execution import execute_run
from vesselbook.experiments.run import Run
from vessellib.registry import METHODS


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("VESSELLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", ["", "--workers 2"])
def test_finished_runs_are_skipped_and_failure_loses_no_other(
    monkeypatch, run_command, options
):
    runs = [Run("phantom", "no such recipe"), Run("phantom", "hysteresis")]
    monkeypatch.setitem(TABLES, "toy", runs)
    status, output = run_command(f"reproduce toy --out scores {options}")
    assert "no such recipe" in status
    assert output.startswith("2 runs")
    assert run_command("reproduce toy --match hysteresis --out scores")[1].startswith(
        "0 runs"
    )


def test_minutes_buy_equal_steps_for_each_stage(tmp_path, monkeypatch):
    step_seconds = {"baseline": 0.01, "edge-aware": 0.03}
    monkeypatch.setattr(
        budget, "measure_step_seconds", lambda x: step_seconds[x.method]
    )
    runs = [
        Run("phantom", recipe) for recipe in ("longer", "S2", "edge-aware", "top-hat")
    ]
    # One shared stage I, one of twice the length, and two of stage II: 0.09 s a step.
    assert budget.load_or_plan_steps(runs, 3, tmp_path) == 2000
    planned_runs = [run.with_overrides(steps=2000) for run in runs]
    assert budget.estimate_seconds(planned_runs) == pytest.approx(180)
    step_seconds["baseline"] = 5  # a later timing must not change a resumed plan
    assert budget.load_or_plan_steps(runs, 3, tmp_path) == 2000


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("profile", ["quick", "paper"])
def test_step_of_stage_two_is_timed(monkeypatch, profile):
    monkeypatch.setattr(budget, "MIN_PROBE_SECONDS", 0.1)
    run = Run("phantom", "edge-aware", profile=profile)
    run = run.with_overrides(widths=(2, 2, 2), patch_size=32)
    assert 0 < budget.measure_step_seconds(run) < 10


def test_ablation_command_runs_as_the_book_prints_it(
    tmp_path, monkeypatch, run_command
):
    """Phantoms replace the datasets, and the paper's network is shrunk to fit a CPU."""
    chapter = (PROJECT_DIRECTORY / "notebooks/07_gpu_ablations.ipynb").read_text()
    command = re.search(
        r"vessellib (reproduce [\w -]+ --minutes \d+[\w /-]*)", chapter
    )[1]
    for table in ("guo", "comparators"):
        runs = [x for x in TABLES[table] if (x.dataset, x.seed) == ("drive", 0)]
        runs = [replace(x, dataset="phantom", scribbled=1, pairs=3) for x in runs]
        runs = [
            x.with_overrides(weight=0.1) if METHODS[x.method].is_comparator else x
            for x in runs
        ]
        monkeypatch.setitem(TABLES, table, runs)
    for method in METHODS.values():
        if method.is_in_guo_tables:
            profile = method.settings_class.PROFILES["paper"]
            monkeypatch.setitem(profile, "widths", (2, 2, 2, 2, 2))
            monkeypatch.setitem(profile, "patch_size", 32)
    monkeypatch.setattr(budget, "measure_step_seconds", lambda _: 10**6)

    status, output = run_command(command)

    assert status == 0
    assert "11 runs to do" in output
    [table_path] = tmp_path.rglob("runs.csv")
    rows = records.read_runs(table_path.parent).values()
    steps = {row["recipe"]: json.loads(row["settings"])["steps"] for row in rows}
    assert steps.pop("longer") == 2
    assert set(steps.values()) == {1}
    assert "0 runs to do" in run_command(command)[1]


def test_step_time_excludes_setup(monkeypatch):
    clock = [0.0]

    def advance_clock(images, steps, **arguments):
        clock[0] += 7 + 0.05 * steps

    monkeypatch.setattr(budget.vl, "train", advance_clock)
    monkeypatch.setattr(budget.time, "perf_counter", lambda: clock[0])
    run = Run("phantom", "baseline").with_overrides(learning_rate=0.123)
    assert budget.measure_step_seconds(run) == pytest.approx(0.05)


def test_cluster_finishes_runs_after_worker_is_killed(
    tmp_path, monkeypatch, run_command
):
    from distributed import Client, LocalCluster

    recipes = ["hysteresis", "top-hat", "random-forest", "unknown"]
    runs = [Run("phantom", recipe) for recipe in recipes]
    monkeypatch.setitem(TABLES, "toy", runs)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **settings) as cluster,
        Client(cluster) as client,
    ):
        process_ids = client.run(os.getpid)

        def kill_busy_worker():
            for _ in range(6000):
                for address, tasks in client.processing().items():
                    if tasks:
                        os.kill(process_ids[address], signal.SIGKILL)
                        return process_ids[address]
                time.sleep(0.01)
            raise TimeoutError

        with ThreadPoolExecutor() as pool:
            killed = pool.submit(kill_busy_worker)
            status, _ = run_command(
                "reproduce toy --out . --scheduler", cluster.scheduler_address
            )
        assert killed.result() not in client.run(os.getpid).values()
    assert status == f"error: failed: {runs[3].name}"
    rows = records.read_runs(tmp_path)
    assert set(rows) == {finished.name for finished in runs[:3]}
    assert float(rows[runs[0].name]["dice"]) == execute_run(runs[0])[0]["dice"]
