import re
from pathlib import Path

import nbformat
import pytest

from vesselbook import PROJECT_DIRECTORY
from vesselbook.parameters import Parameter, read_parameters
from vessellib import InputError

NOTEBOOKS = sorted(PROJECT_DIRECTORY.glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_has_no_outputs_and_uses_its_parameters(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    code = "\n".join(
        cell.source
        for cell in cells
        if "parameters" not in cell.metadata.get("tags", ())
    )
    for name, parameter in read_parameters(path).items():
        assert re.search(rf"\b{name}\b", code)
        assert parameter.meaning
        assert parameter.cost
        assert parameter.check(parameter.default) == parameter.default
        assert f'show_parameters("{path.stem}", globals())' in code
        if parameter.range != "any":
            with pytest.raises(InputError, match=f"{name} is -1, but its range"):
                parameter.check(-1)


@pytest.mark.parametrize(
    ("range_text", "valid_values", "invalid_values"),
    [
        ("3 to 9, odd", [3, 9], [4, 11, 5.0, "5", None, True]),
        ("0.0 to 0.5", [0.0, 0.5], [0.6, float("nan"), "0.1"]),
        ("0.0 to 9.0", [[0.5], [1, 9]], [[], [10], 0.5]),
        ("1 to 5, or None", [None, 2], [0]),
        ("cpu, cuda or mps", ["cpu", "mps", "cuda:1"], ["gpu", "or", "cpus", "."]),
        ("drive or a directory", ["drive", ".", "~"], ["a directory", __file__]),
        ("any", [1.0, -3.5], ["big", None]),
    ],
)
def test_range_accepts_only_its_values(range_text, valid_values, invalid_values):
    parameter = Parameter("x", valid_values[0], range=range_text)
    for value in valid_values:
        assert parameter.check(value) == value
    for value in invalid_values:
        with pytest.raises(InputError, match="range"):
            parameter.check(value)


@pytest.mark.parametrize(
    ("default", "range_text", "value", "expected"),
    [
        (0.5, "0.0 to 9.0", 2, 2.0),
        ([0.5], "0.0 to 9.0", (3, 0.5), [3, 0.5]),
        ("", "any", 2027, "2027"),
        ("drive", "drive or a directory", Path(), "."),
    ],
)
def test_value_is_converted_to_the_default_type(default, range_text, value, expected):
    converted = Parameter("x", default, range=range_text).check(value)
    assert repr(converted) == repr(expected)
