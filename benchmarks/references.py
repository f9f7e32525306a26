"""Straightforward implementations with other libraries, as baselines for the timings.

As a script, ``python references.py IMAGES MASKS`` segments a directory of images.
"""

import sys
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from skimage.filters import frangi

if TYPE_CHECKING:
    from torch import Tensor

VESSEL_FRACTION = 0.09  # set by hand; the timings do not depend on it


def bilateral_filter_by_unfold(images: Tensor, window: int) -> Tensor:
    """Apply equations 3 and 4 of Guo et al. to all windows of (B, 1, H, W) at once."""
    import torch
    from torch.nn.functional import unfold

    sigma = 0.15 * window + 0.35
    radius = window // 2
    neighbours = unfold(images, window, padding=radius)
    is_inside = unfold(torch.ones_like(images[:1]), window, padding=radius)
    offsets = torch.arange(window, dtype=images.dtype) - radius
    spatial_term = (offsets[:, None] ** 2 + offsets**2).reshape(-1, 1)
    range_term = (neighbours - images.flatten(2)) ** 2
    weights = is_inside * torch.exp(-(spatial_term + range_term) / (2 * sigma**2))
    filtered = (weights * neighbours).sum(dim=1) / weights.sum(dim=1)
    return filtered.view(images.shape)


def frangi_filter(image: np.ndarray) -> np.ndarray:
    """Apply scikit-image's Frangi filter at three scales, to green in float32."""
    return frangi(image[..., 1].astype(np.float32) / 255, sigmas=(1, 2, 3))


def score_all_subsets(features: np.ndarray, is_vessel: np.ndarray) -> list[float]:
    """Return scikit-learn's partial ROC area of an LDA on each subset of features."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.metrics import roc_auc_score

    feature_count = features.shape[1]
    areas = []
    for size in range(1, feature_count + 1):
        for subset in combinations(range(feature_count), size):
            selected = features[:, subset]
            discriminant = LinearDiscriminantAnalysis("lsqr").fit(selected, is_vessel)
            scores = discriminant.decision_function(selected)
            areas.append(roc_auc_score(is_vessel, scores, max_fpr=0.3))
    return areas


def segment_directory(image_directory: Path, output_directory: Path) -> None:
    """Write a mask of the largest Frangi responses for each image."""
    output_directory.mkdir(exist_ok=True)
    for path in image_directory.iterdir():
        response = frangi_filter(np.asarray(Image.open(path)))
        mask = response > np.quantile(response, 1 - VESSEL_FRACTION)
        Image.fromarray(mask).save(output_directory / f"{path.stem}.png")


if __name__ == "__main__":
    segment_directory(Path(sys.argv[1]), Path(sys.argv[2]))
