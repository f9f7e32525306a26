"""The first page's statements on what reproduced, computed from the records."""

import math
from collections.abc import Sequence

from vesselbook.experiments.catalogue import PAPER_DATASETS
from vesselbook.experiments.published import GUO_SCORES, OPERATING_POINTS
from vesselbook.experiments.records import (
    compare_runs,
    get_mean_score,
    get_recorded_settings,
    get_training_minutes,
)
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.tables.gpu_tables import read_gpu_scores, read_gpu_settings

# Each component of Guo et al., and the rows of their ablation with and without it.
COMPONENTS = {
    "edge refinement": ("S2+ER", "S2"),
    "the bilateral filter": ("S2+ER+BF", "S2+ER"),
    "mixup": ("edge-aware", "S2+ER+BF"),
}


def summarise_reproduction() -> list[str]:
    """Return statements on Guo's Dice at two sizes, Guo's ablation, and hysteresis."""
    return [
        _describe_paper_size_dice(),
        _describe_reduced_size_dice(),
        _describe_guo_components(),
        _describe_hysteresis(),
    ]


def join_phrases(phrases: Sequence[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    *first_phrases, last_phrase = phrases
    if not first_phrases:
        return last_phrase
    return f"{', '.join(first_phrases)} and {last_phrase}"


def _describe_paper_size_dice() -> str:
    recorded = []
    published = []
    for dataset in PAPER_DATASETS:
        dice = read_gpu_scores(dataset, "edge-aware", "paper_dice").mean()
        recorded.append(f"{dice:.1f} on {DATASET_TITLES[dataset]}")
        published.append(f"{GUO_SCORES[dataset, 'edge-aware']['dice']:.1f}")
    step_count = read_gpu_settings(PAPER_DATASETS[0], "edge-aware")["steps"]
    return (
        "With a full-size network, the method of Guo et al. reaches Dice "
        f"{join_phrases(recorded)}, where the paper reports {join_phrases(published)} "
        "(all scored at 512×512 pixels). Our runs have simulated scribbles and one "
        f"seed, and their {step_count:,} steps a stage on a GPU are far fewer than the "
        "paper's."
    )


def _describe_reduced_size_dice() -> str:
    runs = [Run(dataset, "edge-aware") for dataset in PAPER_DATASETS]
    widths = get_recorded_settings(runs[0])["widths"]
    minutes = math.ceil(max(get_training_minutes(run) for run in runs))
    recorded = [f"{get_mean_score(run, 'paper_dice'):.1f}" for run in runs]
    return (
        f"At a reduced size (networks of {min(widths)} to {max(widths)} channels, "
        f"trained for up to {minutes} minutes on one CPU core), it reaches "
        f"{join_phrases(recorded)}."
    )


def _describe_guo_components() -> str:
    phrases: list[str] = []
    for component, (recipe, other_recipe) in COMPONENTS.items():
        titles = []
        for dataset in PAPER_DATASETS:
            gain = compare_runs(
                Run(dataset, recipe), Run(dataset, other_recipe), "paper_dice"
            )
            if gain.low > 0:
                titles.append(f"{DATASET_TITLES[dataset]} ({gain.mean:+z.1f})")
        verb = "" if phrases else " raises Dice"
        phrases.append(f"{component}{verb} on {join_phrases(titles or ['no dataset'])}")
    return (
        "At the reduced size, and counting only gains whose 95% confidence interval "
        "excludes zero, "
        f"{', '.join(phrases[:-1])}, and {phrases[-1]}."
        f"{_describe_tuned_refinement()}"
    )


def _describe_tuned_refinement() -> str:
    """Return a sentence on edge refinement at the validation threshold."""
    recipe, other_recipe = COMPONENTS["edge refinement"]
    gains = []
    for dataset in PAPER_DATASETS:
        gain = compare_runs(
            Run(dataset, recipe), Run(dataset, other_recipe), "tuned_paper_dice"
        )
        gains.append(f"{gain.mean:+z.1f} on {DATASET_TITLES[dataset]}")
    return (
        " If each network's threshold is chosen on validation masks instead of being "
        f"fixed at 0.5, edge refinement changes Dice by {join_phrases(gains)}."
    )


def _describe_hysteresis() -> str:
    run = Run("drive", "hysteresis-max-fp")
    sensitivity = get_mean_score(run, "sensitivity")
    fpr = get_mean_score(run, "fp_rate_fov")
    whole_image_fpr = get_mean_score(run, "fp_rate_whole")
    gain = sensitivity - get_mean_score(run, "cc_one_threshold")
    published_sensitivity, published_fpr = OPERATING_POINTS["hysteresis"]
    single_sensitivity, _ = OPERATING_POINTS["one threshold at the same FPR"]
    return (
        "On DRIVE, the classifier of Condurache and Aach detects "
        f"{sensitivity:.1f}% of the vessel pixels at a false-positive rate of "
        f"{fpr:.1f}%, or {whole_image_fpr:.1f}% if the photographs' black surround "
        f"counts (published: {published_sensitivity:.1f}% at {published_fpr:.1f}%), "
        f"and two thresholds beat one by {gain:.1f} points (published: "
        f"{published_sensitivity - single_sensitivity:.1f})."
    )
