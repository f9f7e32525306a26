import subprocess
import sys


def test_silenced_teardown_keeps_the_error_and_the_exit_status(tmp_path):
    # Exit handlers run in reverse order, so this one stands in for Triton's report.
    program = """
import atexit, os, sys
from vessellib.cli import main
sys.modules["triton"] = sys
atexit.register(os.write, 2, b"leaked")
main()
"""
    arguments = ["measure", "missing.png", "--out", "table.csv"]
    command = [sys.executable, "-c", program, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert process.returncode == 1
    assert "missing.png" in process.stderr
    assert "leaked" not in process.stderr


def test_interrupt_exits_with_the_status_of_sigint(run_command, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("vessellib.batch.measure.measure_files", interrupt)
    status, _ = run_command("measure masks --out table.csv")
    assert status == 130


def test_help_imports_no_numerical_library():
    program = """
import atexit, sys
from vessellib.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""
    command = [sys.executable, "-c", program, "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "segment" in process.stdout
    assert "reproduce" in process.stdout
    assert not {"numpy", "pydantic", "torch"} & set(process.stderr.split())
