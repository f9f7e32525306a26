"""The groups of a study: the top-level subdirectories of its input directory."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vessellib.batch.inputs import RelativePaths, relate_to_common_parent
from vessellib.io.tables import Row

NO_GROUP_LABEL = "(no group)"


def get_group(relative_path: PurePosixPath) -> str:
    """Return the top-level subdirectory of a file, or "" if it is in none."""
    return relative_path.parts[0] if len(relative_path.parts) > 1 else ""


def find_groups(relative_paths: RelativePaths) -> dict[Path, str]:
    """Return each file's group, below the common parent of the given directories."""
    given_directories = {
        Path(os.path.normpath(path.absolute())).parts[: -len(relative_path.parts)]
        for path, relative_path in relative_paths.items()
    }
    if len(given_directories) > 1:
        relative_paths = relate_to_common_parent(list(relative_paths))
    return {path: get_group(relative) for path, relative in relative_paths.items()}


def split_by_group(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Return the rows of each group in sorted order, or {} if no row has a group."""
    rows_by_group = defaultdict(list)
    for row in rows:
        rows_by_group[row.get("group", "")].append(row)
    return dict(sorted(rows_by_group.items())) if any(rows_by_group) else {}
