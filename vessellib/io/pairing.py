"""Pairing images with their scribbles, masks and fields of view, by file name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vessellib.errors import InputError, print_note
from vessellib.io.files import normalise_name
from vessellib.io.labels import (
    check_label_format,
    has_background_strokes,
    is_label_file,
    measure_binary_coverage,
)
from vessellib.io.listing import (
    list_files,
    list_subdirectories,
    list_unsupported_files,
    note_skipped_files,
    select_images,
)
from vessellib.io.naming import (
    GROUND_TRUTH_WORDS,
    KIND_WORDS,
    MASK_ONLY_WORDS,
    SEPARATORS,
    UNSUPPORTED_EXTENSION,
    ImageNameIndex,
    contains_word,
    describe_pairing_rule,
    get_label_affix,
    get_stem,
)

# A binary file that covers more of its image is a mask, and not vessel strokes alone.
# Set by hand: simulated vessel strokes cover about 0.6% of a DRIVE image.
MAX_STROKE_COVERAGE = 0.02
MAX_PRINTED_RULES = 4

Candidates = dict[Path, list[Path]]  # image -> the label files named after it


@dataclass(frozen=True)
class LabelledImagePaths:
    """The path of an image, and those of its scribble and its mask if it has them."""

    image: Path
    scribble: Path | None = None
    mask: Path | None = None


def find_labelled_images(
    image_directory: str | Path,
    scribble_directory: str | Path | None = None,
    mask_directory: str | Path | None = None,
    observer: str | None = None,
    *,
    scribble_values: str | None = None,
    strict: bool = False,
) -> list[LabelledImagePaths]:
    """List the images of a directory, each with its scribble and its mask.

    Any of the directories may be the same. A mask is never returned as a scribble.

    Parameters
    ----------
    image_directory : str or Path
    scribble_directory, mask_directory : str or Path, optional
        Without one, no label of that kind is searched for.
    observer : str, optional
        Part of a file name, which selects one of several labels of an image. It
        applies to the masks, or to the scribbles if there is no `mask_directory`.
    scribble_values : str, optional
        The coding of the scribbles, as for `read_scribble`.
    strict : bool
        Whether a label file that cannot be paired is an error, and not only a note.

    Returns
    -------
    list of LabelledImagePaths
        One per image, sorted by name.
    """
    image_directory = Path(image_directory).expanduser()
    images = _list_required_images(image_directory)
    occupied_directories = {image_directory.resolve()}
    if mask_directory is not None:
        mask_directory = Path(mask_directory).expanduser()
        occupied_directories.add(mask_directory.resolve())

    scribble_files: Candidates = {}
    scribbles: dict[Path, Path] = {}
    if scribble_directory is not None:
        directory = Path(scribble_directory).expanduser()
        is_shared = directory.resolve() in occupied_directories
        candidates = _find_candidates(images, directory, "scribble", strict)
        scribble_files = _exclude_masks(candidates, is_shared, scribble_values)
        if not is_shared:
            _report_excluded_masks(directory, candidates, scribble_files, strict)
        scribble_observer = observer if mask_directory is None else None
        scribbles = _select_labels(
            scribble_files, directory, "scribble", scribble_observer
        )

    masks: dict[Path, Path] = {}
    if mask_directory is not None:
        candidates = _find_candidates(images, mask_directory, "mask", strict)
        for image, paths in scribble_files.items():
            resolved = {path.resolve() for path in paths}
            labels = candidates.get(image, [])
            candidates[image] = [
                label for label in labels if label.resolve() not in resolved
            ]
        masks = _select_labels(candidates, mask_directory, "mask", observer)

    return [
        LabelledImagePaths(image, scribbles.get(image), masks.get(image))
        for image in images
    ]


def pair_required_masks(
    image_directory: str | Path, mask_directory: str | Path, observer: str | None = None
) -> dict[Path, Path]:
    """Map each image of a directory to its mask, which every image must have."""
    masks = {}
    for entry in find_labelled_images(
        image_directory, mask_directory=mask_directory, observer=observer, strict=True
    ):
        if entry.mask is None:
            raise InputError(f"{entry.image}: has no mask in {mask_directory}")
        masks[entry.image] = entry.mask
    return masks


def pair_labels(
    images: Sequence[Path],
    directory: Path,
    kind: str,
    observer: str | None = None,
    allow_unmatched: bool = False,
) -> dict[Path, Path]:
    """Pair given files with the masks or the fields of view in a directory.

    Parameters
    ----------
    images : sequence of Path
        Images, or predicted masks.
    directory : Path
    kind : {"mask", "fov"}
    observer : str, optional
        Part of a file name, which selects one of several labels of an image.
    allow_unmatched : bool
        Whether a label without an image is accepted.

    Returns
    -------
    dict of Path to Path
        The label of each of the `images` that has one.
    """
    candidates = _find_candidates(images, directory, kind, not allow_unmatched)
    return _select_labels(candidates, directory, kind, observer)


def pair_fields_of_view(files: Sequence[Path], source: Path | None) -> dict[Path, Path]:
    """Map each file to its field of view. `source` is a directory, or one for all."""
    if source is None:
        return {}
    if source.is_file():
        return dict.fromkeys(files, source)
    fields_of_view = pair_labels(files, source, "fov", allow_unmatched=True)
    for path in files:
        if path not in fields_of_view:
            raise InputError(f"{path}: has no field of view in {source}")
    return fields_of_view


def _list_required_images(directory: Path) -> list[Path]:
    """Return the images of `directory`, of which there must be at least one."""
    images = select_images(directory)
    if images:
        return images
    subdirectories = list_subdirectories(directory)
    if subdirectories:
        raise InputError(
            f"{directory}: holds no images; give the subdirectory that holds them, "
            f"such as {subdirectories[0]}"
        )
    raise InputError(f"{directory}: holds no images")


def _find_candidates(
    images: Sequence[Path], directory: Path, kind: str, strict: bool
) -> Candidates:
    """Group the files of `directory` by the image that they are named after."""
    name_index = ImageNameIndex(images)
    resolved_images = {image.resolve() for image in images}
    files = [*list_files(directory), *list_unsupported_files(directory)]
    files = [path for path in files if path.resolve() not in resolved_images]

    candidates = defaultdict(list)
    unmatched = []
    for path in files:
        matches = name_index.find_images(path)
        if _is_named_as_other_kind(path, matches[0] if matches else None, kind):
            continue
        if len(matches) > 1 and kind != "fov":  # images may share a field of view
            raise InputError(
                f"{matches[0]} and {matches[1].name} both match {path.name}; keep one"
            )
        for image in matches:
            candidates[image].append(path)
        if not matches:
            unmatched.append(path)

    for path in unmatched if strict else ():
        if len(files) == 1 or is_label_file(path, allow_soft_edges=True):
            raise InputError(f"{path}: no image or prediction is named like it")
    if kind != "fov":
        note_skipped_files(directory, unmatched, "files that match no image")
    return dict(candidates)


def _is_named_as_other_kind(label: Path, image: Path | None, kind: str) -> bool:
    """Return whether the name ends in the word of a kind that excludes `kind`."""
    other_kinds = KIND_WORDS.keys() - {kind, "image", "mask"}
    words = "|".join(KIND_WORDS[other_kind] for other_kind in sorted(other_kinds))
    return bool(re.search(rf"(^|[\W_])({words})$", get_label_affix(label, image)))


def _exclude_masks(
    candidates: Candidates, is_shared: bool, scribble_values: str | None
) -> Candidates:
    """Keep the candidates that are scribbles.

    The name decides if it says scribble or mask; otherwise a file with
    background strokes is a scribble. Any other file is ambiguous, and is accepted only
    in a directory that is not shared with images or masks.
    """
    scribbles = defaultdict(list)
    ambiguous = []
    for image, paths in candidates.items():
        for path in paths:
            if contains_word(get_label_affix(path, image), KIND_WORDS["scribble"]):
                scribbles[image].append(path)
            elif _is_named_as_mask(path, image):
                continue
            elif has_background_strokes(path, scribble_values):
                scribbles[image].append(path)
            elif not is_shared:
                ambiguous.append((image, path))

    scribble_rules = {
        describe_pairing_rule(image, path)
        for image, paths in scribbles.items()
        for path in paths
    }
    for image, path in ambiguous:
        is_among_scribbles = (
            describe_pairing_rule(image, path) in scribble_rules
            or "scribble" in path.parent.name.lower()
        )
        if image not in scribbles and not _is_binary_mask(path, is_among_scribbles):
            scribbles[image].append(path)
    return dict(scribbles)


def _is_named_as_mask(label: Path, image: Path) -> bool:
    """Return whether `label`, or a directory apart from `image`, is named as a mask."""
    if contains_word(get_label_affix(label, image), MASK_ONLY_WORDS):
        return True
    directory = label.parent.resolve()
    if directory == image.parent.resolve() or "scribble" in directory.name.lower():
        return False
    return contains_word(directory.name.lower(), GROUND_TRUTH_WORDS)


def _is_binary_mask(path: Path, is_among_scribbles: bool) -> bool:
    """Return whether a file has two values, and is not only sparse vessel strokes."""
    coverage = measure_binary_coverage(path)
    if coverage is None:
        return False  # `read_scribble` will report its format or its coding
    return not is_among_scribbles or coverage > MAX_STROKE_COVERAGE


def _report_excluded_masks(
    directory: Path, candidates: Candidates, scribbles: Candidates, strict: bool
) -> None:
    """Report the images whose only labels in the scribble `directory` are masks."""
    masks = []
    for image in candidates:
        if image in scribbles:
            continue
        path = candidates[image][0]
        masks.append(path)
        if strict and not (scribbles and _is_named_as_mask(path, image)):
            raise InputError(
                f"{path}: is a mask by its name or its pixels, not a scribble; pass "
                f"it with masks=, or rename it to {get_stem(image)}_scribble"
                f"{path.suffix} if it holds strokes"
            )
    note_skipped_files(directory, masks, "masks, which are not scribbles")


def _select_labels(
    candidates: Candidates, directory: Path, kind: str, observer: str | None
) -> dict[Path, Path]:
    """Select one label per image, and print the naming rules that paired them."""
    labels = {
        image: _select_label(image, paths, kind, observer)
        for image, paths in candidates.items()
        if paths
    }
    rule_counts = Counter(
        describe_pairing_rule(image, label) for image, label in labels.items()
    )
    rules = [
        f"{rule} ({count})"
        for rule, count in rule_counts.most_common(MAX_PRINTED_RULES)
    ]
    if rules:
        print_note(f"{directory}: paired {'; '.join(rules)}")
    return labels


def _select_label(
    image: Path, candidates: list[Path], kind: str, observer: str | None
) -> Path:
    """Return the one label of `image`, from files that may include its photograph."""
    labels = [
        path for path in candidates if not UNSUPPORTED_EXTENSION.search(path.name)
    ]
    if len(labels) > 1:
        flat = [path for path in labels if is_label_file(path, allow_soft_edges=True)]
        labels = flat or labels
    if not labels:
        check_label_format(candidates[0])

    affixes = {path: get_label_affix(path, image) for path in labels}
    if kind != "mask":
        named = [path for path in labels if re.search(KIND_WORDS[kind], affixes[path])]
        if named:
            labels = [path for path in labels if path in named or not affixes[path]]

    choices = ", ".join(
        affixes[path].strip(SEPARATORS) or path.suffix for path in labels
    )
    search_text = normalise_name(observer or "")
    selected = [
        path for path in labels if search_text in affixes[path] + path.suffix.lower()
    ]
    if not selected:
        raise InputError(f"{image}: has no label by {observer!r}, only {choices}")
    if len(selected) > 1:
        advice = f"pass observer= one of {choices}" if kind == "mask" else "keep one"
        raise InputError(
            f"{selected[0]} and {selected[1].name} both stand for {image.name}; "
            f"{advice}"
        )
    return selected[0]
