"""The minimum-cost path between two clicks, on a cost map computed from the image."""

from itertools import pairwise

import cv2
import numpy as np
from skimage.draw import line as draw_line
from skimage.graph import MCP_Geometric

from vessellib.errors import InputError
from vessellib.image.filters import vesselness
from vessellib.image.preprocessing import PreprocessedImage, Preprocessing

Point = tuple[int, int]  # row, column

# Set by hand.
MAX_GRID_PX = 1024  # a larger image is searched on a coarser grid
RIDGE_SIGMAS = (1.2, 2, 3.5)
HALF_COST_VESSELNESS = 0.15  # the vesselness at which a pixel costs 1/2
NEIGHBOURHOOD_PX = 17  # the window in which the two ends of a path are compared


def compute_path_cost(
    image: np.ndarray, preprocessing: Preprocessing | None = None
) -> np.ndarray:
    """Compute the cost of crossing each pixel: near 0 on a ridge, and 1 elsewhere.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    preprocessing : Preprocessing, optional
        The default assumes dark vessels.

    Returns
    -------
    (H, W) ndarray of float32
        Shrunk so that neither side exceeds `MAX_GRID_PX`.
    """

    def compute_ridges(view: PreprocessedImage) -> np.ndarray:
        responses = [vesselness(view.contrast, sigma) for sigma in RIDGE_SIGMAS]
        return np.max(responses, axis=0).clip(0) * view.fov

    preprocessing = preprocessing or Preprocessing()
    ridges, _ = preprocessing.apply(compute_ridges, image, longest=MAX_GRID_PX)
    return 1 / (1 + (ridges / HALF_COST_VESSELNESS) ** 2)


class PathFinder:
    """Dijkstra's algorithm on one cost map.

    Each cell is joined to its eight neighbours. A step costs its length times the
    mean cost of its two cells.

    Parameters
    ----------
    cost : (h, w) ndarray
        The positive cost of each cell.
    shape : tuple of int, optional
        The image's shape, if `cost` is a shrunken map of it.
    """

    def __init__(self, cost: np.ndarray, shape: tuple[int, ...] | None = None) -> None:
        self.grid_shape = cost.shape
        self.shape = (shape or cost.shape)[:2]
        self.cell_size = np.divide(self.shape, self.grid_shape)
        self.graph = MCP_Geometric(cost)
        window = np.ones((NEIGHBOURHOOD_PX, NEIGHBOURHOOD_PX))
        self.local_minimum = cv2.erode(cost, window)

    def find_path(self, start: Point, end: Point) -> np.ndarray:
        """Find the minimum-cost path between two pixels of the image.

        Parameters
        ----------
        start, end : (row, column)

        Returns
        -------
        (N, 2) ndarray of int
            The rows and columns of an 8-connected path, with both ends.
        """
        cells = self._connect_cells(self.locate_cell(start), self.locate_cell(end))
        if self.grid_shape == self.shape:
            return cells
        centres = ((cells[1:-1] + 0.5) * self.cell_size).astype(int)
        segments = [
            np.column_stack(draw_line(*first, *second))[1:]
            for first, second in pairwise([start, *centres, end])
        ]
        return np.vstack([start, *segments])

    def locate_cell(self, point: Point) -> Point:
        """Return the cell that holds a pixel, or raise `InputError` if none does."""
        row, column = point
        height, width = self.shape
        if not (0 <= row < height and 0 <= column < width):
            raise InputError(f"x = {column}, y = {row} lies outside the image")
        cell = (np.add(point, 0.5) / self.cell_size).astype(int)
        return int(cell[0]), int(cell[1])

    def _connect_cells(self, source: Point, target: Point) -> np.ndarray:
        """Return the (N, 2) cells of the minimum-cost path."""
        # A search visits every cell that costs less to reach than its target. That
        # is fewer cells when it starts from the fainter end.
        if self.local_minimum[target] > self.local_minimum[source]:
            return self._connect_cells(target, source)[::-1]
        self.graph.find_costs([source], [target])
        return np.array(self.graph.traceback(target))
