"""Time every case in a process of its own, and write the results to a CSV file."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.catalogue import list_cases
from benchmarks.inputs import write_inputs
from benchmarks.timing import KEY_COLUMNS, time_case
from vessellib.io.files import write_atomically
from vessellib.io.tables import Row, encode_csv, read_csv

PROJECT_DIRECTORY = Path(__file__).parents[1]


def main() -> None:
    """Run the selected cases or, in a child process, a single step."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--dataset", default="phantom", help="source of the small images"
    )
    parser.add_argument(
        "--match", nargs="+", default=[""], help="run cases that contain such a text"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("reruns/speed.csv"), help="CSV file to update"
    )
    parser.add_argument("--step", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step == "prepare":
        from vesselbook.experiments.provenance import get_provenance

        # pip compiles an installed package, as it has compiled those of the baselines.
        compileall.compile_dir(PROJECT_DIRECTORY / "vessellib", quiet=1)
        write_inputs(options.dataset)
        print(json.dumps(get_provenance()))
    elif options.step:
        print(json.dumps(time_case(list_cases()[int(options.step)])))
    else:
        with tempfile.TemporaryDirectory() as directory:
            run_cases(options.dataset, options.match, options.out.resolve(), directory)


def run_cases(
    dataset: str, patterns: list[str], output_path: Path, working_directory: str
) -> None:
    """Time the cases whose name contains one of `patterns`, and save after each.

    The rows that `output_path` has of other cases are kept.
    """
    cases = list_cases()
    names = [get_case_name(case.get_columns()) for case in cases]
    for pattern in patterns:
        if not any(pattern in name for name in names):
            sys.exit("\n".join([f"error: no case contains {pattern!r}:", *names]))

    rows = {get_case_name(row): row for row in read_csv(output_path)}
    provenance = run_step("prepare", dataset, working_directory) | {"dataset": dataset}
    for index, name in enumerate(names):
        if not any(pattern in name for pattern in patterns):
            continue
        measurements = run_step(str(index), dataset, working_directory)
        summary = [f"{key}={value:.4g}" for key, value in measurements.items()]
        print(name, *summary, flush=True)
        rows[name] = cases[index].get_columns() | measurements | provenance
        ordered_rows = [rows[key] for key in names if key in rows]
        write_atomically(output_path, encode_csv(ordered_rows))


def get_case_name(row: Row) -> str:
    """Return the identifying columns of a row of speed.csv, joined by spaces."""
    return " ".join(row[column] for column in KEY_COLUMNS)


def run_step(step: str, dataset: str, working_directory: str) -> dict[str, Any]:
    """Run "prepare" or a case's index in a child process, and return its result."""
    arguments = [f"--dataset={dataset}", f"--step={step}"]
    import_paths = [str(PROJECT_DIRECTORY), str(PROJECT_DIRECTORY / "book")]
    variables = {"PYTHONPATH": os.pathsep.join(import_paths), "TQDM_DISABLE": "1"}
    output = subprocess.check_output(
        [sys.executable, "-m", "benchmarks", *arguments],
        cwd=working_directory,
        env=os.environ | variables,
    )
    return json.loads(output.splitlines()[-1])


if __name__ == "__main__":
    main()
