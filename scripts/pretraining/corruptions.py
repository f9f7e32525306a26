"""Augmentation of real grey images, whose brightness runs from 0 to 1."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from vessellib.datasets.synthetic.cameras import apply_blur_and_noise
from vessellib.datasets.synthetic.distractors import render_lesions
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.image.filters import gaussian_blur

Corruption = Callable[[np.ndarray, np.random.Generator], np.ndarray]

# All set by hand.
ABSORPTION_RANGE = (0.005, 0.05)
GAMMA_RANGE = (0.6, 1.5)
NOISE_RANGE = (0.002, 0.03)
MAX_BLUR_PX = 1
LESION_PROBABILITY = 0.4
LESION_STRENGTH = 0.4
LESION_REFERENCE_SIDE_PX = 540
SHADOW_PROBABILITY = 0.3
SHADOW_ABSORPTION_RANGE = (1, 3.5)
SHADOW_SCALE = 0.2  # of the image's side
SHADOW_STEEPNESS = 3
SENSOR_NOISE_RANGE = (0.001, 0.005)
MAX_GREY_LEVEL = 255
DETECTOR_BLUR_RANGE = (0.002, 0.007)  # sigma, as a fraction of the image's side
CONTRAST_RANGE = (0.5, 1)


def corrupt_image(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply a random gamma, uneven illumination, blur, noise and sometimes lesions."""
    height, width = grey.shape
    sampler = SceneSampler(rng, max(height, width))
    amplitude = sampler.sample_value(*ABSORPTION_RANGE)
    absorption = amplitude * sampler.sample_fractal_noise(exponent=1)
    if sampler.sample_boolean(LESION_PROBABILITY):
        lesions = render_lesions(sampler, sampler.size / LESION_REFERENCE_SIDE_PX)
        absorption += LESION_STRENGTH * lesions
    gamma = sampler.sample_value(*GAMMA_RANGE)
    intensity = grey**gamma * np.exp(-absorption[:height, :width])
    return apply_blur_and_noise(sampler, intensity, *NOISE_RANGE, MAX_BLUR_PX).clip(0)


def corrupt_photograph(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Call `corrupt_image`, and sometimes add the shadow of a small pupil.

    Few grey levels remain in the shadow, so the result is quantised to 8 bits.
    """
    grey = corrupt_image(grey, rng)
    height, width = grey.shape
    sampler = SceneSampler(rng, max(height, width))
    if not sampler.sample_boolean(SHADOW_PROBABILITY):
        return grey
    texture = sampler.sample_texture(SHADOW_SCALE * sampler.size)[:height, :width]
    shadow = expit(SHADOW_STEEPNESS * texture)
    absorption = sampler.sample_value(*SHADOW_ABSORPTION_RANGE) * shadow
    noise_std = sampler.sample_value(*SENSOR_NOISE_RANGE)
    noise = noise_std * rng.standard_normal(grey.shape, np.float32)
    intensity = (grey * np.exp(-absorption) + noise).clip(0)
    return np.rint(MAX_GREY_LEVEL * intensity) / MAX_GREY_LEVEL


def corrupt_angiogram(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add an image intensifier's blur and low contrast, then call `corrupt_image`.

    The labels stay sharp, so the network learns not to count blur as width.
    """
    sampler = SceneSampler(rng, max(grey.shape))
    sigma = sampler.sample_value(*DETECTOR_BLUR_RANGE) * sampler.size
    blurred = gaussian_blur(grey, sigma)
    contrast = sampler.sample_value(*CONTRAST_RANGE)
    return corrupt_image(contrast * blurred + (1 - contrast) * blurred.mean(), rng)
