"""The feature vectors on which a run's linear discriminant is fitted."""

from vesselbook.experiments.run import Run
from vesselbook.experiments.training import load_training_set
from vessellib.hysteresis.fisher import ClassFeatures
from vessellib.hysteresis.maps import compute_vessel_maps
from vessellib.hysteresis.training import (
    collect_class_features,
    resize_labels_by_majority,
)
from vessellib.image.preprocessing import Preprocessing
from vessellib.sequences import MAX_CACHED_IMAGES, sample_evenly


def collect_run_features(run: Run, preprocessing: Preprocessing) -> ClassFeatures:
    """Return the five vessel maps' values at the run's labelled training pixels."""
    data = load_training_set(run)
    features = []
    labels = []
    for index in sample_evenly(data.list_labelled_indices(), MAX_CACHED_IMAGES):
        preprocessed = preprocessing(data.images[index])
        features.append(compute_vessel_maps(preprocessed))
        labels.append(resize_labels_by_majority(data.labels[index], preprocessed.fov))
    return collect_class_features(features, labels)
