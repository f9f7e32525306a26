"""The recorded tables that `vessellib table` prints. To add one, add an entry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from vesselbook.experiments.catalogue import ABLATION_RECIPES, TABLE_1_RECIPES, TABLES
from vesselbook.tables import (
    annotator_tables,
    gpu_tables,
    guo_claims,
    guo_tables,
    hysteresis_claims,
    hysteresis_tables,
    measurement_tables,
    model_tables,
    provenance_tables,
    quality_control_table,
    results,
    speed,
    tube_fit_tables,
)
from vessellib.errors import InputError


@dataclass(frozen=True)
class NamedTable:
    """The function that builds a table, its caption, and its decimal places."""

    build: Callable[[], pd.DataFrame]
    caption: str
    digits: int | None = 1


BOOK_TABLES = {
    "headline": NamedTable(results.build_headline_table, results.HEADLINE_CAPTION),
    "published": NamedTable(
        guo_tables.build_published_table, "Dice in %, as Guo et al. publish it."
    ),
    "reproduction": NamedTable(
        guo_tables.build_reproduction_table,
        "Published and recorded Dice in % at 512×512, for all rows of Guo et al.",
    ),
    "guo-table-1": NamedTable(
        partial(guo_tables.build_guo_table, TABLE_1_RECIPES),
        f"The comparison of Guo et al. {guo_tables.GUO_TABLE_CAPTION}",
    ),
    "guo-table-2": NamedTable(
        partial(guo_tables.build_guo_table, ABLATION_RECIPES),
        f"The ablation of Guo et al. {guo_tables.GUO_TABLE_CAPTION}",
    ),
    "guo-thresholds": NamedTable(
        partial(guo_tables.build_threshold_table, ABLATION_RECIPES),
        "The ablation at the threshold 0.5 and at the validation threshold, in %.",
    ),
    "guo-sweeps": NamedTable(
        guo_tables.build_sweep_table,
        "The method of Guo et al. with one setting changed, on DRIVE's training split.",
    ),
    "guo-gpu": NamedTable(gpu_tables.build_gpu_table, gpu_tables.GPU_TABLE_CAPTION),
    "guo-claims": NamedTable(
        guo_claims.build_guo_claims_table, "Verdicts on the claims of Guo et al."
    ),
    "comparator-weights": NamedTable(
        guo_tables.build_weight_table,
        "Validation Dice in % of each comparator, by its loss weight.",
    ),
    "operating-points": NamedTable(
        hysteresis_tables.build_operating_point_table,
        "Operating points of the hysteresis classifier on DRIVE, in %.",
    ),
    "hysteresis-claims": NamedTable(
        hysteresis_claims.build_hysteresis_claims_table,
        "Verdicts on the claims of Condurache and Aach.",
    ),
    "training-size": NamedTable(
        tube_fit_tables.build_training_size_table,
        "Dice in % of tube-fit, by the size of its training.",
    ),
    "pretraining": NamedTable(
        tube_fit_tables.build_pretraining_table,
        "Dice in % with and without pretraining.",
    ),
    "scribbled-images": NamedTable(
        tube_fit_tables.build_effort_table,
        "Dice in % on DCA1, by the number of scribbled images.",
    ),
    "human-scribbles": NamedTable(
        tube_fit_tables.build_human_scribble_table,
        "Dice in % from two people's scribbles.",
    ),
    "fine-tuning": NamedTable(
        tube_fit_tables.build_fine_tuning_table,
        "Packaged models, before and after fine-tuning on scribbles, in %.",
    ),
    "annotator": NamedTable(
        annotator_tables.build_correction_table,
        "Dice in % by the number of a simulated user's corrections.",
    ),
    "calibre": NamedTable(
        model_tables.build_calibre_table,
        "Bias in % and correlation of measured widths, against the first observer.",
        digits=2,
    ),
    "repeatability": NamedTable(
        measurement_tables.build_repeatability_table,
        "Median change in % of each measurement, and the largest in parentheses.",
    ),
    "repeatability-limits": NamedTable(
        measurement_tables.build_tolerance_table,
        "Images whose calibre stays within 5% and whose density stays within 8%.",
    ),
    "repeatability-icc": NamedTable(
        measurement_tables.build_repeatability_icc_table,
        "ICC(2,1) of each measurement over the six versions of each image.",
        digits=2,
    ),
    "agreement": NamedTable(
        measurement_tables.build_agreement_table,
        "Agreement of each measurement with the ground truth, by dataset.",
    ),
    "agreement-by-disease": NamedTable(
        partial(measurement_tables.build_agreement_table, by_group=True),
        "Agreement of each measurement with the ground truth, by diagnosis.",
    ),
    "group-differences": NamedTable(
        measurement_tables.build_group_difference_table,
        "Difference in % from the healthy group: the model's (the ground truth's).",
    ),
    "quality-control": NamedTable(
        quality_control_table.build_quality_control_table,
        "Masks with the status check, by dataset, model and true Dice in %.",
    ),
    "speed": NamedTable(
        partial(speed.build_speedup_table, "Python", "command", "notebook"),
        "Run time, speed-up over a baseline, and peak memory.",
    ),
    "provenance": NamedTable(
        provenance_tables.build_provenance_table,
        "The number of recorded runs by commit, hardware and library versions.",
    ),
}
# The tables of `vessellib reproduce`, with one row for each run and seed.
RUN_TABLES = {
    name: NamedTable(
        partial(results.build_run_table, runs),
        f"Mean scores in % of each run of: vessellib reproduce {name}",
    )
    for name, runs in TABLES.items()
}
NAMED_TABLES = BOOK_TABLES | RUN_TABLES


def get_named_table(name: str) -> NamedTable:
    """Return the entry of `NAMED_TABLES`, or raise an `InputError`."""
    if name not in NAMED_TABLES:
        choices = ", ".join(NAMED_TABLES)
        raise InputError(f"unknown table {name!r}; choose from {choices}")
    return NAMED_TABLES[name]
