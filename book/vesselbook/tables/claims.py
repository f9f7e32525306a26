"""Verdicts on a paper's claims, and the rule that judges confidence intervals."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from vesselbook.experiments.records import Difference

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
INCONCLUSIVE = "cannot tell"
NOT_RECORDED = "not recorded"
NOT_CLAIMED = "–"


class Judgement(NamedTuple):
    """The verdict on a claim, the name of the rule that gave it, and the figures."""

    verdict: str
    rule: str
    evidence: str


def name_verdict(holds: bool) -> str:
    """Return the verdict on a claim that is reproduced exactly if it `holds`."""
    return REPRODUCED if holds else NOT_REPRODUCED


def judge_interval(difference: Difference) -> str:
    """Return the verdict on the claim that `difference` is positive."""
    if difference.low <= 0 <= difference.high:
        return INCONCLUSIVE
    return name_verdict(difference.low > 0)


def format_cell(verdict: str, evidence: str) -> str:
    """Return the text of a cell of a claims matrix."""
    return f"{verdict}: {evidence}"


def judge_condition(holds: bool, rule: str, evidence: str) -> Judgement:
    """Return the judgement on a claim that is reproduced exactly if it `holds`."""
    return Judgement(name_verdict(holds), rule, evidence)


def judge_difference(name: str, difference: Difference) -> Judgement:
    """Return the judgement on the claim that the `difference` in `name` is positive."""
    return Judgement(judge_interval(difference), "interval", f"{name} {difference}")


def tabulate_claims(judgements: Mapping[str, Judgement]) -> pd.DataFrame:
    """Return a row for each claim, with the fields of its judgement as columns."""
    return pd.DataFrame(list(judgements.values()), index=list(judgements))
