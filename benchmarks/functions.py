"""Benchmarks of Python functions. Each `set_up_` function returns the calls to time.

Imports are local, so that a case's peak memory includes only the libraries it needs.
"""

from functools import partial
from timeit import timeit

import numpy as np

import vessellib as vl
from benchmarks import references
from benchmarks.inputs import read_input_image, read_labelled_image
from benchmarks.timing import Calls

BILATERAL_WINDOW = 9
# Two (row, column) points of the 8 MP image.
PREVIEW_START = (877, 987)
PREVIEW_END = (606, 1783)


def set_up_segment(model_name: str, size: str) -> Calls:
    """Compare `Model.segment` with the Frangi filter."""
    image = read_input_image(size)
    model = vl.load_model(model_name)
    return partial(model.segment, image), partial(references.frangi_filter, image)


def set_up_measure(size: str) -> Calls:
    """Compare `vl.measure` with a skeleton and a distance transform alone."""
    from scipy.ndimage import distance_transform_edt
    from skimage.morphology import skeletonize

    mask = vl.load_model("fundus").segment(read_input_image(size)).mask

    def measure_radii() -> np.ndarray:
        return distance_transform_edt(mask)[skeletonize(mask, method="lee")]

    return partial(vl.measure, mask), measure_radii


def set_up_bilateral_filter(batch_size: int, side: int) -> Calls:
    """Compare the bilateral filter's forward and backward pass with `unfold`."""
    import torch

    images = torch.randn(batch_size, 1, side, side, requires_grad=True)

    def run_library() -> None:
        vl.bilateral_filter(images, BILATERAL_WINDOW).square().sum().backward()

    def run_reference() -> None:
        filtered = references.bilateral_filter_by_unfold(images, BILATERAL_WINDOW)
        filtered.square().sum().backward()

    return run_library, run_reference


def set_up_edge_refinement(size: str) -> Calls:
    """Compare edge refinement at the native resolution with the Frangi filter."""
    from vessellib.edge_aware.refinement import find_reliable_regions, refine_edges
    from vessellib.image.filters import resize_image

    image = read_input_image(size)
    model = vl.load_model("fundus")
    reliable = find_reliable_regions(model.segment(image).probability, alpha1=0.5)
    normalised = resize_image(model.preprocessing(image).contrast, image.shape)
    refine = partial(refine_edges, normalised, reliable)
    return refine, partial(references.frangi_filter, image)


def set_up_typical_path() -> Calls:
    """Compare one search of median difficulty, on an existing graph."""
    from skimage.graph import route_through_array

    from vessellib.scribbles.paths import PathFinder

    cost, pairs = _simulate_point_pairs(0)
    route = partial(route_through_array, cost)
    pairs.sort(key=lambda pair: timeit(partial(route, *pair), number=2))
    start, end = pairs[len(pairs) // 2]
    return partial(PathFinder(cost).find_path, start, end), partial(route, start, end)


def set_up_all_paths(image_count: int) -> Calls:
    """Compare the searches of simulated scribbles, with building each image's graph."""
    from skimage.graph import route_through_array

    from vessellib.scribbles.paths import PathFinder

    scribbles = [_simulate_point_pairs(index) for index in range(image_count)]

    def run_library() -> None:
        for cost, pairs in scribbles:
            finder = PathFinder(cost)
            for start, end in pairs:
                finder.find_path(start, end)

    def run_reference() -> None:
        for cost, pairs in scribbles:
            for start, end in pairs:
                route_through_array(cost, start, end)

    return run_library, run_reference


def set_up_path_preview() -> Calls:
    """Compare the annotator's path to the pointer with a search at full resolution."""
    from skimage.graph import route_through_array

    from vessellib.image.filters import resize_image
    from vessellib.scribbles.paths import compute_path_cost

    annotator = vl.Annotator("8 MP", "clicked")
    image = read_input_image("8 MP")
    cost = resize_image(compute_path_cost(image), image.shape)
    annotator.session.trainer.worker.wait_until_idle()
    annotator.act("click", y=PREVIEW_START[0], x=PREVIEW_START[1])
    preview = partial(annotator.act, "hover", y=PREVIEW_END[0], x=PREVIEW_END[1])
    return preview, partial(route_through_array, cost, PREVIEW_START, PREVIEW_END)


def set_up_feature_selection() -> Calls:
    """Compare the search over all subsets of the vessel maps with scikit-learn."""
    import sklearn.discriminant_analysis
    import sklearn.metrics  # noqa: F401  # so that the baseline's time excludes both

    from vessellib.hysteresis.fisher import ClassFeatures, search_all_subsets
    from vessellib.hysteresis.maps import compute_vessel_maps
    from vessellib.image.filters import resize_image
    from vessellib.image.preprocessing import Preprocessing

    image, mask = read_labelled_image(0)
    preprocessed = Preprocessing()(image)
    fov = preprocessed.fov
    features = compute_vessel_maps(preprocessed)[fov]
    is_vessel = resize_image(mask, fov.shape)[fov] > 0.5

    def run_library() -> dict:
        classes = ClassFeatures(features[is_vessel], features[~is_vessel])
        return search_all_subsets(classes)

    return run_library, partial(references.score_all_subsets, features, is_vessel)


def _simulate_point_pairs(index: int) -> tuple[np.ndarray, list]:
    """Return a small image's path cost, and the end points of 12 simulated lines."""
    from vessellib.scribbles.paths import compute_path_cost
    from vessellib.scribbles.simulate import simulate_annotation

    image, mask = read_labelled_image(index)
    annotation = simulate_annotation(image, mask)
    pairs = [line[[0, -1]].tolist() for line in annotation.lines]
    return compute_path_cost(image), pairs
