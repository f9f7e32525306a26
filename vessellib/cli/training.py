"""Arguments of `vessellib train`."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import command, option

from vessellib.assignments import parse_assignments
from vessellib.cli import options
from vessellib.errors import InputError


@command("train")
@option("--out", type=Path, required=True, help="The model file to write.")
@option("--images", type=Path, help="Directory of images.")
@option("--scribbles", type=Path, help="Directory of scribbles.")
@options.masks_option
@options.dataset_option
@option(
    "--method",
    help="tube-fit (the default for scribbles), full (for masks), edge-aware, "
    "baseline, full-sup, hysteresis, gated-crf, saliency, cyclemix or dbdm.",
)
@option("--from", "start", help="A model to fine-tune: fundus, angiogram, or a file.")
@option("--profile", default="standard", help="quick, standard or paper.")
@options.seed_option
@option("--device", default="auto", help="auto, cpu, cuda or mps.")
@options.scribble_values_option
@option("--set", "assignments", multiple=True, help="NAME=VALUE of a hyperparameter.")
@option("--validation-images", type=Path, help="Directory of validation images.")
@option("--validation-masks", type=Path, help="Directory of their masks.")
@options.observer_option
@options.channel_option
@options.overwrite_option
def run_train(
    out: Path,
    assignments: Sequence[str],
    validation_images: Path | None,
    validation_masks: Path | None,
    **keywords: Any,
) -> None:
    """Train a model from scribbles or masks."""
    from vessellib.batch.train import train_and_save

    dataset = keywords["dataset"]
    has_labels = keywords["scribbles"] or keywords["masks"]
    if bool(dataset) == bool(keywords["images"]) or (dataset and has_labels):
        raise InputError("give either --images with its labels, or --dataset")
    if bool(validation_images) != bool(validation_masks):
        raise InputError("give both --validation-images and --validation-masks")
    validation = (validation_images, validation_masks) if validation_images else None
    keywords |= _parse_settings(assignments)
    model = train_and_save(out, validation=validation, **keywords)
    message = f"{out}: trained with {model.method}"
    if validation_images:
        message += f"; validation Dice {model.settings['validation_dice']}"
    print(message)


def _parse_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """Return the values of `--set`, which must not name a function's parameter."""
    from vessellib.batch.train import train_and_save
    from vessellib.training import train

    settings = parse_assignments(assignments)
    reserved_names = {
        *inspect.signature(train).parameters,
        *inspect.signature(train_and_save).parameters,
    }
    for name in settings.keys() - {"profile", "seed", "device"}:
        if name in reserved_names:
            raise InputError(f"unknown setting {name!r}")
    return settings
