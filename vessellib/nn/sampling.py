"""Random training patches, augmented by rotation, flipping and scaling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, cycle

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from vessellib.nn.batches import Batch, Example
from vessellib.nn.settings import TrainingSettings
from vessellib.sequences import MAX_CACHED_IMAGES


@dataclass(frozen=True)
class LoadedExample:
    """An `Example` whose channels are one (C, H, W) tensor on the training device."""

    pixels: Tensor
    names: tuple[str, ...]
    anchors: np.ndarray


def extract_patches(
    images: Sequence[Tensor],
    centres: np.ndarray,
    size: int,
    angles: np.ndarray,
    scales: np.ndarray,
    flips: np.ndarray,
) -> Tensor:
    """Cut one rotated, scaled and perhaps flipped square from each image.

    All channels move together, and pixels outside an image are 0, so unlabelled.

    Parameters
    ----------
    images : sequence of B (C, H, W) Tensor
    centres : (B, 2) ndarray
        Row and column of each patch's centre.
    size : int
        Side of a patch, in pixels.
    angles, scales : (B,) ndarray
        Rotation in radians, and image pixels per patch pixel.
    flips : (B,) ndarray of bool

    Returns
    -------
    (B, C, size, size) Tensor
    """
    # The (x, y) step in the image for one pixel across a patch, and one pixel down.
    across = scales[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    down = scales[:, None] * np.column_stack([-np.sin(angles), np.cos(angles)])
    across = np.where(flips[:, None], -across, across)

    # grid_sample's coordinates run from -1 to 1 over each image.
    half_sizes = (np.array([image.shape[:0:-1] for image in images]) - 1) / 2
    origins = centres[:, ::-1] / half_sizes - 1
    frames = np.stack([origins, across / half_sizes, down / half_sizes])
    grids = _build_grids(frames, size, images[0].device)

    # On whole pixels, nearest-neighbour sampling gives the same result faster.
    is_on_grid = np.isclose(np.cos(4 * angles), 1, rtol=0, atol=1e-10) & (scales == 1)
    modes = np.where(is_on_grid, "nearest", "bilinear")
    patches = [
        grid_sample(image[None], grid[None], mode, align_corners=True)
        for image, grid, mode in zip(images, grids, modes, strict=True)
    ]
    return torch.cat(patches)


def _build_grids(frames: np.ndarray, size: int, device: torch.device) -> Tensor:
    """Return (B, size, size, 2) grids from (3, B, 2) origins, x steps and y steps."""
    host_frames = torch.from_numpy(frames).float()
    origins, across, down = host_frames.to(device, non_blocking=True)
    offsets = torch.arange(size, device=device)[:, None] - size // 2
    row_starts = origins[:, None] + offsets * down[:, None]
    column_offsets = offsets * across[:, None]
    # Tiling is faster than broadcasting over a last axis of length 2.
    grids = row_starts.tile(1, 1, size) + column_offsets.flatten(1)[:, None]
    return grids.view(-1, size, size, 2)


def sample_batch(
    examples: Sequence[LoadedExample],
    settings: TrainingSettings,
    rng: np.random.Generator,
) -> Batch:
    """Draw one batch of patches near the examples' anchors, or of whole images.

    Half are rotated by right angles only, so that the network also sees pixels that
    were not interpolated. The others are rotated freely, and scaled.
    """
    size = settings.patch_size
    batch_size = settings.batch_size
    candidates = [example for example in examples if len(example.anchors)]
    chosen = [candidates[index] for index in rng.choice(len(candidates), batch_size)]

    anchor_indices = rng.integers([len(example.anchors) for example in chosen])
    anchors = [x.anchors[i] for x, i in zip(chosen, anchor_indices, strict=True)]
    centres = anchors + rng.integers(-size // 4, size // 4 + 1, (batch_size, 2))
    shapes = np.array([example.pixels.shape[1:] for example in chosen])
    margins = np.minimum(size, shapes) // 4  # keeps most of a patch on its image
    centres = centres.clip(margins, shapes - margins)
    if settings.whole_images:
        centres = shapes // 2

    free_angles = 2 * np.pi * rng.random(batch_size)
    free_scales = settings.zoom ** rng.uniform(-1, 1, batch_size)
    is_free = rng.random(batch_size) < 0.5
    right_angles = np.pi / 2 * rng.integers(4, size=batch_size)
    angles = np.where(is_free, free_angles, right_angles)
    scales = np.where(is_free, free_scales, 1)
    flips = rng.random(batch_size) < 0.5

    images = [example.pixels for example in chosen]
    pixels = extract_patches(images, centres, size, angles, scales, flips)
    return Batch(pixels, chosen[0].names)


def generate_batches(
    examples: Sequence[Example],
    settings: TrainingSettings,
    rng: np.random.Generator,
    device: torch.device,
) -> Iterator[Batch]:
    """Yield batches without end.

    Of more than `MAX_CACHED_IMAGES` examples, only a pool is in memory. Its members
    are replaced in turn, at a rate that loads each example once in a training.
    """

    def load_example(index: int) -> LoadedExample:
        example = examples[index]
        names = tuple(example.channels)
        return LoadedExample(example.to_tensor(device), names, example.anchors)

    example_count = len(examples)
    if example_count <= MAX_CACHED_IMAGES:
        pool = [load_example(index) for index in range(example_count)]
        while True:
            yield sample_batch(pool, settings, rng)

    order = cycle(np.random.default_rng(0).permutation(example_count).tolist())
    pool = [load_example(next(order)) for _ in range(MAX_CACHED_IMAGES // 2)]
    interval = max(1, settings.count_steps(example_count) // example_count)
    for step in count():
        if step % interval == 0:
            pool[step // interval % len(pool)] = load_example(next(order))
        yield sample_batch(pool, settings, rng)
