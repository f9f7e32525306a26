"""Structures that are not vessels. Each `render_` function returns an absorption map.

Absorption is positive where a structure is dark, and negative where it is bright.
"""

import cv2
import numpy as np

from vessellib.datasets.synthetic.geometry import (
    compute_direction,
    compute_distances,
    compute_offsets,
    trace_path,
)
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.datasets.synthetic.tubes import Tube, render_tubes
from vessellib.image.filters import gaussian_blur


def render_optic_disc(
    sampler: SceneSampler, centre: np.ndarray, vessel_radius: float
) -> np.ndarray:
    """Render a bright disc with a brighter cup, and a dark crescent at its rim."""
    radius = vessel_radius * sampler.sample_value(6, 12)
    rim_distance = compute_distances(sampler.size, centre) - radius
    rim_distance += 1.5 * sampler.sample_texture(15)

    rim_width = sampler.sample_value(1, 8)
    cup_strength = sampler.sample_value(0, 0.7)
    disc = np.tanh(rim_distance / rim_width) - 1
    cup = cup_strength * (np.tanh(rim_distance / 5 + 3) - 1)

    crescent_width = sampler.sample_value(1.2, 4)
    ring = np.exp(-((rim_distance / crescent_width - 1) ** 2))
    crescent = ring * sampler.sample_texture(25).clip(0, 1)

    disc_strength = sampler.sample_value(0.3, 1.5)
    crescent_strength = sampler.sample_value(0, 0.9)
    return disc_strength * (disc + cup) + crescent_strength * crescent


def render_choroid(sampler: SceneSampler, vessel_radius: float) -> np.ndarray:
    """Render wide, bright, blurred vessels, whose dark gaps resemble retinal ones."""
    rng = sampler.rng
    canvas = np.zeros((sampler.size, sampler.size), np.uint8)
    mean_heading = sampler.sample_angle()
    vessel_count = round(sampler.sample_value(30, 140))
    for _ in range(vessel_count):
        heading = mean_heading + rng.normal(0, 0.4)
        winding = 0.4 * sampler.sample_smooth_noise(length=160, scale=25)
        start = sampler.sample_point(margin=-0.2)
        vertices = trace_path(start, heading + winding)[::4].astype(np.int32)
        thickness = max(2, round(vessel_radius * rng.uniform(0.6, 2.5)))
        brightness = rng.uniform(99, 255)
        cv2.polylines(canvas, [vertices], False, brightness, thickness)
    visibility = (0.7 + 0.5 * sampler.sample_texture(60)).clip(0)
    blur_sigma = sampler.sample_value(1, 3)
    return -gaussian_blur(canvas / np.float32(255), blur_sigma) * visibility


def render_retinal_sheen(
    sampler: SceneSampler, vessels: np.ndarray, coverage: np.ndarray
) -> np.ndarray:
    """Render the bright reflections beside the `vessels` of a young retina."""
    width = sampler.sample_value(1.5, 5)
    flanks = gaussian_blur(vessels, width) * (1 - gaussian_blur(coverage, 0.7))
    strength = sampler.sample_value(0.5, 2.5)
    visibility = (sampler.sample_texture(12) + 0.5 * sampler.sample_texture(2)).clip(0)
    return -strength * flanks * visibility


def render_nerve_fibres(sampler: SceneSampler, centre: np.ndarray) -> np.ndarray:
    """Render fine stripes that radiate from `centre`."""
    x, y = compute_offsets(sampler.size, centre)
    angles = np.arctan2(y, x) + 0.06 * sampler.sample_texture(40)
    stripe_angles = np.linspace(-3.5, 3.5, 500)
    stripe_values = sampler.rng.normal(size=len(stripe_angles))
    visibility = sampler.sample_texture(30).clip(0, 1.5)
    return np.interp(angles, stripe_angles, stripe_values) * visibility


def render_lesions(sampler: SceneSampler, scale: float) -> np.ndarray:
    """Render clusters of haemorrhages or exudates, with sizes multiplied by `scale`."""
    absorption = np.zeros((sampler.size, sampler.size), np.float32)
    roughness = 0.2 * sampler.sample_texture(2 * scale)
    roughness += 0.15 * sampler.sample_texture(5 * scale)
    cluster_count = round(sampler.sample_value(2, 10))
    for _ in range(cluster_count):
        centre = sampler.sample_point()
        spot_size = scale * sampler.sample_value(1.2, 12)
        spots = _render_spots(sampler, centre, spot_size)
        spots = gaussian_blur(spots, spot_size / 4) * (1 + 2 * roughness)
        sharpened = (3 * spots - 0.6).clip(0, 1)
        cluster = gaussian_blur(sharpened, scale * sampler.sample_value(0.5, 2))
        polarity = sampler.rng.choice([-1, 0.8])  # exudates, or haemorrhages
        strength = sampler.sample_value(0.15, 0.9)
        absorption += polarity * strength * cluster
    return absorption


def render_curved_edge(sampler: SceneSampler) -> np.ndarray:
    """Render a long curved intensity step, as of a diaphragm, a heart or a scar."""
    radius = sampler.size * sampler.sample_value(0.3, 2)
    point_on_edge = sampler.sample_point(margin=0.1)
    centre = point_on_edge + radius * compute_direction(sampler.sample_angle())
    edge_distance = compute_distances(sampler.size, centre) - radius
    roughness = sampler.sample_value(0, 6)
    edge_distance += roughness * sampler.sample_texture(40)
    amplitude = sampler.rng.choice([-0.5, 0.5])
    edge_width = sampler.sample_value(0.7, 8)
    return amplitude * np.tanh(edge_distance / edge_width)


def render_catheter(
    sampler: SceneSampler, tip: np.ndarray, angle: float, vessel_radius: float
) -> np.ndarray:
    """Render a smooth tube that leaves `tip` at `angle`."""
    radius = vessel_radius * sampler.sample_value(0.35, 0.7)
    tube = _generate_uniform_tube(sampler, tip, angle, radius, curvature=1)
    absorption, _ = render_tubes(
        [tube], sampler.size, radius_exponent=0, profile_exponent=0.3
    )
    strength = sampler.sample_value(0.3, 1)
    return strength * absorption


def render_lung_markings(sampler: SceneSampler) -> np.ndarray:
    """Render faint, roughly parallel lines: pulmonary vessels and edges of bones."""
    mean_heading = sampler.sample_angle()
    heading_std = sampler.sample_value(0.1, 2)
    line_count = round(sampler.sample_value(5, 30))
    tubes = []
    for _ in range(line_count):
        heading = mean_heading + sampler.rng.normal(0, heading_std)
        length = sampler.rng.integers(20, 200)
        start = sampler.sample_point()
        radius = sampler.sample_value(1.5, 5)
        curvature = sampler.sample_value(0.2, 2)
        tube = _generate_uniform_tube(sampler, start, heading, radius, curvature)
        tubes.append(Tube(tube.centres[:length], tube.radii[:length]))
    absorption, _ = render_tubes(tubes, sampler.size, radius_exponent=0.3)
    visibility = (0.6 + 0.5 * sampler.sample_texture(20)).clip(0)
    strength = sampler.sample_value(0.06, 0.25)
    blur_sigma = sampler.sample_value(0.5, 1.8)
    return strength * gaussian_blur(absorption, blur_sigma) * visibility


def render_ribs(sampler: SceneSampler, half_width: float) -> np.ndarray:
    """Render concentric bands, whose cortex is darker than their interior."""
    point = sampler.sample_point()
    bend_radius = sampler.size * sampler.sample_value(0.6, 2)
    centre = point + bend_radius * compute_direction(sampler.sample_angle())
    distance = compute_distances(sampler.size, centre) + 3 * sampler.sample_texture(50)
    period = half_width * sampler.sample_value(3.5, 7)
    edge_distance = np.abs(distance % period - period / 2) - half_width

    cortex_width = sampler.sample_value(1, 3)
    cortex_strength = sampler.sample_value(0, 0.9)
    cortex = cortex_strength * np.exp(-((edge_distance / cortex_width + 1) ** 2))
    interior = -0.4 * np.tanh(edge_distance / 1.5)
    visibility = (0.6 + 0.5 * sampler.sample_texture(50)).clip(0)
    return (cortex + interior) * visibility


def render_spine(sampler: SceneSampler, half_width: float) -> np.ndarray:
    """Render a column of vertebrae, with dark outlines and ring-shaped pedicles."""
    x, y = compute_offsets(sampler.size, sampler.sample_point(margin=0.1))
    cos, sin = compute_direction(sampler.sample_angle())
    across = x * cos - y * sin + 2.5 * sampler.sample_texture(14)
    along = x * sin + y * cos + 2.5 * sampler.sample_texture(14)

    # Distances from the centre of the nearest vertebra.
    period = 1.7 * half_width
    along = np.abs(along % period - period / 2)
    across = np.abs(across)
    end_plate_distance = along - 0.68 * half_width
    wall_distance = across - half_width * (0.85 + 0.4 * (along / half_width) ** 2)
    outline_distance = np.maximum(end_plate_distance, wall_distance)
    pedicle_distance = np.hypot(across - 0.6 * half_width, 0.7 * along)
    pedicle_distance -= 0.22 * half_width

    outline = np.exp(-((outline_distance / sampler.sample_value(1, 2.5)) ** 2))
    pedicles = np.exp(-((pedicle_distance / sampler.sample_value(1, 2.5)) ** 2))
    visibility = (0.4 + 0.4 * sampler.sample_texture(10)).clip(0)
    interior = -0.3 * np.tanh(outline_distance / 2)
    return (outline + pedicles) * visibility + interior


def _render_spots(
    sampler: SceneSampler, centre: np.ndarray, spot_size: float
) -> np.ndarray:
    """Return a map of filled ellipses that are scattered around `centre`."""
    rng = sampler.rng
    canvas = np.zeros((sampler.size, sampler.size), np.float32)
    scatter = spot_size * rng.uniform(1, 6)
    spot_count = rng.integers(1, 20)
    for offset in rng.normal(0, scatter, (spot_count, 2)):
        axes = spot_size * rng.uniform(1, 2.5, 2)
        degrees = rng.uniform(0, 180)
        opacity = rng.uniform(0.6, 1)
        box = (tuple(centre + offset), tuple(axes), degrees)
        cv2.ellipse(canvas, box, opacity, cv2.FILLED)
    return canvas


def _generate_uniform_tube(
    sampler: SceneSampler,
    start: np.ndarray,
    angle: float,
    radius: float,
    curvature: float,
) -> Tube:
    """Return a long, smooth tube that, unlike a vessel, has a constant radius."""
    length = 2 * sampler.size
    total_turn = np.cumsum(sampler.sample_smooth_noise(length, scale=50)) / 80
    centres = trace_path(start, angle + curvature * total_turn)
    return Tube(centres, np.full(length, radius))
