"""A build hook that adds the book's sources and the recorded results to the wheel.

A static `force-include` of book/ would add book/vesselbook a second time.
"""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROJECT_PATHS = ("notebooks", "results", "_config.yml", "_toc.yml")


class ProjectFilesHook(BuildHookInterface):
    """Copies the files into vesselbook/_project, where an installed book finds them."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the files, except to an editable install, which reads the clone."""
        if version == "editable":
            return
        book_paths = [
            f"book/{path.name}"
            for path in Path(self.root, "book").iterdir()
            if path.name not in ("vesselbook", "__pycache__")
        ]
        for path in [*PROJECT_PATHS, *book_paths]:
            build_data["force_include"][path] = f"vesselbook/_project/{path}"
