"""The block mask of Puzzle Mix (Kim et al. 2020), with two levels, by a minimum cut."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

# The published weights of the energy's terms: beta, gamma and eta.
SMOOTHNESS_WEIGHT = 1.2
SEAM_WEIGHT = 0.5
PRIOR_WEIGHT = 0.2

CAPACITY_SCALE = 1e7  # SciPy's maximum flow takes int32 capacities


def optimise_block_mask(
    saliency: np.ndarray, images: np.ndarray, fraction: float
) -> np.ndarray:
    """Choose the source of each block in a mixture of two images.

    The energy of a block is the saliency that it hides, plus the negative logarithm
    of its prior. That of two adjacent blocks penalises a change of source, and the
    intensity step at their seam.

    Parameters
    ----------
    saliency : (2, B, N, N) ndarray
        Saliency of the first and of the second image of B pairs. Each map sums to 1.
    images : (2, B, H, W) ndarray
        Intensities from 0 to 1. H equals W, and is a multiple of N.
    fraction : float
        Prior probability that a block comes from the first image.

    Returns
    -------
    (B, N, N) ndarray of bool
        The mask of least energy: True for the first image, False for the second.
    """
    grid_size = saliency.shape[-1]
    prior = -PRIOR_WEIGHT / grid_size**2 * np.log([1 - fraction, fraction])
    # The energy of the label 1, minus that of the label 0.
    unary = (saliency[1] + prior[1] - saliency[0] - prior[0]).ravel()
    nodes = np.arange(unary.size).reshape(saliency.shape[1:])

    edges = []
    for grid, pixels in ((nodes, images), (nodes.mT, images.mT)):
        upper = grid[:, :-1].ravel()
        lower = grid[:, 1:].ravel()
        energy = compute_pair_energies(pixels, grid_size)
        # Split each 2 x 2 table into two unary terms and the capacity of one edge.
        unary[upper] += energy[1, 0] - energy[0, 0]
        unary[lower] += energy[1, 1] - energy[1, 0]
        capacities = energy[0, 1] + energy[1, 0] - energy[0, 0] - energy[1, 1]
        edges.append((upper, lower, capacities))
    return find_minimum_cut(unary, edges).reshape(nodes.shape)


def compute_pair_energies(images: np.ndarray, grid_size: int) -> np.ndarray:
    """Return the energies of vertical pairs, as [upper label, lower label, pair]."""
    sources = images[::-1]  # indexed by label, so that 1 is the first image
    side = sources.shape[-1] // grid_size
    above = sources[:, :, side - 1 : -1 : side]
    below = sources[:, :, side::side]
    steps = np.abs(above[:, None] - below).reshape(2, 2, -1, side).mean(axis=3)
    label_change = 1 - np.eye(2)[..., None]
    weight = SMOOTHNESS_WEIGHT / (16 * grid_size)  # the published normalisation
    return weight * (label_change + SEAM_WEIGHT * steps)


def find_minimum_cut(
    unary: np.ndarray, edges: list[tuple[np.ndarray, np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Find the binary labels of least energy.

    Parameters
    ----------
    unary : (K,) ndarray
        The energy that each node adds if its label is 1.
    edges : list of (tails, heads, capacities)
        An edge adds its capacity if its tail has the label 0 and its head the label 1.

    Returns
    -------
    (K,) ndarray of bool
    """
    nodes = np.arange(len(unary))
    source = len(nodes)
    sink = source + 1
    terminal_edges = (
        np.where(unary > 0, source, nodes),
        np.where(unary > 0, nodes, sink),
        np.abs(unary),
    )
    columns = zip(terminal_edges, *edges, strict=True)
    tails, heads, capacities = (np.concatenate(column) for column in columns)
    capacities = np.rint(CAPACITY_SCALE * capacities).astype(np.int32)
    graph = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))

    residual_graph = (graph - maximum_flow(graph, source, sink).flow) > 0
    source_side = breadth_first_order(residual_graph, source, return_predecessors=False)
    return ~np.isin(nodes, source_side)
