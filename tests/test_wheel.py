import os
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
from PIL import Image

from vesselbook import PROJECT_DIRECTORY
from vesselbook.build.site import read_sources


@pytest.fixture(scope="module")
def wheel_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    options = ["--wheel", "--no-isolation", "--outdir", directory]
    subprocess.check_output(
        [sys.executable, "-m", "build", *options, PROJECT_DIRECTORY]
    )
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="module")
def run_installed(wheel_path):
    """A function that runs a program of an environment with the wheel installed."""
    environment_directory = wheel_path.parent / "environment"
    venv.create(environment_directory)
    # The environment borrows the dependencies, but comes before them on the path.
    own_packages = sysconfig.get_path("purelib", vars={"base": environment_directory})
    search_path = os.pathsep.join([own_packages, sysconfig.get_path("purelib")])

    def run_program(directory, program, *arguments):
        return subprocess.check_output(
            [environment_directory / "bin" / program, *arguments],
            cwd=directory,
            env=os.environ | {"PYTHONPATH": search_path},
            text=True,
        )

    install = ["install", "--no-deps", "--ignore-installed", wheel_path]
    run_program(wheel_path.parent, "python", "-m", "pip", *install)
    return run_program


def test_wheel_holds_the_project_files_and_each_module_once(wheel_path):
    expected = read_sources(PROJECT_DIRECTORY)
    for pattern in ("notebooks/*.ipynb", "results/**/*.csv"):
        for path in PROJECT_DIRECTORY.glob(pattern):
            expected[path.relative_to(PROJECT_DIRECTORY)] = path.read_bytes()
    with zipfile.ZipFile(wheel_path) as wheel:
        for path, content in expected.items():
            assert wheel.read(f"vesselbook/_project/{path.as_posix()}") == content
        names = wheel.namelist()
    assert [x for x in names if x.endswith("/builder.py")] == [
        "vesselbook/build/builder.py"
    ]
    assert not [name for name in names if "__pycache__" in name]


@pytest.mark.parametrize("model", ["fundus", "angiogram"])
def test_installed_wheel_segments(run_installed, tmp_path, held_out_sample, model):
    Image.fromarray(held_out_sample.image).save(tmp_path / "eye.png")
    arguments = ["eye.png", "--model", model, "--out", "results"]
    run_installed(tmp_path, "vessellib", "segment", *arguments)
    assert (tmp_path / "results" / "eye_mask.png").exists()


def test_installed_wheel_runs_the_book_commands(run_installed, wheel_path, tmp_path):
    code = "from vesselbook import PROJECT_DIRECTORY; print(PROJECT_DIRECTORY)"
    project_directory = run_installed(tmp_path, "python", "-c", code)
    assert project_directory.startswith(str(wheel_path.parent))

    run_installed(tmp_path, "vessellib", "notebooks", "handouts")
    assert (tmp_path / "handouts" / "05_mixup.ipynb").exists()
    assert "--scheduler" in run_installed(tmp_path, "vessellib", "reproduce", "--help")
    run_installed(tmp_path, "vessellib", "book", "--only", "papers")
    assert (tmp_path / "_build" / "html" / "book" / "reference.html").exists()
