"""Random vessel trees: tubes that branch, taper and wind."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vessellib.datasets.synthetic.geometry import trace_path
from vessellib.datasets.synthetic.sampler import SceneSampler
from vessellib.datasets.synthetic.tubes import Tube

TAPER_PER_PIXEL = 0.9985  # the factor by which the radius shrinks at each step
JUNCTION_SIGMA = 3  # smooths the steps in radius and heading at a branch
MIN_BRANCH_RADIUS_FRACTION = 0.85  # of `BranchingParameters.min_radius`
MAX_BRANCH_DISTANCE = 0.75  # from the image's centre, relative to its side


@dataclass(frozen=True)
class BranchingParameters:
    """The parameters that all vessels of a tree share.

    Attributes
    ----------
    min_radius : float
        The radius at which a vessel ends, in pixels.
    spacing : float
        The typical distance between branches, in pixels.
    tortuosity : float
        The standard deviation of a vessel's heading, in radians.
    """

    min_radius: float
    spacing: float
    tortuosity: float


@dataclass(frozen=True)
class Branch:
    """A child vessel: its `index` along the parent, relative `angle`, and `radius`."""

    index: int
    angle: float
    radius: float


def generate_tree(
    sampler: SceneSampler,
    start: np.ndarray,
    angle: float,
    radius: float,
    parameters: BranchingParameters,
) -> list[Tube]:
    """Generate a vessel and, recursively, all of its branches.

    Parameters
    ----------
    sampler : SceneSampler
    start : (2,) ndarray
        The root, as (x, y).
    angle : float
        The initial heading, in radians.
    radius : float
        The initial radius, in pixels.
    parameters : BranchingParameters

    Returns
    -------
    list of Tube
        The vessel itself comes first.
    """
    radii, turns, branches = sample_segments(sampler.rng, radius, parameters)
    headings = sample_headings(sampler, angle, turns, radius, parameters)
    centres = trace_path(start, headings)
    beading_strength = sampler.sample_value(0.01, 0.12)
    beading_noise = sampler.sample_smooth_noise(len(radii), scale=5 + 3 * radius)
    beading = np.exp(beading_strength * beading_noise)
    tubes = [Tube(centres, gaussian_filter1d(radii, JUNCTION_SIGMA) * beading)]

    min_radius = MIN_BRANCH_RADIUS_FRACTION * parameters.min_radius
    for branch in branches:
        origin = centres[branch.index]
        distance = np.hypot(*(origin / sampler.size - 0.5))
        if branch.radius > min_radius and distance < MAX_BRANCH_DISTANCE:
            heading = headings[branch.index] + branch.angle
            tubes += generate_tree(sampler, origin, heading, branch.radius, parameters)
    return tubes


def sample_segments(
    rng: np.random.Generator, radius: float, parameters: BranchingParameters
) -> tuple[list[float], list[float], list[Branch]]:
    """Return one vessel's radius and turn at each step, and its branches.

    At each branch the radii follow Murray's law: r**3 = r1**3 + r2**3.
    """
    radii: list[float] = []
    turns: list[float] = []
    branches = []
    while radius > parameters.min_radius or not radii:
        spacing = parameters.spacing * rng.uniform(0.2, 1.8)
        length = 4 + int(spacing * (radius / 2) ** 0.3)
        end_radius = radius * TAPER_PER_PIXEL**length
        radii.extend(np.linspace(radius, end_radius, length))

        flow_fraction = 0.5 * rng.random() ** 2  # that the branch takes
        side = rng.choice([-1, 1])
        branch_angle = side * rng.uniform(0.7, 1.6)
        branch_radius = end_radius * np.cbrt(flow_fraction)
        branches.append(Branch(len(radii) - 1, branch_angle, branch_radius))

        # The parent turns away from the branch, and more so from a larger one.
        turns.extend([0.0] * (length - 1))
        turns.append(-side * flow_fraction)
        radius = end_radius * np.cbrt(1 - flow_fraction)
    return radii, turns, branches


def sample_headings(
    sampler: SceneSampler,
    angle: float,
    turns: list[float],
    radius: float,
    parameters: BranchingParameters,
) -> np.ndarray:
    """Return a vessel's heading at each step: `turns`, a slow drift, and winding."""
    tortuosity = parameters.tortuosity * sampler.rng.uniform(0.4, 1.6)
    total_turn = gaussian_filter1d(np.cumsum(turns), JUNCTION_SIGMA)
    drift = 0.3 * sampler.sample_smooth_noise(len(turns), scale=80)
    winding_scale = sampler.rng.uniform(3, 8) * (1 + radius) ** 0.8
    winding = tortuosity * sampler.sample_smooth_noise(len(turns), winding_scale)
    return angle + total_turn + drift + winding
