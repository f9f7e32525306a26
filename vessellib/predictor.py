"""The result of a training: a preprocessing, a pixel classifier and its thresholds."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from vessellib.image.preprocessing import PreprocessedImage, Preprocessing

Weights = dict[str, np.ndarray]

# Set by hand: a normalised image with any structure has a range far above this.
MIN_CONTRAST_RANGE = 0.1


class Classifier(Protocol):
    """A pixel classifier: a network, or Fisher's linear discriminant."""

    architecture: dict[str, Any]  # "name", and the arguments that build it
    weights: Weights
    test_time_augmentation: bool

    def __call__(
        self, preprocessed: PreprocessedImage, quick: bool = False
    ) -> np.ndarray:
        """Return the (H, W) vessel probability. `quick` skips any augmentation."""
        ...


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A trained classifier with its preprocessing. `Model` adds segmenting and files.

    Attributes
    ----------
    method : str
        Name of the method that trained it.
    settings : dict
        Every hyperparameter of the training, and its loss and validation curves.
    preprocessing : Preprocessing
        The working scale, the colour channel, and whether vessels are bright.
    classifier : Classifier
    thresholds : (float, float)
        The pessimist's and the optimist's threshold on the probability.
    """

    method: str
    settings: dict[str, Any]
    preprocessing: Preprocessing
    classifier: Classifier
    thresholds: tuple[float, float] = (0.5, 0.5)

    @property
    def is_trained_on_real_images(self) -> bool:
        """Whether this is any model but the one pretrained on synthetic images."""
        return self.method != "synthetic"

    @property
    def lineage(self) -> list[str]:
        """The methods of the models that it was fine-tuned from, then its own."""
        return [*self.settings.get("starts", []), self.method]

    def predict_probability(
        self, preprocessed: PreprocessedImage, quick: bool = False
    ) -> np.ndarray:
        """Predict the vessel probability at the working scale.

        Parameters
        ----------
        preprocessed : PreprocessedImage
        quick : bool
            Whether to skip test-time augmentation.

        Returns
        -------
        (H, W) ndarray of float32
            0 outside the field of view, and everywhere on a blank image.
        """
        if np.ptp(preprocessed.contrast) < MIN_CONTRAST_RANGE:
            return np.zeros_like(preprocessed.contrast)
        return self.classifier(preprocessed, quick) * preprocessed.fov
