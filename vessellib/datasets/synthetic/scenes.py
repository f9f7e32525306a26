"""A retina and a chest: vessel trees among distractors, before any camera."""

from typing import NamedTuple

import numpy as np

from vessellib.datasets.synthetic import distractors
from vessellib.datasets.synthetic.geometry import compute_direction
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.datasets.synthetic.trees import BranchingParameters, generate_tree
from vessellib.datasets.synthetic.tubes import Tube, render_tubes

# The radius of the widest vessel at which other sizes and contrasts are not rescaled.
TYPICAL_RETINAL_RADIUS = 3.5
TYPICAL_CORONARY_RADIUS = 5

ARTERY_RADIUS_RATIO = 0.8  # to a vein's
VEIN_REFLEX_RATIO = 0.6  # to an artery's


class Scene(NamedTuple):
    """Each pixel's `absorption`, and its `coverage` by vessels from 0 to 1."""

    absorption: np.ndarray
    coverage: np.ndarray


def render_retina(sampler: SceneSampler) -> Scene:
    """Render veins and arteries that leave an optic disc, on a retinal background."""
    max_radius = sampler.sample_value(1.9, 6.5)
    disc_centre = sampler.sample_point(margin=0.3 - 0.35 * sampler.variety)
    size_factor = (max_radius / TYPICAL_RETINAL_RADIUS) ** 0.4
    branching = BranchingParameters(
        min_radius=sampler.sample_value(0.5, 0.85) * size_factor,
        spacing=sampler.sample_value(25, 70),
        tortuosity=sampler.sample_value(0.05, 0.45),
    )
    radius_exponent = sampler.sample_value(0.5, 1.1)
    veins, arteries = _render_veins_and_arteries(
        sampler, disc_centre, max_radius, branching, radius_exponent
    )
    coverage = np.maximum(veins.coverage, arteries.coverage)

    # Wider vessels absorb more, which the contrast offsets in part.
    contrast = sampler.sample_value(0.12, 0.45)
    contrast *= (TYPICAL_RETINAL_RADIUS / max_radius) ** (0.7 * radius_exponent)
    crossing_transparency = sampler.sample_value(0, 0.7)
    vessels = np.maximum(veins.absorption, arteries.absorption)
    vessels += crossing_transparency * np.minimum(veins.absorption, arteries.absorption)
    coarse_variation = sampler.sample_value(0.05, 0.3) * sampler.sample_texture(30)
    fine_variation = sampler.sample_value(0, 0.12) * sampler.sample_texture(3)
    vessels *= np.exp(coarse_variation + fine_variation)

    background = _render_retinal_background(
        sampler, Scene(vessels, coverage), disc_centre, max_radius
    )
    return Scene(contrast * (vessels + background), coverage)


def render_chest(sampler: SceneSampler, has_catheter: bool) -> Scene:
    """Render coronary arteries in front of ribs, a spine, a diaphragm and lungs."""
    rng = sampler.rng
    max_radius = sampler.sample_value(2.8, 8.5)
    root = sampler.sample_point(margin=0.2)
    size_factor = (max_radius / TYPICAL_CORONARY_RADIUS) ** 0.5
    branching = BranchingParameters(
        min_radius=sampler.sample_value(1.0, 1.5) * size_factor,
        spacing=sampler.sample_value(30, 90),
        tortuosity=sampler.sample_value(0.1, 0.6),
    )
    x, y = sampler.size / 2 - root
    inward_angle = np.arctan2(y, x)
    radius_exponent = sampler.sample_value(0.6, 1.1)

    vessels = np.zeros((sampler.size, sampler.size), np.float32)
    coverage = np.zeros_like(vessels)
    tree_count = rng.integers(1, 4)
    for angle in inward_angle + rng.normal(0, 0.7, tree_count):
        radius = max_radius * rng.uniform(0.6, 1)
        tubes = generate_tree(sampler, root, angle, radius, branching)
        profile_exponent = sampler.sample_value(0.55, 1.1)
        tree_absorption, tree_coverage = render_tubes(
            tubes, sampler.size, radius_exponent, profile_exponent
        )
        dye_concentration = rng.uniform(0.6, 1)
        vessels += dye_concentration * tree_absorption
        coverage = np.maximum(coverage, tree_coverage)
    coarse_variation = sampler.sample_value(0.1, 0.35) * sampler.sample_texture(20)
    fine_variation = sampler.sample_value(0, 0.15) * sampler.sample_texture(4)
    vessels *= np.exp(coarse_variation + fine_variation)

    background = _render_soft_tissue(sampler)
    if has_catheter:
        outward_angle = inward_angle + np.pi
        background += distractors.render_catheter(
            sampler, root, outward_angle, max_radius
        )
    _add_chest_distractors(sampler, background, max_radius)
    contrast = sampler.sample_value(0.15, 0.45)
    contrast *= (TYPICAL_CORONARY_RADIUS / max_radius) ** (0.7 * radius_exponent)
    return Scene(contrast * (vessels + background), coverage)


def _render_veins_and_arteries(
    sampler: SceneSampler,
    disc_centre: np.ndarray,
    max_radius: float,
    branching: BranchingParameters,
    radius_exponent: float,
) -> tuple[Scene, Scene]:
    """Return the veins, and the arteries: thinner, paler, with a stronger reflex."""
    profile_exponent = sampler.sample_value(0.35, 1.1)
    first_angle = sampler.sample_angle()
    reflex_strength = sampler.sample_value(0.25, 0.95)
    if not sampler.sample_boolean(0.55):
        reflex_strength = 0
    reflex_map = reflex_strength * (1 + 0.3 * sampler.sample_texture(12)).clip(0, 1.2)
    reflex_width = sampler.sample_value(0.2, 0.5)

    def render_layer(radius_ratio: float, reflex_ratio: float) -> Scene:
        tubes = _generate_disc_trees(
            sampler, disc_centre, first_angle, max_radius, radius_ratio, branching
        )
        tubes += _generate_peripheral_trees(sampler, max_radius, branching)
        absorption, coverage = render_tubes(
            tubes,
            sampler.size,
            radius_exponent,
            profile_exponent,
            reflex_ratio * reflex_map,
            reflex_width,
        )
        return Scene(absorption, coverage)

    veins = render_layer(radius_ratio=1, reflex_ratio=VEIN_REFLEX_RATIO)
    arteries = render_layer(radius_ratio=ARTERY_RADIUS_RATIO, reflex_ratio=1)
    artery_contrast = sampler.sample_value(0.5, 1)
    return veins, Scene(artery_contrast * arteries.absorption, arteries.coverage)


def _generate_disc_trees(
    sampler: SceneSampler,
    disc_centre: np.ndarray,
    first_angle: float,
    max_radius: float,
    radius_ratio: float,
    branching: BranchingParameters,
) -> list[Tube]:
    """Return three or four trees that leave the optic disc in all directions."""
    rng = sampler.rng
    tree_count = rng.integers(3, 5)
    angles = first_angle + 2 * np.pi * np.arange(tree_count) / tree_count
    tubes = []
    for angle in angles + rng.normal(0, 0.3, tree_count):
        radius = max_radius * rng.uniform(0.6, 1) * radius_ratio
        start = disc_centre + [rng.normal(0, max_radius), 0]
        tubes += generate_tree(sampler, start, angle, radius, branching)
    return tubes


def _generate_peripheral_trees(
    sampler: SceneSampler, max_radius: float, branching: BranchingParameters
) -> list[Tube]:
    """Return up to three trees that enter the image from outside."""
    tree_count = sampler.rng.integers(round(1 + 3 * sampler.variety))
    tubes = []
    for _ in range(tree_count):
        angle = sampler.sample_angle()
        start = sampler.size * (0.5 - 0.65 * compute_direction(angle))
        radius = max_radius * sampler.rng.uniform(0.35, 0.8)
        tubes += generate_tree(sampler, start, angle, radius, branching)
    return tubes


def _render_retinal_background(
    sampler: SceneSampler, vessels: Scene, disc_centre: np.ndarray, max_radius: float
) -> np.ndarray:
    """Return the absorption of pigment, the optic disc, and random distractors."""
    strength = sampler.sample_value(0.025, 0.2)
    exponent = sampler.sample_value(0.1, 0.9)
    background = strength * sampler.sample_fractal_noise(exponent)
    background += distractors.render_optic_disc(sampler, disc_centre, max_radius)
    if sampler.sample_boolean(0.45):
        strength = sampler.sample_value(0.12, 0.8)
        background += strength * distractors.render_choroid(sampler, max_radius)
    if sampler.sample_boolean(0.35):
        background += distractors.render_retinal_sheen(
            sampler, vessels.absorption, vessels.coverage
        )
    if sampler.sample_boolean(0.25):
        strength = sampler.sample_value(0.03, 0.15)
        background += strength * distractors.render_nerve_fibres(sampler, disc_centre)
    if sampler.sample_boolean(0.55):
        scale = max_radius / TYPICAL_RETINAL_RADIUS
        background += 1.5 * distractors.render_lesions(sampler, scale)
    if sampler.sample_boolean(0.25):
        strength = sampler.sample_value(0.3, 2)
        background += strength * distractors.render_curved_edge(sampler)
    return background


def _render_soft_tissue(sampler: SceneSampler) -> np.ndarray:
    """Return the absorption of smooth tissue, with regions of finer lung texture."""
    tissue_strength = sampler.sample_value(0.04, 0.25)
    exponent = sampler.sample_value(0.5, 1.2)
    tissue = tissue_strength * sampler.sample_fractal_noise(exponent)
    lung_strength = sampler.sample_value(0.03, 0.2)
    lungs = lung_strength * sampler.sample_fractal_noise(exponent=0)
    lung_visibility = sampler.sample_texture(60).clip(0, 1)
    return tissue + lungs * lung_visibility


def _add_chest_distractors(
    sampler: SceneSampler, background: np.ndarray, max_radius: float
) -> None:
    """Add the absorption of random distractors to `background`, in place."""
    if sampler.sample_boolean(0.7):
        background += distractors.render_lung_markings(sampler)
    if sampler.sample_boolean(0.7):
        strength = sampler.sample_value(0.1, 0.6)
        half_width = max_radius * sampler.sample_value(2, 5)
        background += strength * distractors.render_ribs(sampler, half_width)
    if sampler.sample_boolean(0.6):
        strength = sampler.sample_value(0.15, 0.7)
        half_width = sampler.sample_value(22, 55)
        background += strength * distractors.render_spine(sampler, half_width)
    edge_count = sampler.rng.integers(3)
    for _ in range(edge_count):
        strength = sampler.sample_value(0.3, 2.5)
        background += strength * distractors.render_curved_edge(sampler)
    if sampler.sample_boolean(0.3):
        background += distractors.render_lesions(sampler, scale=max_radius / 4)
