"""The random numbers and random textures of a synthetic scene."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from vessellib.image.filters import gaussian_blur

TEXTURE_BLUR_SIGMA = 0.8
BLURRED_NOISE_STD = 0.36  # of white noise, after that blur
FRACTAL_SCALES = (2, 4, 8, 16, 32)


@dataclass(frozen=True)
class SceneSampler:
    """A source of random parameters and textures for one square image.

    Attributes
    ----------
    rng : Generator
    size : int
        Side of the image, in pixels.
    variety : float
        The central fraction of each range that is sampled. Near 0, every image has a
        typical appearance.
    """

    rng: np.random.Generator
    size: int
    variety: float = 1.0

    def sample_value(self, low: float, high: float) -> float:
        """Sample from a range: log-uniformly if `low` is positive, else uniformly."""
        position = 0.5 + self.variety * self.rng.uniform(-0.5, 0.5)
        if low > 0:
            return low * (high / low) ** position
        return low + (high - low) * position

    def sample_boolean(self, probability: float) -> bool:
        """Return True with `probability`. A low `variety` gives the likelier value."""
        return self.sample_value(0, 1) < probability

    def sample_point(self, margin: float = 0) -> np.ndarray:
        """Return an (x, y) point at least `margin` times `size` from the borders."""
        return self.size * self.rng.uniform(margin, 1 - margin, 2)

    def sample_angle(self) -> float:
        """Return a uniformly distributed direction, in radians."""
        return self.rng.uniform(0, 2 * np.pi)

    def sample_texture(self, scale: float) -> np.ndarray:
        """Return (size, size) noise of standard deviation near 1, smooth at `scale`."""
        cell_count = max(3, round(self.size / max(1, scale)))
        noise = self.rng.standard_normal((cell_count, cell_count), np.float32)
        noise = gaussian_blur(noise, TEXTURE_BLUR_SIGMA) / BLURRED_NOISE_STD
        return cv2.resize(noise, (self.size, self.size), interpolation=cv2.INTER_CUBIC)

    def sample_fractal_noise(self, exponent: float) -> np.ndarray:
        """Return a sum of textures whose amplitudes grow as scale**`exponent`."""
        octaves = [
            self.sample_texture(scale) * (scale / 8) ** exponent
            for scale in FRACTAL_SCALES
        ]
        return np.sum(octaves, axis=0) / 2

    def sample_smooth_noise(self, length: int, scale: float) -> np.ndarray:
        """Return (length,) noise of standard deviation near 1, smooth at `scale`."""
        knots = self.rng.normal(size=int(length / scale) + 3)
        positions = np.arange(length) / scale + self.rng.random()
        noise = np.interp(positions, np.arange(len(knots)), knots)
        sigma = min(scale / 3, 8)
        gain = 1.4  # restores the amplitude that interpolation and blur remove
        return gain * gaussian_filter1d(noise, sigma, mode="nearest", truncate=2)
