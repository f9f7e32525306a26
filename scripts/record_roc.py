"""Record the hysteresis classifier's ROC on DRIVE: `python -m scripts.record_roc`."""

import json

import numpy as np

from vesselbook.experiments.provenance import get_provenance
from vesselbook.experiments.run import Run
from vesselbook.experiments.training import train_model
from vesselbook.tables.roc import RECORDED_ROC_PATH, compute_roc_data


def record_roc() -> None:
    """Write the curves and operating points, with the paper's threshold rule."""
    run = Run("drive", "hysteresis-max-fp")
    record = compute_roc_data(train_model(run), run) | get_provenance()
    text = json.dumps(record, default=lambda array: np.round(array, 2).tolist())
    RECORDED_ROC_PATH.write_text(text + "\n")


if __name__ == "__main__":
    record_roc()
