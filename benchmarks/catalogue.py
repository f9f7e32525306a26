"""The list of benchmarks, in the order of speed.csv."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from benchmarks import commands, functions
from benchmarks.timing import Calls, Case

FRANGI = "Frangi filter"
FRANGI_SCRIPT = "script with Frangi filter"
ROUTE = "route_through_array"
IMAGE_SIZES = ("small", "8 MP")


def list_cases() -> list[Case]:
    """Return every benchmark. Nothing is loaded until a case is set up."""
    return [
        *_list_image_cases(),
        *_list_algorithm_cases(),
        *_list_network_cases(),
        *_list_command_cases(),
    ]


def _list_image_cases() -> list[Case]:
    """Return the cases that process one small image, and one large image."""
    set_up_segment = functions.set_up_segment
    tasks = [
        ("segment, fundus", FRANGI, partial(set_up_segment, "fundus")),
        ("segment, hysteresis", FRANGI, partial(set_up_segment, "hysteresis")),
        ("edge refinement", FRANGI, partial(functions.set_up_edge_refinement)),
        ("measure", "thinning and distances alone", partial(functions.set_up_measure)),
    ]
    return [
        Case("Python", task, size, baseline, partial(set_up, size))
        for task, baseline, set_up in tasks
        for size in IMAGE_SIZES
    ]


def _list_algorithm_cases() -> list[Case]:
    """Return the cases of the bilateral filter, paths and feature selection."""
    large_filter = partial(functions.set_up_bilateral_filter, batch_size=4, side=512)
    small_filter = partial(functions.set_up_bilateral_filter, batch_size=24, side=32)
    set_up_paths = functions.set_up_all_paths
    rows: list[tuple[str, str, str, Callable[[], Calls]]] = [
        ("bilateral filter", "4 × 512²", "unfold", large_filter),
        ("bilateral filter", "24 × 32²", "unfold", small_filter),
        ("a typical path", "small", ROUTE, functions.set_up_typical_path),
        ("12 paths", "small", ROUTE, partial(set_up_paths, 1)),
        ("12 paths", "5 small", ROUTE, partial(set_up_paths, 5)),
        ("annotator's path", "8 MP", f"one {ROUTE}", functions.set_up_path_preview),
        ("31 subsets", "small", "scikit-learn", functions.set_up_feature_selection),
    ]
    return [Case("Python", *row) for row in rows]


def _list_network_cases() -> list[Case]:
    """Return the cases that compare a network with its lower bounds."""
    cases = []
    for name in ("tube-fit", "stage I", "stage II"):
        set_up = partial(_set_up_network_case, "set_up_training", name)
        baseline = "bare forward and backward"
        cases.append(Case("step", f"20 steps, {name}", "standard", baseline, set_up))
    for task in ("inference", "training"):
        set_up = partial(_set_up_network_case, f"set_up_{task}_arithmetic")
        cases.append(Case("arithmetic", task, "standard", "matrix products", set_up))
    return cases


def _set_up_network_case(function_name: str, *arguments: str) -> Calls:
    """Call a function of `networks`, imported late to keep torch out of other cases."""
    return resolve_name(f"benchmarks.networks:{function_name}")(*arguments)


def _list_command_cases() -> list[Case]:
    """Return the cases that start a process."""
    cases = [Case("command", "help", "", "Python's start", commands.set_up_help)]
    for model, directory in (
        ("fundus", "1 small"),
        ("fundus", "20 small"),
        ("fundus", "200 small"),
        ("fundus", "8 MP"),
        ("hysteresis", "20 small"),
    ):
        set_up = partial(commands.set_up_segment, model, directory)
        task = f"segment, {model}"
        cases.append(Case("command", task, directory, FRANGI_SCRIPT, set_up))
    for task in ("measure", "evaluate", "scribble"):
        for directory in ("20 small", "8 MP"):
            set_up = partial(commands.set_up_mask_command, task, directory)
            cases.append(Case("command", task, directory, "", set_up))

    train_all = partial(commands.set_up_train, "training", "scribbles")
    train_one = partial(commands.set_up_train, "one", "one scribble")
    notebook = commands.set_up_notebook
    cases += [
        Case("command", "import torch", "", "", commands.set_up_torch_import),
        Case("command", "train, quick", "18 small", "", train_all),
        Case("command", "train, quick", "1 small", "", train_one),
        Case("notebook", "notebook, fundus", "20 small", FRANGI, notebook),
    ]
    for size in ("8 MP", "80 MP"):
        set_up = partial(commands.set_up_segment, "fundus", size, has_baseline=False)
        cases.append(Case("growth", "segment, fundus", size, "", set_up))
    return cases
