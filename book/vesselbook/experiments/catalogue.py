"""The recorded runs, table by table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vesselbook.experiments.run import (
    HUMAN_SCRIBBLE_DIRECTORIES,
    Run,
)
from vessellib.registry import COMPARATORS

PAPER_DATASETS = ("drive", "chase_db1", "xcad")
ABLATION_RECIPES = ("baseline", "longer", "S2", "S2+ER", "S2+ER+BF", "edge-aware")
TABLE_1_RECIPES = ("full-sup", "baseline", *COMPARATORS, "edge-aware")
CONTROL_RECIPES = ("S2+masks", "S2+ER-unbalanced")
PARTS = (
    "no-tubes",
    "no-narrowing",
    "no-hard-negatives",
    "no-pseudo-labels",
    "no-unlabelled",
)
SWEEPS: dict[str, list] = {
    "patch": [9, 25],
    "box": [0.25, 1.0],
    "windows": [(3, 3, 3, 3), (13, 11, 9, 7)],
}
# No scribble method has seen the training masks, so they serve for development.
DEVELOPMENT_RUN = Run("drive", split="training")
QUICK_RUN = Run("drive", "tube-fit", profile="quick")
HUMAN_SCRIBBLE_DATASET = "medscribble_stare"
DCA1_IMAGE_COUNTS = (1, 6, None)
FINE_TUNED_MODELS = {"xcad": "fundus", "drive": "fundus", "dca1": "angiogram"}
# Wider, twice as long and at a coarser scale; chosen on the validation images.
LARGE_XCAD_RUN = Run("xcad").with_overrides(
    widths=(12, 24, 48, 64, 96), steps=4500, vessel_scale=0.9
)


def make_grid(
    *recipes: str,
    datasets: Sequence[str] = PAPER_DATASETS,
    seed_count: int = 1,
    **attributes: Any,
) -> list[Run]:
    """Return a run for each seed, dataset and recipe."""
    return [
        Run(dataset, recipe, seed, **attributes)
        for seed in range(seed_count)
        for dataset in datasets
        for recipe in recipes
    ]


def list_human_runs(style: str) -> list[Run]:
    """Return the random forest and `tube-fit` on one person's scribbles."""
    forest_run = Run(HUMAN_SCRIBBLE_DATASET, "random-forest", style=style)
    return [forest_run, replace(forest_run, recipe="tube-fit", profile="quick")]


def list_dca1_runs(image_count: int | None) -> list[Run]:
    """Return the random forest and `tube-fit` on `image_count` images, or on all."""
    forest_run = Run("dca1", "random-forest", scribbled=image_count)
    return [forest_run, replace(forest_run, recipe="tube-fit", profile="quick")]


def make_pretrained_run(dataset: str) -> Run:
    """Return `edge-aware` from the pretrained network, at a fine-tuning rate."""
    run = Run(dataset, "edge-aware", profile="quick", start="synthetic")
    return run.with_overrides(learning_rate=0.004)


def list_fine_tuning_runs(dataset: str) -> list[Run]:
    """Return a packaged model: as it is, and fine-tuned on two kinds of scribble."""
    start = FINE_TUNED_MODELS[dataset]
    run = Run(dataset, "tube-fit", scribbled=6, profile="quick", start=start)
    return [Run(dataset, start), run, replace(run, style="crossing")]


TABLES = {
    "guo": make_grid(*ABLATION_RECIPES, seed_count=3),
    "controls": make_grid(*CONTROL_RECIPES),
    "comparators": [*make_grid(*COMPARATORS, seed_count=2), *make_grid("full-sup")],
    "size": [
        replace(LARGE_XCAD_RUN, recipe=recipe, seed=seed)
        for seed in range(3)
        for recipe in ("baseline", "edge-aware")
    ],
    "sweeps": [
        DEVELOPMENT_RUN,
        *(
            DEVELOPMENT_RUN.with_overrides(**{name: value})
            for name, values in SWEEPS.items()
            for value in values
        ),
    ],
    "strokes": [
        Run("xcad", recipe, style=style, split="validation")
        for style in (None, "free")
        for recipe in ("baseline", "edge-aware")
    ],
    "classical": make_grid("top-hat", "random-forest", "hysteresis-scribbles"),
    "hysteresis": [
        *make_grid("hysteresis", "hysteresis-distance"),
        Run("drive", "hysteresis-budget"),
        Run("drive", "hysteresis-max-fp"),
        Run("drive", "plain-fisher"),
        Run("drive", "hysteresis-max-fp", split="training"),
    ],
    "tube-fit": [
        *make_grid("tube-fit", seed_count=3),
        *make_grid("tube-fit", datasets=["drive"], test="stare"),
    ],
    "full": make_grid("full", seed_count=3),
    "quick": make_grid("tube-fit", profile="quick"),
    "one": make_grid("tube-fit", scribbled=1, profile="quick"),
    "parts": make_grid("tube-fit", *PARTS, datasets=["xcad"], profile="quick"),
    "starts": [
        *make_grid("synthetic", datasets=["drive", "xcad"]),
        *(make_pretrained_run(dataset) for dataset in ("drive", "xcad")),
        *make_grid("no-start", datasets=["drive", "xcad"], profile="quick"),
    ],
    "habits": [
        Run(HUMAN_SCRIBBLE_DATASET, "synthetic"),
        *(
            run
            for style in HUMAN_SCRIBBLE_DIRECTORIES
            for run in list_human_runs(style)
        ),
    ],
    "effort": [
        Run("dca1", "synthetic"),
        *(run for count in DCA1_IMAGE_COUNTS for run in list_dca1_runs(count)),
        Run("dca1", "tube-fit"),
    ],
    "corrections": [
        run for dataset in FINE_TUNED_MODELS for run in list_fine_tuning_runs(dataset)
    ],
    "shipped": [
        *make_grid("fundus", datasets=["drive", "chase_db1", "stare", "fives"]),
        *make_grid("angiogram", datasets=["xcad", "dca1"]),
    ],
    "observer": make_grid("observer", datasets=["drive", "chase_db1", "stare"]),
}
