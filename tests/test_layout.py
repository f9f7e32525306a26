import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import vessellib as vl

LIBRARY_DIRECTORY = Path(vl.__file__).parent

# A layer imports only from itself and from the layers before it.
CORE_LAYERS = [
    *["errors", "labels", "sequences", "image", "metrics", "bootstrap", "thresholds"],
    *[
        "predictor",
        "samples",
        "settings",
        "scribbles",
        "nn",
        "edge_aware",
        "hysteresis",
    ],
]
LAYERS = [
    *CORE_LAYERS,
    "agreement",
    *["comparators", "assignments", "io", "checkpoints", "morphometry", "datasets"],
    *["inference", "serialization", "model", "baselines", "supervised", "tube_fit"],
    *["registry", "loading", "training", "batch", "annotator", "cli", "__main__"],
]


def list_imported_layers(source):
    """Return the layers that `source` names in an import statement or a string."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports must be absolute"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and node.value != "vessellib.commands":
            names.append(str(node.value))
    pattern = r"^(?:vessellib\.(?!__version__)|(?=vesselbook\b))(\w+)"
    return {layer for name in names for layer in re.findall(pattern, name)}


def test_every_kind_of_import_is_detected():
    source = """
from vessellib import cli
import vesselbook.tables
def load():
    import vessellib.nn.unet
path = "vessellib.batch.report:render"
"""
    assert list_imported_layers(source) == {"cli", "vesselbook", "nn", "batch"}


def test_imports_flow_one_way():
    violations = {}
    for path in LIBRARY_DIRECTORY.rglob("*.py"):
        layer = path.relative_to(LIBRARY_DIRECTORY).parts[0].removesuffix(".py")
        if layer != "__init__":
            allowed = LAYERS[: LAYERS.index(layer) + 1]
            violations[path] = list_imported_layers(path.read_bytes()) - set(allowed)
    assert not {path: layers for path, layers in violations.items() if layers}


def test_core_runs_inside_plain_pytorch_code_without_other_layers():
    program = """
import sys, numpy as np, torch, vessellib as vl
import vessellib.edge_aware.stages, vessellib.hysteresis.training

reliable = vl.find_reliable_regions(np.random.default_rng(0).random((32, 32)))
pseudo_labels = torch.tensor(vl.refine_edges(np.eye(32), reliable))
labels = torch.stack([pseudo_labels == 255, pseudo_labels == 128]).repeat(2, 1, 1, 1)
images, labels = vl.mix_batch(torch.rand(2, 3, 32, 32), labels.float())
network = torch.nn.Sequential(vl.BilateralGate(3, 5), torch.nn.Conv2d(3, 1, 1))
vl.balanced_cross_entropy(network(images), labels[:, :1], labels[:, 1:]).backward()
assert network[0].squeeze.weight.grad.any()
print(*(name.split(".")[1] for name in sys.modules if name.startswith("vessellib.")))
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert {"edge_aware", "hysteresis"} <= set(output.split()) <= set(CORE_LAYERS)


def test_type_checker_knows_public_names(tmp_path):
    program = tmp_path / "user.py"
    program.write_text(
        "import vessellib as vl\nvl.trian\nreveal_type(vl.load_model(''))"
    )
    command = [sys.executable, "-m", "mypy", program]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=LIBRARY_DIRECTORY.parent
    )
    assert 'no attribute "trian"' in result.stdout
    assert "vessellib.model.Model" in result.stdout


@pytest.mark.parametrize("name", sorted({*vl.__all__, "Annotator"} - {"InputError"}))
def test_public_name_documents_its_parameters(name):
    assert re.search(r"(Parameters|Attributes)\n *---", getattr(vl, name).__doc__)
