"""Training of the hysteresis classifier, from masks or from scribbles."""

import numpy as np

from vessellib.errors import InputError
from vessellib.hysteresis.fisher import (
    ClassFeatures,
    FisherClassifier,
    Subset,
    search_all_subsets,
    search_forward,
)
from vessellib.hysteresis.maps import MAP_NAMES, compute_vessel_maps
from vessellib.hysteresis.projection import Projection
from vessellib.hysteresis.settings import HysteresisSettings
from vessellib.image.calibration import estimate_preprocessing
from vessellib.image.filters import resize_image
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL
from vessellib.predictor import Predictor
from vessellib.samples import NO_OPTIONS, TrainingOptions, TrainingSet
from vessellib.sequences import MAX_CACHED_IMAGES, Arrays, sample_evenly

# Labelled pixels per class, set by hand: the covariance of five maps needs more than
# five, and the upper limit bounds the time of feature selection.
MIN_PIXEL_COUNT = 10
MAX_PIXEL_COUNT = 200_000


def train_hysteresis(
    data: TrainingSet,
    settings: HysteresisSettings,
    options: TrainingOptions = NO_OPTIONS,
) -> Predictor:
    """Train the linear hysteresis classifier: the discriminant, then its thresholds.

    Parameters
    ----------
    data : TrainingSet
        Images with masks or with scribbles.
    settings : HysteresisSettings
    options : TrainingOptions
        Unused: this method has no pretrained model, objective or checkpoints.

    Returns
    -------
    Predictor

    References
    ----------
    Condurache and Aach (2006), "Vessel segmentation in 2D-projection images using a
    supervised linear hysteresis classifier", ICPR, section 3.2.
    """
    return fit_projection(data, settings).fit_thresholds(settings.rule)


def fit_projection(data: TrainingSet, settings: HysteresisSettings) -> Projection:
    """Compute the vessel maps, select the best subset, and fit its discriminant.

    Parameters
    ----------
    data : TrainingSet
        Of more than 96 labelled images, 96 evenly spaced ones are used.
    settings : HysteresisSettings

    Returns
    -------
    Projection
    """
    preprocessing = estimate_preprocessing(data.images, data.labels, settings.field)
    images = []
    labels = []
    has_masks = True
    for index in sample_evenly(data.list_labelled_indices(), MAX_CACHED_IMAGES):
        image = preprocessing(data.images[index])
        native_labels = data.labels[index]
        images.append(image)
        labels.append(resize_labels_by_majority(native_labels, image.fov))
        if (native_labels == UNLABELLED).any():
            has_masks = False

    classes = collect_class_features([compute_vessel_maps(x) for x in images], labels)
    search = search_all_subsets if settings.search == "full" else search_forward
    areas = search(classes)
    best_subset = max(areas, key=lambda subset: areas[subset])
    classifier = fit_classifier(classes, best_subset)

    # The paper's table 1.
    partial_areas = {
        MAP_NAMES[subset[0]]: area for subset, area in areas.items() if len(subset) == 1
    }
    partial_areas["best subset"] = areas[best_subset]
    stored_settings = {"partial_areas": partial_areas}
    model = Predictor("hysteresis", stored_settings, preprocessing, classifier)
    scores = [model.predict_probability(image) for image in images]
    return Projection(model, settings, scores, labels, has_masks)


def fit_classifier(classes: ClassFeatures, subset: Subset) -> FisherClassifier:
    """Fit Fisher's linear discriminant, scaled to put the class means at -1 and 1.

    Parameters
    ----------
    classes : ClassFeatures
        With the features in the order of `MAP_NAMES`.
    subset : tuple of int
        The features to use.

    Returns
    -------
    FisherClassifier
    """
    direction = classes.compute_direction(subset)
    separation = classes.mean_difference @ direction
    if not separation > 0:
        raise InputError(
            "the vessel maps do not differ between vessel and background pixels; "
            "check that the images are not blank"
        )
    mean_sum = classes.vessel.mean(axis=0) + classes.background.mean(axis=0)
    centre = np.array([mean_sum @ direction / 2])
    weights = {
        "direction": (2 * direction[list(subset)] / separation).astype(np.float32),
        "centre": (2 * centre / separation).astype(np.float32),
    }
    map_names = [MAP_NAMES[feature] for feature in subset]
    return FisherClassifier({"name": "fisher", "maps": map_names}, weights)


def collect_class_features(features: Arrays, labels: Arrays) -> ClassFeatures:
    """Collect the feature vectors of the labelled pixels.

    Parameters
    ----------
    features : sequence of (H, W, N) ndarray
    labels : sequence of (H, W) ndarray of uint8
        0 unlabelled, 128 background, 255 vessel.

    Returns
    -------
    ClassFeatures
        A class of over 200,000 pixels is subsampled with a constant stride.
    """
    classes = {}
    for name, value in {"vessel": VESSEL, "background": BACKGROUND}.items():
        pairs = zip(features, labels, strict=True)
        vectors = np.vstack([maps[label == value] for maps, label in pairs])
        if len(vectors) < MIN_PIXEL_COUNT:
            raise InputError(
                f"the labels have {len(vectors)} {name} pixels inside the field of "
                f"view, but each class needs at least {MIN_PIXEL_COUNT}"
            )
        stride = 1 + len(vectors) // MAX_PIXEL_COUNT
        classes[name] = vectors[::stride].copy()
    return ClassFeatures(**classes)


def resize_labels_by_majority(labels: np.ndarray, fov: np.ndarray) -> np.ndarray:
    """Return `labels` in the shape of `fov`, and unlabelled outside it."""
    vessel = resize_image(labels == VESSEL, fov.shape)
    background = resize_image(labels == BACKGROUND, fov.shape)
    resized = np.where(vessel > background, np.uint8(VESSEL), np.uint8(BACKGROUND))
    is_labelled = fov & (vessel + background > 0)
    resized[~is_labelled] = UNLABELLED
    return resized
