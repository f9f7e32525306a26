"""`Model`, which segments an image and saves itself, and its result `Segmentation`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from statistics import median_low

import numpy as np

from vessellib.errors import InputError
from vessellib.image.filters import hysteresis_threshold, resize_image
from vessellib.image.fov import View, find_first_outline, find_views, measure_field_size
from vessellib.image.preprocessing import (
    MAX_FIELD_PX,
    Preprocessing,
    merge_view_predictions,
)
from vessellib.image.validation import validate_image, validate_mask, validate_scribble
from vessellib.inference.light_network import LightNetwork
from vessellib.inference.polarity import detect_polarity, is_polarity_confirmed
from vessellib.inference.quality_control import (
    NO_VESSEL_STATUS,
    OK_STATUS,
    ThresholdedPrediction,
    assess_quality,
    get_min_confidence,
)
from vessellib.inference.scale import MIN_FIELD_PX, compute_camera_field, estimate_scale
from vessellib.inference.training_scale import NATIVE_FIELD_KEY, estimate_frame_field
from vessellib.io.files import write_atomically
from vessellib.labels import UNLABELLED
from vessellib.predictor import Predictor
from vessellib.serialization import StoredModel, encode_model, is_model_file


@dataclass(frozen=True)
class Segmentation:
    """A model's prediction for one image.

    Attributes
    ----------
    mask, fov : (H, W) ndarray of bool
        The vessels, and the field of view that was searched.
    probability : (H, W) ndarray of float32
    preprocessing : Preprocessing
        The working scale and the polarity that were used.
    confidence : float
        How clearly the model separates `mask` from the rest, from 0 to 1. It ranks
        masks, and is no estimate of their Dice. It is NaN if the model's
        probabilities are not calibrated.
    status : str
        "ok", or "check: " and a reason to inspect the mask before using it.
    """

    mask: np.ndarray
    probability: np.ndarray
    fov: np.ndarray
    preprocessing: Preprocessing = Preprocessing()
    confidence: float = np.nan
    status: str = OK_STATUS


@dataclass(frozen=True, eq=False, repr=False)
class Model(Predictor):
    """All that turns an image into a mask. `train` and `load_model` return one.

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
    vessel_width : float
        If not 0, the model detects each image's polarity. It resizes an image that
        has no round aperture until its main vessels are about this many pixels wide.
    """

    vessel_width: float = 0

    def __repr__(self) -> str:
        count = sum(array.size for array in self.classifier.weights.values())
        return f"<Model {self.method!r}: {count:,} weights, {self.preprocessing}>"

    @property
    def is_calibrated(self) -> bool:
        """Whether its probabilities give a `confidence`, as the light U-Net's do."""
        return isinstance(self.classifier, LightNetwork)

    @property
    def adapts_scale(self) -> bool:
        """Whether it finds the working scale of a crop or a mosaic."""
        return bool(self.vessel_width) or NATIVE_FIELD_KEY in self.settings

    def segment(
        self,
        image: np.ndarray,
        fov: np.ndarray | None = None,
        *,
        field: int | None = None,
        threshold: float | None = None,
        channel: int | None = None,
        scribble: np.ndarray | None = None,
    ) -> Segmentation:
        """Find the vessels in an image.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) ndarray
            Grey or RGB, of any numeric type and range. With `channel`, (H, W, C).
        fov : (H, W) ndarray of bool, optional
            The field of view. By default it is detected in the image.
        field : int, optional
            Working pixels across the field of view, in place of the model's choice.
        threshold : float, optional
            The minimum probability of a vessel pixel, in place of the model's two
            thresholds. The result's `confidence` and `status` describe that mask.
        channel : int, optional
            Index, from 0, of the one channel to segment, as a grey image.
        scribble : (H, W) ndarray, optional
            Strokes that correct the result: 0 unlabelled, 128 background, 255 vessel.
            Every stroke pixel has its label in the mask. A vessel stroke adds a vessel
            of the width that the image shows. A background stroke along a vessel
            removes its full width, and a short one across it removes that branch.
            `probability` is 0 or 1 wherever a stroke decided the label, and `fov`
            includes the vessel strokes.

        Returns
        -------
        Segmentation
        """
        check_overrides(field, threshold)
        if channel is not None:
            image = _select_channel(image, channel)
        image = validate_image(image)
        if fov is not None:
            fov = validate_mask(fov, "fov", image.shape[:2])
            if not fov.any():
                raise InputError("fov is empty: no pixel lies inside the field of view")
        if scribble is not None:
            scribble = validate_scribble(scribble, image.shape[:2])

        views = find_views(image, fov)
        if self.adapts_scale and not field:
            aperture = views[0] if fov is None else find_views(image)[0]
            field = self._compute_view_field(image, views[0], aperture)
        preprocessing, predictions = self._predict_views(image, views, field)
        thresholds = self.thresholds if threshold is None else (threshold, threshold)
        predictions = [
            prediction.with_thresholds(thresholds) for prediction in predictions
        ]

        maps = [prediction.probability for prediction in predictions]
        probability, fov = merge_view_predictions(maps, views, image.shape, fov)
        mask = hysteresis_threshold(probability, *thresholds) & fov
        if scribble is not None:
            # Imported here, since SciPy would slow down every other call's start.
            from vessellib.inference.constraints import ScribbleCorrector

            corrector = ScribbleCorrector(image, mask, fov, preprocessing)
            uncorrected = mask
            mask = corrector.apply(scribble)
            fov = fov | mask
            is_decided = (mask != uncorrected) | (scribble != UNLABELLED)
            probability = np.where(is_decided, mask, probability)
            predictions = [
                _overwrite_labels(prediction, view, mask, is_decided)
                for prediction, view in zip(predictions, views, strict=True)
            ]

        limit = get_min_confidence(self.method)
        confidence, status = assess_quality(predictions, self.is_calibrated, limit)
        if not mask.any():  # resizing or `fov` may remove all that a view found
            confidence = 0.0 if self.is_calibrated else np.nan
            status = NO_VESSEL_STATUS
        return Segmentation(mask, probability, fov, preprocessing, confidence, status)

    def select_preprocessing(
        self,
        image: np.ndarray,
        outline: np.ndarray | None = None,
        field: int | None = None,
    ) -> Preprocessing:
        """Return the preprocessing of one view: the model's own, or an estimated one.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) ndarray
            It matters only if `adapts_scale` is true.
        outline : (N, 2) ndarray, optional
            The field of view's outline. By default it is detected in the image.
        field : int, optional
            Working pixels across the field of view, in place of the model's choice.

        Returns
        -------
        Preprocessing
        """
        check_overrides(field, None)
        if not self.adapts_scale:
            field = field or self.preprocessing.field
            return replace(self.preprocessing, field=int(field))
        image = validate_image(image)
        if outline is None:
            outline = find_first_outline(image)
        field = field or compute_camera_field(self, outline, image.shape)
        return self._probe_image(image, outline, field)

    def for_study(self, images: Iterable[np.ndarray]) -> Model:
        """Return a copy whose default scale and polarity suit the images of a study.

        Every whole photograph then has that scale, whatever its size. So does any
        other image whose main vessels are within a factor of 1.3 of the usual width.

        Parameters
        ----------
        images : iterable of (H, W) or (H, W, 3) ndarray
            A sample of the study's images. Five are enough.

        Returns
        -------
        Model
        """
        _check_image_collection(images)
        if not self.vessel_width:
            return self
        estimates = [self.select_preprocessing(image) for image in images]
        if not estimates:
            return self
        field = median_low(estimate.field for estimate in estimates)
        bright_count = sum(estimate.bright for estimate in estimates)
        bright = bright_count > len(estimates) / 2
        preprocessing = replace(self.preprocessing, field=field, bright=bright)
        settings = dict(self.settings)
        settings.pop("max_field", None)
        return replace(self, preprocessing=preprocessing, settings=settings)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the model as one safetensors file.

        Parameters
        ----------
        path : str or Path
        overwrite : bool
            Whether to replace a file that is not a vessellib model.
        """
        path = Path(path)
        has_content = path.is_file() and path.stat().st_size > 0
        if has_content and not overwrite and not is_model_file(path):
            advice = "pass overwrite=True to replace it"
            raise InputError(f"{path}: is not a model; {advice}")
        stored = StoredModel(
            method=self.method,
            settings=self.settings,
            preprocessing=self.preprocessing,
            thresholds=self.thresholds,
            vessel_width=self.vessel_width,
            architecture=self.classifier.architecture,
            weights=self.classifier.weights,
            test_time_augmentation=self.classifier.test_time_augmentation,
        )
        write_atomically(path, encode_model(stored))

    def _compute_view_field(
        self, image: np.ndarray, view: View, aperture: View
    ) -> int | None:
        """Return the field that gives `view` the scale of a round `aperture`."""
        shape = image[aperture.window].shape
        camera_field = compute_camera_field(self, aperture.outline, shape)
        if camera_field is None:
            return None
        zoom = camera_field / measure_field_size(aperture.outline, shape)
        field = zoom * measure_field_size(view.outline, image[view.window].shape)
        return round(np.clip(field, MIN_FIELD_PX, MAX_FIELD_PX))

    def _probe_image(
        self, image: np.ndarray, outline: np.ndarray, field: int | None
    ) -> Preprocessing:
        """Return the polarity that a probe finds, and the scale if `field` is None."""
        if not self.vessel_width:  # the polarity is that of the training images
            field = field or estimate_frame_field(self, image, outline)
            return replace(self.preprocessing, field=int(field))
        if not field:
            return estimate_scale(self, image, outline, self.vessel_width)
        preprocessing, _ = detect_polarity(self, image, outline)
        return replace(preprocessing, field=int(field))

    def _predict_views(
        self, image: np.ndarray, views: list[View], field: int | None
    ) -> tuple[Preprocessing, list[ThresholdedPrediction]]:
        """Return the preprocessing that suits the first view, and all predictions."""

        @cache
        def predict_view(
            preprocessing: Preprocessing, index: int
        ) -> ThresholdedPrediction:
            view = views[index]
            preprocessed = preprocessing(image[view.window], view.outline)
            return ThresholdedPrediction(self.predict_probability(preprocessed))

        # With a known field, the prediction itself usually confirms the polarity, and
        # no probe is needed. It is judged at 0.5, so no threshold changes the result.
        preprocessing = self.preprocessing
        needs_probe = self.adapts_scale
        if field:
            preprocessing = replace(preprocessing, field=int(field))
            if needs_probe and is_polarity_confirmed(predict_view(preprocessing, 0)):
                needs_probe = False
        if needs_probe:
            crop = image[views[0].window]
            preprocessing = self._probe_image(crop, views[0].outline, field)
        indices = range(len(views))
        return preprocessing, [predict_view(preprocessing, index) for index in indices]


def check_overrides(field: int | None, threshold: float | None) -> None:
    """Raise an `InputError` unless `field` and `threshold` are None or valid."""
    is_valid_field = isinstance(field, Real) and MIN_FIELD_PX <= field <= MAX_FIELD_PX
    if field is not None and not is_valid_field:
        raise InputError(
            f"field={field!r} must be a number from {MIN_FIELD_PX} to {MAX_FIELD_PX}"
        )
    is_valid_threshold = isinstance(threshold, Real) and 0 < float(threshold) < 1
    if threshold is not None and not is_valid_threshold:
        raise InputError(f"threshold={threshold!r} must be a number between 0 and 1")


def _overwrite_labels(
    prediction: ThresholdedPrediction,
    view: View,
    mask: np.ndarray,
    is_decided: np.ndarray,
) -> ThresholdedPrediction:
    """Return a view's `prediction` with the labels of `mask` where `is_decided`."""
    mask = mask[view.window]
    is_decided = is_decided[view.window]
    shape = prediction.probability.shape
    probability = prediction.probability * (1 - resize_image(is_decided, shape))
    probability += resize_image(mask & is_decided, shape)
    return replace(prediction, probability=probability)


def _select_channel(image: np.ndarray, channel: int) -> np.ndarray:
    """Return one channel of an (H, W, C) image. A grey image has only channel 0."""
    if np.ndim(image) not in (2, 3):
        raise InputError(f"image must have shape (H, W, C), not {np.shape(image)}")
    channels = np.atleast_3d(image)
    channel_count = channels.shape[2]
    is_integer = isinstance(channel, Integral) and not isinstance(channel, bool)
    if not (is_integer and 0 <= channel < channel_count):
        raise InputError(
            f"channel={channel!r} must be an integer from 0 to {channel_count - 1}, "
            f"for an image of shape {np.shape(image)}"
        )
    return channels[..., channel]


def _check_image_collection(images: object) -> None:
    """Raise an `InputError` if `images` is a path or one image, and not several."""
    if isinstance(images, str) or not isinstance(images, Iterable):
        raise InputError(f"images must hold arrays, but is a {type(images).__name__}")
    if not isinstance(images, np.ndarray):
        return
    is_colour_image = images.ndim == 3 and images.shape[2] <= 4
    if images.ndim < 3 or is_colour_image:
        raise InputError(f"images is one array of shape {images.shape}; pass [image]")
