"""The claims of Condurache and Aach (2006), judged on the recorded runs on DRIVE."""

import pandas as pd

from vesselbook.experiments.catalogue import PAPER_DATASETS
from vesselbook.experiments.published import OPERATING_POINTS
from vesselbook.experiments.records import (
    bootstrap_mean,
    compare_runs,
    get_mean_score,
    get_recorded_settings,
    get_scores_by_seed,
)
from vesselbook.experiments.run import DATASET_TITLES, Run
from vesselbook.tables.claims import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    Judgement,
    judge_condition,
    judge_difference,
    tabulate_claims,
)

PAPER_RUN = Run("drive", "hysteresis-max-fp")
SEARCH_TOLERANCE_POINTS = 0.01  # set by hand: the precision of the printed figures


def build_hysteresis_claims_table() -> pd.DataFrame:
    """Return a verdict on each claim. Rates are counted inside the field of view."""
    return tabulate_claims(
        _judge_operating_point()
        | _judge_second_threshold()
        | _judge_vessel_maps()
        | _judge_threshold_search()
    )


def _judge_operating_point() -> dict[str, Judgement]:
    """Judge the published sensitivity and false-positive rate."""
    published_sensitivity, published_fpr = OPERATING_POINTS["hysteresis"]
    sensitivity = get_mean_score(PAPER_RUN, "sensitivity")
    fpr = get_mean_score(PAPER_RUN, "fp_rate_fov")
    whole_image_fpr = get_mean_score(PAPER_RUN, "fp_rate_whole")
    if sensitivity < published_sensitivity:
        verdict = NOT_REPRODUCED
    elif fpr <= published_fpr:
        verdict = REPRODUCED
    else:
        verdict = INCONCLUSIVE
    claim = f"The classifier finds {published_sensitivity}% at {published_fpr}% FPR"
    evidence = (
        f"{sensitivity:.1f}% at {fpr:.1f}% FPR, or {whole_image_fpr:.1f}% over the "
        "whole image. The paper does not say where it counts."
    )
    return {claim: Judgement(verdict, "mean", evidence)}


def _judge_second_threshold() -> dict[str, Judgement]:
    """Judge what two thresholds gain over one."""
    published_gain = (
        OPERATING_POINTS["hysteresis"][0]
        - OPERATING_POINTS["one threshold at the same FPR"][0]
    )
    gain = bootstrap_mean(
        get_scores_by_seed(PAPER_RUN, "sensitivity")
        - get_scores_by_seed(PAPER_RUN, "cc_one_threshold")
    )
    fisher_run = Run("drive", "plain-fisher")
    fpr_gap = compare_runs(fisher_run, PAPER_RUN, "fp_rate_fov")
    sensitivity_gap = compare_runs(fisher_run, PAPER_RUN, "sensitivity")
    fpr_judgement = judge_difference("Fisher minus hysteresis: FPR", fpr_gap)
    return {
        "Hysteresis beats one threshold at the same FPR": judge_difference(
            "sensitivity", gain
        ),
        f"That gain is {published_gain:.2f} points": judge_condition(
            gain.high >= published_gain, "upper bound", f"sensitivity {gain}"
        ),
        "Hysteresis has a lower FPR than plain Fisher": fpr_judgement._replace(
            evidence=f"{fpr_judgement.evidence}; sensitivity {sensitivity_gap}"
        ),
    }


def _judge_vessel_maps() -> dict[str, Judgement]:
    """Judge the claims of table 1."""
    areas = dict(get_recorded_settings(PAPER_RUN)["partial_areas"])
    subset_area = areas.pop("best subset")
    best_map = max(areas, key=areas.__getitem__)
    best_area = areas[best_map]
    return {
        "The top-hat is the best single map": judge_condition(
            best_map == "tophat",
            "training",
            f"The best is {best_map}, with a partial area of {best_area:.3f}. "
            "Our maps are reconstructions.",
        ),
        "Several maps together beat any one": judge_condition(
            subset_area > best_area,
            "training",
            f"Partial area in training {subset_area:.3f}, against {best_area:.3f}.",
        ),
    }


def _judge_threshold_search() -> dict[str, Judgement]:
    """Judge whether the alternating search finds the optimum of all pairs."""
    gaps = {}
    for dataset in PAPER_DATASETS:
        settings = get_recorded_settings(Run(dataset, "hysteresis-distance"))
        gaps[DATASET_TITLES[dataset]] = 100 * settings["short_of_best_pair"]
    gap_text = "; ".join(f"{title} {gap:.2f}" for title, gap in gaps.items())
    return {
        "The alternating search finds the best pair of thresholds": judge_condition(
            max(gaps.values()) < SEARCH_TOLERANCE_POINTS,
            "training",
            f"Gap to the best of all pairs, in points of sensitivity − FPR: {gap_text}",
        )
    }
