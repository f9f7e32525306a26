"""Splitting a skeleton into paths between its branch points and end points."""

from itertools import chain

import numpy as np

STEPS = np.array([1, 0, -1])  # from a pixel to its neighbours, along one axis


def trace_paths(points: np.ndarray, image_width: int) -> list[list[int]]:
    """Trace the paths between the nodes of a skeleton, and then its isolated loops.

    Parameters
    ----------
    points : (N, 2) ndarray of int
        The skeleton's rows and columns, in row-major order. None is on the border.
    image_width : int

    Returns
    -------
    list of list of int
        Indices of `points`. A loop ends with its first point.
    """
    edges = _list_edges(points, image_width)
    sources, targets = edges.T
    is_node = np.bincount(sources, minlength=len(points)) != 2
    is_path_end = is_node.tolist()  # a list is faster to index
    # Inside a path, the next point is the sum of both neighbours minus the previous.
    neighbour_sums = np.bincount(sources, targets).astype(int).tolist()

    def follow_edge(start: int, point: int) -> list[int]:
        path = [start, point]
        while not is_path_end[point] and point != start:
            point = neighbour_sums[point] - path[-2]
            path.append(point)
        return path

    paths = []
    traced_edges = set()
    for start, point in edges[is_node[sources]].tolist():
        if (start, point) not in traced_edges:
            path = follow_edge(start, point)
            traced_edges.add((path[-1], path[-2]))  # the same path, from its other end
            paths.append(path)

    is_untraced = ~is_node
    is_untraced[list(chain.from_iterable(paths))] = False
    for start, point in edges[is_untraced[sources]].tolist():
        if is_untraced[start]:
            loop = follow_edge(start, point)
            is_untraced[loop] = False
            paths.append(loop)
    return paths


def _list_edges(points: np.ndarray, image_width: int) -> np.ndarray:
    """Return the (E, 2) indices of adjacent `points`, once in each direction.

    Diagonal neighbours are adjacent only if no third pixel joins them at a corner.
    """
    pixels = points @ [image_width, 1]
    is_skeleton = np.zeros(pixels.max(initial=0) + image_width + 2, bool)
    is_skeleton[pixels] = True

    # The axes are (neighbour's row, neighbour's column, point).
    offsets = np.add.outer(image_width * STEPS, STEPS)
    has_edge = is_skeleton[np.add.outer(offsets, pixels)]
    has_edge[1, 1] = False
    has_edge[::2, ::2] &= ~has_edge[::2, 1:2] & ~has_edge[1:2, ::2]

    sources, directions = np.nonzero(has_edge.reshape(offsets.size, -1).T)
    targets = np.searchsorted(pixels, pixels[sources] + offsets.take(directions))
    return np.column_stack([sources, targets])
