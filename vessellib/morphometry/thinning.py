"""Thinning by Guo and Hall (1989), in time proportional to the area of the mask.

`skimage.morphology.thin` gives the same result, but scans the whole image once for
each layer of pixels that it removes.
"""

from functools import cache

import numpy as np

# (row, column) offsets, anticlockwise from the right-hand neighbour.
NEIGHBOUR_OFFSETS = np.array(
    [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
)
NEIGHBOUR_BITS = 2 ** np.arange(8, dtype=np.uint8)
INTERIOR_CODE = 255  # all eight neighbours are foreground


def find_skeleton_points(mask: np.ndarray) -> np.ndarray:
    """Thin a mask to a skeleton that is one pixel wide.

    Parameters
    ----------
    mask : (H, W) ndarray of bool
        Its border pixels must be background.

    Returns
    -------
    (N, 2) ndarray of int
        The (row, column) of each skeleton pixel, in row-major order.
    """
    image_width = mask.shape[1]
    offsets = NEIGHBOUR_OFFSETS @ [image_width, 1]
    foreground = mask.flatten()
    pixels = np.flatnonzero(foreground)
    # Bit i of a pixel's code is its neighbour at `offsets[i]`. The background has 0.
    codes = np.zeros(mask.size, np.uint8)
    codes[pixels] = _encode_neighbours(foreground, pixels, offsets)

    # Only boundary pixels can be deleted, so only they are examined.
    boundary = pixels[codes[pixels] != INTERIOR_CODE]
    has_changed = True
    while has_changed:
        has_changed = False
        for is_deletable in _build_deletion_tables():
            is_deleted = is_deletable.take(codes.take(boundary))
            deleted = boundary[is_deleted]
            foreground[deleted] = False
            exposed = _clear_neighbour_bits(codes, deleted, offsets)
            boundary = np.concatenate([boundary[~is_deleted], exposed])
            has_changed |= len(deleted) > 0
    skeleton = pixels[foreground[pixels]]
    return np.column_stack(np.divmod(skeleton, image_width))


def _encode_neighbours(
    foreground: np.ndarray, pixels: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Return one byte per pixel, whose bit i is the neighbour at `offsets[i]`."""
    codes = np.zeros(len(pixels), np.uint8)
    for bit, offset in zip(NEIGHBOUR_BITS, offsets, strict=True):
        codes |= foreground.take(pixels + offset) * bit
    return codes


def _clear_neighbour_bits(
    codes: np.ndarray, deleted: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Update `codes` around the `deleted` pixels. Return those that were interior."""
    exposed = []
    for bit, offset in zip(NEIGHBOUR_BITS, offsets, strict=True):
        neighbours = deleted - offset
        previous_codes = codes.take(neighbours)
        codes[neighbours] = previous_codes & ~bit
        exposed.append(neighbours[previous_codes == INTERIOR_CODE])
    return np.concatenate(exposed)


@cache
def _build_deletion_tables() -> np.ndarray:
    """Return whether a pixel is deletable, indexed by (sub-iteration, neighbours)."""
    codes = np.arange(256)[:, None]
    bits = ((codes >> np.arange(8)) & 1).astype(bool)
    sides = bits[:, ::2]
    corners = bits[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)

    # Deleting the pixel must preserve connectivity, and must not shorten a line.
    component_count = (~sides & (corners | next_sides)).sum(axis=1)
    pair_count = np.minimum(
        (sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1)
    )
    is_redundant = (component_count == 1) & (pair_count >= 2) & (pair_count <= 3)

    # The two sub-iterations delete from opposite sides.
    tables = []
    for rotation in (0, 4):
        neighbour = np.roll(bits.T, rotation, axis=0)
        is_protected = (neighbour[1] | neighbour[2] | ~neighbour[7]) & neighbour[0]
        tables.append(is_redundant & ~is_protected)
    return np.array(tables)
