"""The search for each comparator's loss weight, on the validation images."""

from dataclasses import replace

from vesselbook.experiments.run import Run
from vesselbook.experiments.training import get_settings, train_model
from vessellib.comparators.settings import ComparatorSettings
from vessellib.model import Model

# Set by hand. A lead of under one point of Dice is within the noise of one seed.
MIN_DICE_LEAD = 0.01
MAX_TRIAL_COUNT = 8
WEIGHT_GROWTH = 3


def train_tuned_comparator(run: Run) -> Model:
    """Train a comparator with the loss weight that validates best at `quick`.

    The published weight is kept unless another leads it by `MIN_DICE_LEAD`. While
    the largest weight is the best, a larger one is tried.
    """
    settings = get_settings(run)
    assert isinstance(settings, ComparatorSettings)
    trial = replace(run, profile="quick", seed=0, overrides=())

    def validate(weight: float) -> float:
        return train_model(trial, weight=weight).settings["validation_dice"]

    scores = {weight: validate(weight) for weight in settings.CANDIDATE_WEIGHTS}
    best_weight = max(scores, key=scores.__getitem__)
    while best_weight == max(scores) and len(scores) < MAX_TRIAL_COUNT:
        larger_weight = round(WEIGHT_GROWTH * best_weight, 4)
        scores[larger_weight] = validate(larger_weight)
        best_weight = max(scores, key=scores.__getitem__)
    published_weight = settings.CANDIDATE_WEIGHTS[0]
    if scores[best_weight] <= scores[published_weight] + MIN_DICE_LEAD:
        best_weight = published_weight
    model = train_model(run, weight=best_weight)
    return replace(model, settings=model.settings | {"tried": scores})
