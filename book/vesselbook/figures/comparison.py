"""The masks of several methods on one test image."""

from collections.abc import Mapping, Sequence

from vesselbook.experiments.data import describe_run, load_sample
from vesselbook.experiments.run import Run
from vesselbook.experiments.training import train_model
from vesselbook.figures.panels import (
    find_vessel_window,
    get_ground_truth_panel,
    show_panels,
)
from vesselbook.figures.rendering import get_error_legend, render_error_map
from vessellib.model import Model
from vessellib.samples import Sample


def show_method_comparison(
    run: Run,
    recipes: Sequence[str],
    image_index: int,
    caption: str,
    magnified: bool = False,
) -> None:
    """Train each recipe on the run's data, and show its errors on one test image."""
    sample = load_sample(run, "test", image_index)
    models = {recipe: train_model(run, recipe) for recipe in recipes}
    show_model_errors(models, sample, f"{caption} {describe_run(run)}", magnified)


def show_model_errors(
    models: Mapping[str, Model], sample: Sample, caption: str, magnified: bool = False
) -> None:
    """Show an image, any ground truth, and the errors of each named model."""
    panels = {"image": sample.image} | get_ground_truth_panel(sample)
    for name, model in models.items():
        panels[name] = render_error_map(model.segment(sample.image).mask, sample)
    show_panels(
        panels,
        caption,
        legend=get_error_legend(sample),
        window=find_vessel_window(sample) if magnified else None,
    )
