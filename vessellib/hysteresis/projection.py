"""A fitted discriminant, and the rules that set its two thresholds (section 3.2)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from vessellib.hysteresis.settings import HysteresisSettings
from vessellib.hysteresis.thresholds import (
    HysteresisROC,
    compute_hysteresis_roc,
    find_fisher_threshold,
    find_threshold_at_fpr,
    find_threshold_at_sensitivity,
    optimise_thresholds,
)
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.predictor import Predictor
from vessellib.sequences import Arrays

# The candidate thresholds, as quantiles of the vessel pixels' scores. Set by hand.
LEVEL_QUANTILES = np.linspace(0.02, 0.98, 97)


@dataclass
class Projection:
    """Fisher's linear discriminant with its training scores, before any thresholds.

    Attributes
    ----------
    model : Predictor
        Its thresholds are not yet fitted.
    settings : HysteresisSettings
    scores, labels : sequence of (H, W) ndarray
        Of the training images, at the working scale.
    has_masks : bool
        Whether the labels are masks, and not scribbles.
    """

    model: Predictor
    settings: HysteresisSettings
    scores: Arrays
    labels: Arrays
    has_masks: bool

    @cached_property
    def roc(self) -> HysteresisROC:
        """The training result of every pair of candidate thresholds."""
        levels = np.quantile(self.collect_scores(VESSEL), LEVEL_QUANTILES)
        levels = np.unique(levels.astype(np.float32))
        return compute_hysteresis_roc(self.scores, self.labels, levels)

    def collect_scores(self, label: int) -> np.ndarray:
        """Return the scores of all training pixels that have `label`."""
        pairs = zip(self.scores, self.labels, strict=True)
        return np.hstack([score[labels == label] for score, labels in pairs])

    def fit_thresholds(self, rule: str, **overrides: Any) -> Predictor:
        """Set the pessimist's and the optimist's threshold.

        Parameters
        ----------
        rule : str
            One of the rules that `HysteresisSettings.rule` describes.
        **overrides
            The rule's parameters, such as ``alpha_m=0.1``, in place of `settings`.

        Returns
        -------
        Predictor
            A copy of `model` with those thresholds.
        """
        if rule == "auto":
            rule = "dice" if self.has_masks else "height"
        settings = self.settings.with_overrides(rule=rule, **overrides)
        stored_settings = self.model.settings | settings.model_dump()
        if rule in ("dice", "distance"):
            criterion = self.roc.dice if rule == "dice" else self.roc.distance
            indices = optimise_thresholds(criterion)[-1]
            pessimist, optimist = self.roc.levels[list(indices)]
            # The paper asks whether this search reaches the global maximum.
            shortfall = np.tril(criterion).max() - criterion[indices]
            stored_settings["short_of_best_pair"] = float(shortfall)
        elif rule == "budget":
            pessimist, optimist = find_thresholds_in_budget(self.roc, settings.budget)
        else:
            pessimist, optimist = find_thresholds_from_scores(
                self.collect_scores(VESSEL), self.collect_scores(BACKGROUND), settings
            )
        thresholds = (float(max(pessimist, optimist)), float(optimist))
        return replace(self.model, thresholds=thresholds, settings=stored_settings)


def find_thresholds_from_scores(
    vessel: np.ndarray, background: np.ndarray, settings: HysteresisSettings
) -> tuple[float, float]:
    """Apply a rule that needs only the scores of each class, and no connectivity.

    Parameters
    ----------
    vessel : (V,) ndarray of float
    background : (B,) ndarray of float
    settings : HysteresisSettings
        Its rule is "equations", "max-fp", "fisher" or "height".

    Returns
    -------
    pessimist, optimist : float
    """
    if settings.rule == "equations":
        pessimist = find_threshold_at_fpr(background, settings.alpha_p)  # eq. (1)
        optimist = find_threshold_at_sensitivity(vessel, settings.alpha_o)  # eq. (2)
    elif settings.rule == "max-fp":  # section 4
        pessimist = find_threshold_at_fpr(background, settings.alpha_p)
        optimist = find_threshold_at_fpr(background, settings.alpha_m)
    elif settings.rule == "fisher":
        pessimist = find_fisher_threshold(vessel, background)
        optimist = pessimist
    else:
        pessimist = find_threshold_at_sensitivity(vessel, 0.5)
        optimist = find_threshold_at_height(vessel, background, settings.height)
    return pessimist, optimist


def find_threshold_at_height(
    vessel: np.ndarray, background: np.ndarray, height: float
) -> float:
    """Return the score at the fraction `height` between the two classes' medians."""
    medians = np.array([np.median(background), np.median(vessel)])
    # Interpolate the linear projection: arctanh undoes `FisherClassifier`'s mapping.
    floor, peak = np.arctanh(2 * medians - 1)
    return float(0.5 + 0.5 * np.tanh(floor + height * (peak - floor)))


def find_thresholds_in_budget(roc: HysteresisROC, budget: float) -> tuple[float, float]:
    """Return the most sensitive (pessimist, optimist) with an FPR within `budget`."""
    # If no pair is within the budget, the one with the lowest FPR wins.
    criterion = np.where(roc.fpr <= budget, roc.sensitivity, -roc.fpr)
    pessimist, optimist = np.unravel_index(criterion.argmax(), criterion.shape)
    return float(roc.levels[pessimist]), float(roc.levels[optimist])
