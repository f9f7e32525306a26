"""Tables of the recorded runs of tube-fit: size, pretraining, effort, fine-tuning."""

from dataclasses import replace

import pandas as pd

from vesselbook.experiments.catalogue import (
    DCA1_IMAGE_COUNTS,
    FINE_TUNED_MODELS,
    HUMAN_SCRIBBLE_DATASET,
    PAPER_DATASETS,
    list_dca1_runs,
    list_fine_tuning_runs,
    list_human_runs,
    make_pretrained_run,
)
from vesselbook.experiments.records import (
    format_mean_and_spread,
    get_mean_score,
    get_recorded_settings,
    get_training_minutes,
)
from vesselbook.experiments.run import DATASET_TITLES, Run


def build_training_size_table() -> pd.DataFrame:
    """Return Dice by the size of the training, and its seconds on DRIVE."""
    rows = {}
    drive_runs = {
        "one image, quick": Run("drive", "tube-fit", scribbled=1, profile="quick"),
        "all images, quick": Run("drive", "tube-fit", profile="quick"),
        "all images, standard": Run("drive", "tube-fit"),
        "full, from masks": Run("drive", "full"),
    }
    for label, drive_run in drive_runs.items():
        row = {}
        for dataset in PAPER_DATASETS:
            run = replace(drive_run, dataset=dataset)
            row[DATASET_TITLES[dataset]] = format_mean_and_spread(run)
        rows[label] = row | {"seconds": f"{60 * get_training_minutes(drive_run):.0f}"}
    return pd.DataFrame(rows).T


def build_pretraining_table() -> pd.DataFrame:
    """Return the Dice of both methods with and without the pretrained model."""
    columns = {}
    for dataset in ("drive", "xcad"):
        quick_run = Run(dataset, "tube-fit", profile="quick")
        runs = {
            "pretrained model alone": Run(dataset, "synthetic"),
            "edge-aware, random initialisation, standard": Run(dataset, "edge-aware"),
            "edge-aware, pretrained": make_pretrained_run(dataset),
            "tube-fit, random initialisation": quick_run.with_overrides("no-start"),
            "tube-fit, pretrained": quick_run,
        }
        columns[DATASET_TITLES[dataset]] = {
            label: get_mean_score(run, all_seeds=False) for label, run in runs.items()
        }
    return pd.DataFrame(columns)


def build_effort_table() -> pd.DataFrame:
    """Return Dice on DCA1 by the number of scribbled images."""
    runs = {}
    for count in DCA1_IMAGE_COUNTS:
        label = "1 image" if count == 1 else f"{count or 25} images"
        runs[label] = list_dca1_runs(count)
    forest_run, _ = list_dca1_runs(None)
    runs["25 images, standard profile"] = [forest_run, Run("dca1", "tube-fit")]
    return _compare_with_forest(runs, Run("dca1", "synthetic"))


def build_human_scribble_table() -> pd.DataFrame:
    """Return Dice from two people's scribbles on the same four images."""
    runs = {
        "dense scribbles": list_human_runs("person"),
        "sparse scribbles": list_human_runs("sparse"),
    }
    return _compare_with_forest(runs, Run(HUMAN_SCRIBBLE_DATASET, "synthetic"))


def build_fine_tuning_table() -> pd.DataFrame:
    """Return the Dice of packaged models before and after fine-tuning."""
    rows = {}
    for dataset, model_name in FINE_TUNED_MODELS.items():
        label = f"{model_name} on {DATASET_TITLES[dataset]}"
        rows[label] = [get_mean_score(run) for run in list_fine_tuning_runs(dataset)]
    headings = ["before fine-tuning", "with scribbles", "background strokes only"]
    return pd.DataFrame(rows, index=headings).T


def _compare_with_forest(runs: dict[str, list[Run]], untrained: Run) -> pd.DataFrame:
    """Return a row for each pair of a random forest's run and tube-fit's."""
    rows = {}
    for label, (forest_run, tube_fit_run) in runs.items():
        rows[label] = {
            "pretrained model": get_mean_score(untrained),
            "random forest": get_mean_score(forest_run),
            "tube-fit": get_mean_score(tube_fit_run),
            "trust": 100 * get_recorded_settings(tube_fit_run)["trust"],
        }
    return pd.DataFrame(rows).T
