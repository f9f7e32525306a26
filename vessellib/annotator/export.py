"""Export of the corrected masks, as a results directory like that of `segment`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from vessellib.annotator.image_editor import ImageEditor
from vessellib.annotator.workspace import Workspace
from vessellib.batch.segment import segment_files
from vessellib.inference.quality_control import OK_STATUS
from vessellib.io.tables import Row
from vessellib.model import Model, Segmentation

# The cells of summary.csv for a mask that the current model did not predict.
SAVED_PREDICTION_CELLS = {"model": "saved prediction", "model_checksum": ""}
MASK_FILE_CELLS = {"model": "existing mask", "model_checksum": ""}


def export_masks(
    workspace: Workspace,
    model: Model,
    open_editor: Callable[[int, np.ndarray], ImageEditor],
    overwrite: bool = False,
) -> list[Row]:
    """Write every image's corrected mask and measurements, and return their rows.

    ``open_editor(index, image)`` must predict with `model` where it needs a model.
    """
    indices = {path: index for index, path in enumerate(workspace.image_paths)}

    def segment_image(path: Path, image: np.ndarray) -> tuple[Segmentation, Row]:
        editor = open_editor(indices[path], image)
        annotation = editor.annotation
        mask = editor.mask
        fov = editor.prediction.fov | mask  # a stroke may extend the field of view
        segmentation = replace(editor.prediction, mask=mask, fov=fov)
        cells: Row = {
            "strokes": len(annotation.strokes),
            "done": "yes" if annotation.is_done else "no",
        }
        if editor.mask_path:
            cells |= MASK_FILE_CELLS
        elif editor.saved_prediction:
            cells |= SAVED_PREDICTION_CELLS
        if annotation.is_done:  # the user has checked it
            segmentation = replace(segmentation, status=OK_STATUS)
        return segmentation, cells

    return segment_files(
        workspace.image_paths,
        model,
        workspace.output_directory,
        channel=workspace.channel,
        overwrite=overwrite,
        segment_image=segment_image,
    )
