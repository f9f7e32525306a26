"""The state that the interface displays, as JSON values."""

from typing import Any

from vessellib.annotator.image_editor import ImageEditor
from vessellib.annotator.workspace import Progress

# The texts of a view. "status" lasts while a training runs, "message" until the next
# action, "warning" until its cause is gone, and "error" until it is dismissed.
NOTICE_NAMES = ("status", "message", "warning", "error")


def describe_editor(editor: ImageEditor | None, session_id: int) -> dict[str, Any]:
    """Return the part of a view that describes the open image, if it is readable."""
    if editor is None:
        return {"is_open": False, "shape": [1, 1], "steps": 0, "proposal": []}
    annotation = editor.annotation
    return {
        "is_open": True,
        "shape": list(editor.image.shape[:2]),
        "steps": len(annotation.strokes),
        "proposal": [path[:, ::-1].tolist() for path in editor.trace],
        "is_colour": editor.image.ndim == 3,
        "is_done": annotation.is_done,
        "is_locked": editor.is_prediction_locked,
        "mask_name": editor.mask_path.name if editor.mask_path else "",
        "can_undo": bool(editor.trace or annotation.find_undoable_edit(session_id)),
        "can_redo": bool(annotation.find_redoable_edit(session_id)),
    }


def describe_progress(editor: ImageEditor | None) -> Progress:
    """Return the open image's state in the image list."""
    if editor is None:
        return "error"
    if editor.annotation.is_done:
        return "done"
    return "started" if editor.annotation.strokes else "new"
