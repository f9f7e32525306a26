"""File names: the kind of file that a name indicates, and the image it refers to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from vessellib.errors import InputError
from vessellib.io.files import normalise_name

IMAGE_EXTENSION = re.compile(
    r"\.(png|jpe?g|jfif|jp2|tiff?|btf|tf[28]|bmp|gif|p[bgpn]m|webp|avif|tga"
    r"|dcm|dicom|ima)(\.gz)?$",
    re.IGNORECASE,
)
# Formats that hold images or labels, but that vessellib does not read.
UNSUPPORTED_EXTENSION = re.compile(
    r"\.(np[yz]|nii|nrrd|mh[ad]|mat|h5|hdf5|psd|xcf|hei[cf]|jxl"
    r"|czi|nd2|lif|lsm|oi[bfr]|ims|vsi|svs|ndpi"  # microscopes
    r"|e2e|fd[as]|dng|cr[23]|nef|arw|avi|mp4|mov)(\.gz)?$",  # OCT, cameras and video
    re.IGNORECASE,
)

# Regular expressions for the words in a name that give the kind of file.
GROUND_TRUTH_WORDS = r"masks?|gt|groundtruth|truth|manual\d?|\d(st|nd)_?(ho|manual)"
# A scribble may be called a label too, but never one of these.
MASK_ONLY_WORDS = f"{GROUND_TRUTH_WORDS}|seg(mentation)?|vessels?|pred|av|ah|vk"
KIND_WORDS = {
    "image": "images?|img|im|orig(inal)?|raw|photo|rgb|ome|train(ing)?|test|val",
    "mask": f"{MASK_ONLY_WORDS}|labels?",
    "scribble": "scribbles?",
    "fov": "fov|roi",
    "overlay": "overlay",
    "probability": "probability",
}
SEPARATORS = "_.- "

_ANY_KIND_WORD = re.compile(rf"(?<![a-z])({'|'.join(KIND_WORDS.values())})(?![a-z])")
_LABEL_WORDS = "|".join(KIND_WORDS[kind] for kind in ("mask", "scribble", "fov"))
_LABEL_AFFIX = re.compile(rf"^({_LABEL_WORDS})[\W_]+|[\W_]*({_LABEL_WORDS})$")


def get_stem(path: Path) -> str:
    """Return a file name without its extension. A DICOM file's `.1` is not one."""
    return UNSUPPORTED_EXTENSION.sub("", IMAGE_EXTENSION.sub("", path.name))


def get_normalised_stem(path: Path) -> str:
    """Return the stem of `path`, case-folded and in one Unicode form."""
    return normalise_name(get_stem(path))


def get_label_affix(label: Path, image: Path | None) -> str:
    """Return the part of the stem of `label` that the stem of `image` lacks."""
    stem = get_normalised_stem(label)
    if image is None:
        return stem
    return stem.replace(_find_common_part(label, image), "", 1)


def contains_word(text: str, words: str) -> bool:
    """Return whether `text` has a whole word that matches the pattern `words`."""
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", text))


def describe_pairing_rule(image: Path, label: Path) -> str:
    """Return the pattern of a pair, such as `*.jpg with *_gt.png`."""
    common_part = _find_common_part(label, image)
    image_pattern = normalise_name(image.name).replace(common_part, "*", 1)
    label_pattern = normalise_name(label.name).replace(common_part, "*", 1)
    return f"{image_pattern} with {label_pattern}"


def index_by_name(images: Sequence[Path]) -> dict[str, Path]:
    """Map each normalised stem to its image, and reject duplicate stems."""
    images_by_stem: dict[str, Path] = {}
    for image in images:
        first_image = images_by_stem.setdefault(get_normalised_stem(image), image)
        if first_image != image:
            raise InputError(
                f"{first_image} and {image.name} would share one label; rename one"
            )
    return images_by_stem


class ImageNameIndex:
    """A lookup from the name of a label file to the images that it is named after."""

    def __init__(self, images: Iterable[Path]) -> None:
        self.images_by_key: dict[Sequence[str], list[Path]] = defaultdict(list)
        for image in images:
            stem = get_normalised_stem(image)
            self.images_by_key[stem].append(image)
            self.images_by_key[_make_affix_free_key(stem)].append(image)
            self.images_by_key[_extract_identifier(stem)].append(image)

    def find_images(self, label: Path) -> list[Path]:
        """Return the images whose names match `label` most closely.

        In order of precedence, the stems are equal, differ only in a first or last
        word such as "gt", differ only in `KIND_WORDS` and punctuation, or differ only
        in a suffix of the label's.
        """
        for key in _list_lookup_keys(label):
            if key in self.images_by_key:
                return list(self.images_by_key[key])
        return []

    def find_other_image(self, path: Path) -> Path | None:
        """Return the closest match of `path` other than `path` itself, or None."""
        for key in _list_lookup_keys(path):
            for image in self.images_by_key.get(key, ()):
                if image != path:
                    return image
        return None


def _list_lookup_keys(label: Path) -> list[Sequence[str]]:
    """Return the index keys of a label file, in order of precedence."""
    stem = get_normalised_stem(label)
    prefixes = _list_prefixes(stem)
    keys = [
        stem,
        re.sub("_(mask|scribble)$", "", stem),
        _LABEL_AFFIX.sub("", stem),
        _make_affix_free_key(stem),
        _extract_identifier(stem),
        *prefixes,
        *map(_extract_identifier, prefixes),
    ]
    return [key for key in keys if key]


def _make_affix_free_key(stem: str) -> tuple[str, ...]:
    """Return a key that is equal for `test_1`, `test_1_gt` and `mask_test_1`."""
    remainder = _LABEL_AFFIX.sub("", stem)
    return ("without affix", remainder) if remainder else ()


def _extract_identifier(stem: str) -> tuple[str, ...]:
    """Return the words and numbers of `stem`, without kind words or leading zeros."""
    tokens = re.findall(r"\d+|[^\W\d_]+", _ANY_KIND_WORD.sub(" ", stem))
    return tuple(token.lstrip("0") for token in tokens)


def _list_prefixes(stem: str) -> list[str]:
    """Return `stem` without each of its suffixes, longest first.

    `eye_3_anna` gives `eye_3`. A number is not a suffix: it may name another image.
    """
    suffix_starts = re.finditer(r"[\W_]+[^\W\d_]", stem)
    return [stem[: match.start()] for match in suffix_starts][::-1]


def _find_common_part(label: Path, image: Path) -> str:
    """Return the longest substring of both normalised stems."""
    label_stem = get_normalised_stem(label)
    matcher = SequenceMatcher(None, label_stem, get_normalised_stem(image))
    match = matcher.find_longest_match()
    return label_stem[match.a : match.a + match.size].strip(SEPARATORS)
