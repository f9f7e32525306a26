"""From a scene to an image: illumination, blur, noise, an aperture and compression."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from vessellib.datasets.synthetic.distractors import render_choroid
from vessellib.datasets.synthetic.geometry import compute_distances
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.datasets.synthetic.scenes import render_chest, render_retina
from vessellib.image.filters import gaussian_blur
from vessellib.samples import Sample

# The brightness and the relative absorption of red, green and blue.
FUNDUS_CHANNELS = ((0.7, 0.4), (0.4, 1), (0.2, 0.6))


class Exposure(NamedTuple):
    """A floating-point `image`, each pixel's `coverage` by vessels, and the `fov`."""

    image: np.ndarray
    coverage: np.ndarray
    fov: np.ndarray


def simulate_fundus_photograph(sampler: SceneSampler) -> Exposure:
    """Simulate a colour photograph of a retina through a circular aperture."""
    absorption, coverage = render_retina(sampler)
    has_visible_aperture = sampler.sample_boolean(0.6)
    aperture_radius = sampler.size * (0.48 if has_visible_aperture else 0.75)
    centre = np.full(2, sampler.size / 2)
    eccentricity = compute_distances(sampler.size, centre) / aperture_radius
    vignetting = 1 - sampler.sample_value(0, 0.45) * eccentricity**2
    illumination = vignetting * np.exp(0.1 * sampler.sample_texture(60))
    channels = []
    for brightness, absorptivity in FUNDUS_CHANNELS:
        channel = brightness * illumination * np.exp(-absorptivity * absorption)
        channels.append(
            apply_blur_and_noise(sampler, channel, min_noise=0.004, max_noise=0.025)
        )
    fov = eccentricity < 1
    return Exposure(np.dstack(channels) * fov[..., None], coverage, fov)


def simulate_xray_angiogram(sampler: SceneSampler, has_catheter: bool) -> Exposure:
    """Simulate a coronary angiogram, which may have collimator shadows at its edges."""
    absorption, coverage = render_chest(sampler, has_catheter)
    has_collimator = sampler.sample_boolean(0.45)
    if has_collimator:
        for quarter_turns in range(4):
            edge_distance = np.arange(sampler.size) - sampler.sample_value(0, 8)
            strength = sampler.sample_value(0, 0.35)
            edge_width = sampler.sample_value(1, 5)
            rotated_view = np.rot90(absorption, quarter_turns)
            rotated_view += strength * (1 - np.tanh(edge_distance / edge_width))
    median_brightness = 0.4
    image = median_brightness * np.exp(np.median(absorption) - absorption)
    image = apply_blur_and_noise(sampler, image, min_noise=0.005, max_noise=0.035)
    return Exposure(image, coverage, np.ones(coverage.shape, bool))


def simulate_flow_angiogram(sampler: SceneSampler) -> Exposure:
    """Simulate OCT or fluorescence angiography: bright vessels among capillaries."""
    absorption, coverage = render_retina(sampler)
    local_contrast = (absorption - gaussian_blur(absorption, 12)).clip(0, 0.2)
    vessels = gaussian_blur(coverage, 0.6) * (0.5 + 3 * local_contrast)

    # The zero crossings of a texture form a mesh.
    mesh_scale = sampler.sample_value(1.2, 4)
    mesh = np.exp(-((sampler.sample_texture(mesh_scale) / 0.4) ** 2))
    mean_perfusion = sampler.sample_value(0.05, 0.5)
    perfusion = mean_perfusion * (0.8 + 0.3 * sampler.sample_texture(30)).clip(0)
    capillaries = perfusion * (0.3 + mesh)

    speckle = np.exp(sampler.sample_value(0.05, 0.35) * sampler.sample_texture(1))
    choroid = -0.05 * render_choroid(sampler, vessel_radius=3)
    black_level = 0.05
    image = (black_level + np.maximum(vessels, capillaries) + choroid) * speckle
    image = apply_blur_and_noise(sampler, image, min_noise=0.01, max_noise=0.1)
    return Exposure(image, coverage, np.ones(coverage.shape, bool))


def apply_blur_and_noise(
    sampler: SceneSampler,
    image: np.ndarray,
    min_noise: float,
    max_noise: float,
    max_blur_sigma: float = 1.8,
) -> np.ndarray:
    """Simulate a lens, a sensor, and in some images the camera's sharpening.

    Parameters
    ----------
    sampler : SceneSampler
    image : (H, W) ndarray
    min_noise, max_noise : float
        The range of the noise's standard deviation, relative to the image's mean.
    max_blur_sigma : float
        The largest Gaussian blur of the lens, in pixels.

    Returns
    -------
    (H, W) ndarray of float32
    """
    blur_sigma = sampler.sample_value(0.4, max_blur_sigma)
    image = gaussian_blur(image.astype(np.float32), blur_sigma)
    white_noise = sampler.rng.standard_normal(image.shape, np.float32)
    noise = gaussian_blur(white_noise, sampler.sample_value(0.3, 1.3))
    noise_std = sampler.sample_value(min_noise, max_noise) * image.mean()
    image = image + noise * (noise_std / noise.std())
    is_sharpened = sampler.sample_boolean(0.25)
    if is_sharpened:
        amount = sampler.sample_value(0.3, 1.5)
        sharpening_sigma = sampler.sample_value(1, 3)
        image += amount * (image - gaussian_blur(image, sharpening_sigma))
    return image


CAMERAS: dict[str, Callable[[SceneSampler], Exposure]] = {
    "fundus": simulate_fundus_photograph,
    "angiogram": partial(simulate_xray_angiogram, has_catheter=True),
    "x-ray": partial(simulate_xray_angiogram, has_catheter=False),
    "flow": simulate_flow_angiogram,
}


def generate_sample(kind: str, sampler: SceneSampler) -> tuple[Sample, np.ndarray]:
    """Generate a synthetic image with its exact mask.

    Parameters
    ----------
    kind : {"fundus", "angiogram", "x-ray", "flow"}
        "x-ray" is an angiogram without a catheter, and "flow" has bright vessels.
    sampler : SceneSampler

    Returns
    -------
    sample : Sample
        Its image is uint8: (size, size, 3) for "fundus", and otherwise (size, size).
    coverage : (size, size) ndarray of float32
        The fraction of each pixel that is vessel. The mask is where it exceeds 0.5.
    """
    image, coverage, fov = CAMERAS[kind](sampler)
    image = np.rint(255 * image.clip(0, 1)).astype(np.uint8)
    is_compressed = sampler.sample_boolean(0.25)
    if is_compressed:
        quality = round(sampler.sample_value(85, 99))
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
        image = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)
    coverage = coverage * fov
    return Sample(kind, image, coverage > 0.5, fov), coverage
