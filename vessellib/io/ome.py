"""OME-TIFF datasets whose planes are distributed over several files."""

from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

TIFF_SUFFIXES = (".tif", ".tiff", ".tf2", ".tf8", ".btf")


def find_first_part(path: Path) -> Path:
    """Return the file that represents the multi-file OME-TIFF dataset of `path`.

    Every part reads as the whole dataset, so a batch keeps one input for each
    distinct result. Any other file, readable or not, represents itself.
    """
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return path
    import tifffile

    # Reading the pixels reports a damaged file, whatever its decoder raises here.
    with suppress(Exception), tifffile.TiffFile(path) as tiff:
        ome_xml = tiff.ome_metadata
        if ome_xml is None:
            return path
        metadata_path = find_metadata_file(ome_xml, path)
        if metadata_path is None:
            return _find_first_referenced_file(ome_xml, path)
        if metadata_path.suffix.lower() in TIFF_SUFFIXES:
            master_xml = str(tifffile.tiffcomment(metadata_path))
            return _find_first_referenced_file(master_xml, metadata_path)
        companion_xml = metadata_path.read_text(encoding="utf-8")
        return _find_first_referenced_file(companion_xml, path)
    return path


def find_metadata_file(ome_xml: str, path: Path) -> Path | None:
    """Return the file that holds the metadata of a "BinaryOnly" part, if it exists."""
    if "BinaryOnly" not in ome_xml:
        return None
    reference = ElementTree.fromstring(ome_xml).find("{*}BinaryOnly")
    if reference is None:
        return None
    metadata_path = path.parent / reference.get("MetadataFile", "")
    return metadata_path if metadata_path.is_file() else None


def _find_first_referenced_file(ome_xml: str, path: Path) -> Path:
    """Return the first existing file that `ome_xml` assigns a plane to."""
    root = ElementTree.fromstring(ome_xml)
    for reference in root.iterfind(".//{*}TiffData/{*}UUID"):
        if reference.text == root.get("UUID"):  # `path`, even if it was renamed
            return path
        part_path = path.parent / reference.get("FileName", "")
        if part_path.is_file():
            return part_path
    return path
