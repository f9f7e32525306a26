"""Scoring a directory of predicted masks against the ground truth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from vessellib.batch.agreement_table import (
    build_agreement_rows,
    format_agreement_rows,
    measure_pair,
)
from vessellib.batch.groups import get_group
from vessellib.batch.inputs import (
    RelativePaths,
    convert_to_path,
    find_fov_paths,
    group_by_mirrored_directory,
)
from vessellib.batch.parallel import lock_if_large, map_with_progress
from vessellib.batch.results_directory import (
    SUMMARY_NAME,
    read_table,
    warn_about_mixed_models,
)
from vessellib.batch.status import format_error_status
from vessellib.datasets.public import list_dataset_files
from vessellib.errors import InputError
from vessellib.image.fov import field_of_view
from vessellib.io.files import OutputWriter
from vessellib.io.images import read_image
from vessellib.io.labels import is_label_file, read_fov, read_mask
from vessellib.io.listing import list_masks, note_skipped_files
from vessellib.io.naming import (
    KIND_WORDS,
    ImageNameIndex,
    contains_word,
    get_normalised_stem,
    get_stem,
)
from vessellib.io.pairing import pair_labels
from vessellib.io.tables import Row, encode_csv
from vessellib.metrics import SCORE_NAMES, average_scores, score

SCORE_COLUMNS = ("file", *SCORE_NAMES, "tp", "fp", "fn", "tn", "region", "status")


@dataclass(frozen=True)
class Evaluation:
    """The scores of a set of masks.

    Attributes
    ----------
    rows : list of dict
        One per image: its scores, or a `status` that starts with "error".
    means : dict of str to float
        Each score's mean over the images for which it is defined (not NaN).
    counts : dict of str to int
        The number of those images, for each score.
    agreement : list of dict
        With ``agreement=True``, one row per group and measurement: `group` (None for
        all images), `measurement`, and the attributes of an `Agreement`.
    """

    rows: list[Row]
    means: dict[str, float]
    counts: dict[str, int]
    agreement: list[Row] = field(default_factory=list)

    def __str__(self) -> str:
        scored_rows = [row for row in self.rows if row["status"] == "ok"]
        lines = {"images": str(len(scored_rows))}
        if len(scored_rows) < len(self.rows):
            lines["failed"] = f"{len(self.rows) - len(scored_rows)} (in no mean)"
        if scored_rows:
            lines["region"] = scored_rows[0]["region"]
        for name, count in self.counts.items():
            if count:
                lines[name] = f"{self.means[name]:.4f}"
            elif scored_rows and name != "auc":  # which needs probability maps
                lines[name] = "undefined"
            if 0 < count < len(scored_rows):
                undefined_count = len(scored_rows) - count
                lines[name] += f" (mean of {count}; undefined for {undefined_count})"
        text = "\n".join(f"{name:<12} {value}" for name, value in lines.items())
        if self.agreement:
            text += f"\n\n{format_agreement_rows(self.agreement)}"
        return text


@dataclass(frozen=True)
class _Case:
    """The files of one image. Without a `fov`, it is detected in any `image`."""

    name: str
    prediction: Path | None
    truth: Path | None
    fov: Path | None = None
    image: Path | None = None

    @property
    def probability(self) -> Path | None:
        """The probability map beside the prediction, if there is one."""
        if self.prediction is None:
            return None
        stem = get_stem(self.prediction).removesuffix("_mask")
        path = self.prediction.with_name(f"{stem}_probability.png")
        return path if path.is_file() else None


def evaluate_files(
    prediction_directory: str | Path,
    truth_directory: str | Path | None = None,
    *,
    dataset: str | None = None,
    split: str = "test",
    recursive: bool = False,
    fov: str | Path | None = None,
    observer: str | None = None,
    agreement: bool = False,
    output_path: str | Path | None = None,
    overwrite: bool = False,
    format_status: Callable[[str], str] = str,
) -> Evaluation:
    """Score predicted masks against the ground truth, paired by name.

    An unreadable file, and a prediction or ground truth without its counterpart, gets
    a row whose `status` starts with "error", and is left out of the means.

    Parameters
    ----------
    prediction_directory : str or Path
        The masks. The AUC needs the probability maps of `segment_files` beside them.
    truth_directory : str or Path, optional
    dataset, split : str, optional
        A public dataset's first observer, in place of `truth_directory`.
    recursive : bool
        Whether to include subdirectories, which the ground truth may mirror. The
        column `group` names the top-level one.
    fov : str or Path, optional
        A directory of field-of-view masks, or one file for all. By default, scores
        are of the whole image, or of a dataset's field of view.
    observer : str, optional
        Where an image has several masks: a substring of the name of the one to use.
    agreement : bool
        Whether to measure both masks of each image, which takes longer than scoring
        them, and to compare the measurements over all images and in each group.
    output_path : str or Path, optional
        A CSV file for the scores of each image.
    overwrite : bool
        Whether to replace a file that vessellib did not write. Inputs never are.
    format_status : callable, optional
        Rewrites an error's status. The command line uses it to name its flags.

    Returns
    -------
    Evaluation
    """
    prediction_directory = convert_to_path(prediction_directory)
    predictions = _list_predictions(prediction_directory, recursive)
    if truth_directory and not dataset:
        truth_root = convert_to_path(truth_directory)
        cases = _pair_with_directory(predictions, truth_root, fov, observer)
        cases += _find_unpredicted_cases(predictions, truth_root, recursive)
    elif dataset and not (truth_directory or fov or observer):
        cases = _pair_with_dataset(predictions, dataset, split)
    else:
        raise InputError("give either truth_directory, with any fov, or dataset")
    writer = OutputWriter(_list_case_files(cases), overwrite)
    if output_path:
        writer.check_table(convert_to_path(output_path))
    summary_rows = read_table(prediction_directory / SUMMARY_NAME)
    warn_about_mixed_models(prediction_directory, summary_rows)

    def build_row(case: _Case) -> Row:
        try:
            cells = _score_case(case, agreement)
        except Exception as error:  # no file may stop the batch
            path = case.prediction or case.truth or Path(case.name)
            cells = {"status": format_status(format_error_status(path, error))}
        if recursive:
            cells["group"] = get_group(PurePosixPath(case.name))
        return {"file": case.name} | cells

    rows = map_with_progress(build_row, cases)
    if output_path:
        writer.write(convert_to_path(output_path), encode_csv(rows, SCORE_COLUMNS))
    scored_rows = [row for row in rows if row["status"] == "ok"]
    counts = {
        name: sum(not math.isnan(row[name]) for row in scored_rows)
        for name in SCORE_NAMES
    }
    agreement_rows = build_agreement_rows(scored_rows) if agreement else []
    return Evaluation(rows, average_scores(scored_rows), counts, agreement_rows)


def _list_predictions(directory: Path, recursive: bool) -> RelativePaths:
    """Return the files named *_mask, or all if there are none, with relative paths."""
    paths = list_masks(directory, recursive)
    predictions = [path for path in paths if get_stem(path).endswith("_mask")] or paths
    skipped_paths = sorted(set(paths) - set(predictions))
    note_skipped_files(directory, skipped_paths, "files that are not named *_mask")
    return {path: PurePosixPath(path.relative_to(directory)) for path in predictions}


def _pair_with_directory(
    predictions: RelativePaths,
    truth_root: Path,
    fov: str | Path | None,
    observer: str | None,
) -> list[_Case]:
    """Return a case for each prediction, with its ground truth if it has one."""
    truths = {}
    groups = group_by_mirrored_directory(predictions, truth_root)
    for directory, paths in groups.items():
        truths.update(pair_labels(paths, directory, "mask", observer, True))
    fov_paths = find_fov_paths({path: predictions[path] for path in truths}, fov)
    return [
        _Case(str(relative_path), path, truths.get(path), fov_paths.get(path))
        for path, relative_path in predictions.items()
    ]


def _find_unpredicted_cases(
    predictions: RelativePaths, truth_root: Path, recursive: bool
) -> list[_Case]:
    """Return a case for each ground-truth mask that no prediction is named like."""
    groups = group_by_mirrored_directory(predictions, truth_root)
    indices = {directory: ImageNameIndex(paths) for directory, paths in groups.items()}
    other_label_words = f"{KIND_WORDS['fov']}|{KIND_WORDS['scribble']}"
    cases = []
    for path in list_masks(truth_root, recursive):
        if path.parent in indices and indices[path.parent].find_images(path):
            continue
        if contains_word(get_normalised_stem(path), other_label_words):
            continue
        if is_label_file(path, allow_soft_edges=True):
            cases.append(_Case(path.relative_to(truth_root).as_posix(), None, path))
    return cases


def _pair_with_dataset(
    predictions: RelativePaths, dataset: str, split: str
) -> list[_Case]:
    """Return a case for each image of a dataset, and for each other prediction."""
    name_index = ImageNameIndex(predictions)
    unpaired = dict(predictions)
    cases = []
    for files in list_dataset_files(dataset, split).values():
        image = files["image"]
        matches = name_index.find_images(image)
        if len(matches) > 1:
            raise InputError(
                f"{matches[0]} and {matches[1]} both match {image.name}; keep one"
            )
        prediction = matches[0] if matches else None
        name = image.name
        if prediction:
            name = str(predictions[prediction])
            unpaired.pop(prediction, None)
        cases.append(_Case(name, prediction, files["mask"], files.get("fov"), image))
    return cases + [_Case(str(name), path, None) for path, name in unpaired.items()]


def _list_case_files(cases: Sequence[_Case]) -> list[Path]:
    paths = []
    for case in cases:
        paths += [case.prediction, case.probability, case.truth, case.fov, case.image]
    return [path for path in paths if path]


def _score_case(case: _Case, agreement: bool) -> Row:
    """Return the scores of `case`, with the region in which they were computed."""
    if case.prediction is None:
        raise InputError("no prediction is named like it")
    if case.truth is None:
        raise InputError("no ground truth is named like it")
    fov = None
    if case.fov:
        fov = read_fov(case.fov)
    elif case.image:
        fov = field_of_view(read_image(case.image))
    probability = read_image(case.probability) if case.probability else None
    prediction = read_mask(case.prediction)
    truth = read_mask(case.truth)
    with lock_if_large(truth.shape):
        scores = score(prediction, truth, probability, fov)
        measurements = measure_pair(prediction, truth, fov) if agreement else {}
    region = "whole image" if fov is None else "field of view"
    return {**scores, **measurements, "region": region, "status": "ok"}
