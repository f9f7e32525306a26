"""A `tube-fit` model that is retrained as the scribbles change."""

from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from torch import Tensor, nn

from vessellib.image.fov import find_views
from vessellib.inference.polarity import select_channel_and_polarity
from vessellib.inference.quality_control import compute_confidence
from vessellib.loading import load_model
from vessellib.model import Model
from vessellib.nn.batches import Batch
from vessellib.sequences import MAX_CACHED_IMAGES, Arrays
from vessellib.supervised.training import dense_objective, initialise_model
from vessellib.tube_fit.labels import (
    ExpandedScribble,
    InitialPrediction,
    expand_scribble,
    predict_initial_probability,
)
from vessellib.tube_fit.settings import TubeFitSettings
from vessellib.tube_fit.training import fine_tune

MAX_PREDICTION_SIDE_PX = 1400  # set by hand, for a screen
Window = tuple[slice, slice]


class Learner:
    """Trains `tube-fit` at the `quick` profile, and caches what no stroke changes.

    Parameters
    ----------
    images : sequence of (H, W) or (H, W, 3) ndarray
    sample_images : sequence of ndarray
        A few of them, which determine the channel, the polarity and the scale.
    start : Model or None
        The model to fine-tune. By default, the one pretrained on synthetic images.
    bright : bool, optional
        Whether vessels are bright. By default it is detected.

    Attributes
    ----------
    pretrained_model : Model
        `start`, with the preprocessing of these images.
    model : Model
        The result of the latest retraining.
    """

    def __init__(
        self,
        images: Arrays,
        sample_images: Arrays,
        start: Model | None,
        bright: bool | None = None,
    ) -> None:
        start = start or load_model("synthetic")
        self._images = images
        self._settings = TubeFitSettings.from_profile("quick", start)
        self.pretrained_model, self._initial_model = self._initialise_models(
            start, sample_images, bright
        )
        self.model = self.pretrained_model
        self._get_views = lru_cache(MAX_CACHED_IMAGES)(self._predict_views)

    def retrain_model(
        self,
        scribbles: Mapping[int, np.ndarray],
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """Train from the pretrained weights, so that the strokes' order is irrelevant.

        `scribbles` has each scribble by its image's index. As soon as
        ``is_cancelled()`` is true, a `CancelledError` is raised.
        """

        def compute_loss(network: nn.Module, batch: Batch) -> Tensor:
            if is_cancelled():
                raise CancelledError
            return dense_objective(network, batch, self._settings.dice)

        start = self.pretrained_model
        images = self._build_labels(scribbles)
        if not images:
            self.model = start
            return
        model = fine_tune(self._initial_model, images, self._settings, compute_loss)
        provenance = {"images": len(images), "starts": start.lineage}
        self.model = replace(model, settings=model.settings | provenance)

    def predict(self, image: np.ndarray) -> np.ndarray:
        """Return the vessel probability, without augmentation and at a limited size."""
        preprocessing = self.model.select_preprocessing(image)
        predict = partial(self.model.predict_probability, quick=True)
        return preprocessing.apply(predict, image, MAX_PREDICTION_SIDE_PX)[0]

    def estimate_confidence(self, image: np.ndarray) -> float:
        """Return the model's confidence in its own mask, from 0 to 1."""
        probability = self.predict(image)
        return compute_confidence(probability, probability > 0.5)

    def _initialise_models(
        self, start: Model, sample_images: Arrays, bright: bool | None
    ) -> tuple[Model, Model]:
        """Return `(pretrained_model, initial_model)` for images like these."""
        views = [image[find_views(image)[0].window] for image in sample_images]
        preprocessing = None
        if not start.is_trained_on_real_images:
            preprocessing = select_channel_and_polarity(start, views, bright)
        pretrained_model, initial_model = initialise_model(
            "tube-fit", start, views, preprocessing, self._settings
        )
        if bright is None or bright == pretrained_model.preprocessing.bright:
            return pretrained_model, initial_model
        # Without a `vessel_width`, a model does not detect each image's polarity.
        preprocessing = replace(pretrained_model.preprocessing, bright=bright)
        model = replace(pretrained_model, preprocessing=preprocessing, vessel_width=0)
        return model, replace(model, method="tube-fit")

    def _predict_views(self, index: int) -> list[tuple[Window, InitialPrediction]]:
        """Return the window and the pretrained prediction of each view of an image."""
        image = self._images[index]
        predict = partial(predict_initial_probability, self.pretrained_model)
        return [(x.window, predict(image[x.window])) for x in find_views(image)]

    def _build_labels(
        self, scribbles: Mapping[int, np.ndarray]
    ) -> list[ExpandedScribble]:
        """Return the training labels of every view that has a stroke."""
        images = []
        for index, scribble in scribbles.items():
            views = self._get_views(index) if scribble.any() else []
            for window, initial in views:
                part = scribble[window]
                if part.any():
                    images.append(expand_scribble(initial, part, self._settings))
        return images
