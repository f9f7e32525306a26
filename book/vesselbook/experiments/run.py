"""`Run`: the description of one experiment, as an immutable value."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from vessellib.datasets.public import DATASETS

FUNDUS_WITHOUT_HRF = "fundus-without-hrf"
DATASET_TITLES = {name: name.upper() for name in (*DATASETS, "hrf", "fives", "dca1")}
HUMAN_SCRIBBLE_DIRECTORIES = {"person": "scribbles", "sparse": "scribbles-sparse"}


@dataclass(frozen=True)
class Recipe:
    """A method with fixed settings: one row of a table.

    Attributes
    ----------
    method : str
    settings : dict
    length_factor : int
        Multiplies the number of training steps.
    prefers_scribbles : bool
        Whether it trains on scribbles although its method can use masks.
    has_mask_pseudo_labels : bool
        Whether the ground-truth masks replace stage II's pseudo-labels.
    """

    method: str
    settings: dict[str, Any] = field(default_factory=dict)
    length_factor: int = 1
    prefers_scribbles: bool = False
    has_mask_pseudo_labels: bool = False


# Any other recipe is a method with its defaults, or a model that needs no training.
RECIPES = {
    "longer": Recipe("baseline", length_factor=2),  # as long as both stages together
    "S2": Recipe("edge-aware", {"er": False, "bf": False, "mix": False}),
    "S2+ER": Recipe("edge-aware", {"bf": False, "mix": False}),
    "S2+ER+BF": Recipe("edge-aware", {"mix": False}),
    # Two controls for S2+ER: perfect pseudo-labels, and a loss without class balance.
    "S2+masks": Recipe(
        "edge-aware",
        {"er": False, "bf": False, "mix": False},
        has_mask_pseudo_labels=True,
    ),
    "S2+ER-unbalanced": Recipe(
        "edge-aware", {"bf": False, "mix": False, "balanced": False}
    ),
    "hysteresis-scribbles": Recipe("hysteresis", prefers_scribbles=True),
    "hysteresis-distance": Recipe("hysteresis", {"rule": "distance"}),
    "hysteresis-budget": Recipe("hysteresis", {"rule": "budget"}),
    "hysteresis-max-fp": Recipe("hysteresis", {"rule": "max-fp"}),
    "plain-fisher": Recipe("hysteresis", {"rule": "fisher"}),
    "no-start": Recipe("tube-fit", {"pretrained": False}),
    "no-tubes": Recipe("tube-fit", {"tubes": False}),
    "no-narrowing": Recipe("tube-fit", {"narrowing": False}),
    "no-unlabelled": Recipe("tube-fit", {"unlabelled_weight": 0}),
    "no-hard-negatives": Recipe("tube-fit", {"hard_negatives": False}),
    "no-pseudo-labels": Recipe("tube-fit", {"alpha": 0}),
}


def get_recipe(name: str) -> Recipe:
    """Return the entry of `RECIPES`, or else the method `name` with its defaults."""
    return RECIPES.get(name, Recipe(name))


@dataclass(frozen=True)
class Run:
    """A recipe that is trained on one dataset, and scored on one split.

    The attribute names are columns of runs.csv, and parts of each run's name.

    Attributes
    ----------
    dataset, recipe : str
    seed : int
    pairs : int, optional
        Point pairs per simulated scribble, if not the paper's number.
    scribbled : int, optional
        The number of training images that are used, if not all.
    style : str, optional
        A key of `STYLES`; "free" for no strokes along distractors; "crossing" for
        strokes on the false positives of `start` alone; or a key of
        `HUMAN_SCRIBBLE_DIRECTORIES` for scribbles that come with the dataset.
    test : str, optional
        The dataset that is scored, if it is another one.
    profile, split : str
    first : int
        Index of the first of the `scribbled` images.
    start : str, optional
        The packaged model to fine-tune.
    overrides : tuple of (name, value)
        Settings in place of the recipe's.
    """

    dataset: str = "phantom"
    recipe: str = "edge-aware"
    seed: int = 0
    pairs: int | None = None
    scribbled: int | None = None
    style: str | None = None
    test: str | None = None
    profile: str = "standard"
    split: str = "test"
    first: int = 0
    start: str | None = None
    overrides: tuple[tuple[str, Any], ...] = ()

    @property
    def name(self) -> str:
        """A unique name, which is also that of its file of scores."""
        default_run = Run(self.dataset, self.recipe, self.seed)
        own_columns = self.get_columns().items()
        differences = [
            x for x in own_columns if x not in default_run.get_columns().items()
        ]
        parts = [
            "-".join(map(str, [name, *np.ravel(value)]))
            for name, value in [*differences, *self.overrides]
        ]
        return "_".join([self.dataset, self.recipe, *parts, f"seed-{self.seed}"])

    @property
    def method(self) -> str:
        """The name of the recipe's method."""
        return get_recipe(self.recipe).method

    def get_columns(self) -> dict[str, Any]:
        """Return the attributes that runs.csv has a column for."""
        columns = asdict(self)
        del columns["overrides"]
        return columns

    def with_overrides(self, recipe: str | None = None, **overrides: Any) -> Self:
        """Return a copy with another `recipe`, or with further settings."""
        merged = dict(self.overrides)
        for name, value in overrides.items():
            merged[name] = tuple(value) if isinstance(value, list) else value
        ordered = tuple(sorted(merged.items()))
        return replace(self, recipe=recipe or self.recipe, overrides=ordered)
