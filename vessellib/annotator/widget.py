"""The annotator as a Jupyter widget."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from vessellib.annotator.session import Session
from vessellib.annotator.workspace import Workspace
from vessellib.errors import InputError
from vessellib.model import Model

STATIC_DIRECTORY = Path(__file__).with_name("static")
MODULE_NAMES = ("layout", "viewport", "pointer", "annotator", "widget")


def bundle_modules() -> str:
    """Return the interface's modules as one, since a widget cannot import files."""
    paths = [STATIC_DIRECTORY / f"{name}.js" for name in MODULE_NAMES]
    source = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    return re.sub(r"^import .*$", "", source, flags=re.MULTILINE)


class Annotator(anywidget.AnyWidget):
    """Correct the masks of a directory of images with strokes, and train a model.

    Every stroke is saved at once. The attribute `model` waits for the training, and
    is the model of all strokes.

    Parameters
    ----------
    images, scribbles : str or Path
        Directories. The second is created if it is missing.
    bright : bool, optional
        Whether vessels are brighter than their surroundings. By default, the choice
        that was last made in the interface, or else it is detected.
    model : Model, "fundus", "angiogram" or a file, optional
        The model to fine-tune. By default, the one pretrained on synthetic images.
    masks : str or Path, optional
        A directory of existing masks to correct. Its files are never changed.
    out : str or Path, optional
        The directory for exported masks. By default, "corrected" in `scribbles`.
    channel : int, optional
        The channel to annotate in multi-channel files, counted from 0.
    overwrite : bool
        Whether an export may replace files that vessellib did not write.
    """

    _esm = bundle_modules()
    _css = STATIC_DIRECTORY / "annotator.css"
    view = traitlets.Dict().tag(sync=True)
    progress = traitlets.Dict().tag(sync=True)
    image = traitlets.Bytes().tag(sync=True)
    marks = traitlets.Bytes().tag(sync=True)
    prediction = traitlets.Bytes().tag(sync=True)

    def __init__(
        self,
        images: str | Path,
        scribbles: str | Path,
        bright: bool | None = None,
        model: Model | str | Path | None = None,
        *,
        masks: str | Path | None = None,
        out: str | Path | None = None,
        channel: int | None = None,
        overwrite: bool = False,
    ) -> None:
        super().__init__()
        workspace = Workspace(images, scribbles, masks, out, channel)
        publish = partial(setattr, self)
        self.session = Session(workspace, publish, model, bright, overwrite)
        self.on_msg(self._answer_request)

    @property
    def model(self) -> Model:
        """The model of all strokes so far."""
        return self.session.get_model()

    def act(self, action: str, **arguments: Any) -> Any:
        """Carry out one action of the interface."""
        return self.session.act(action, **arguments)

    def export_masks(self) -> Path:
        """Write the corrected masks and their measurements, and return the directory.

        An `InputError` names any image whose mask could not be written.
        """
        self.act("dismiss")
        self.act("export")
        self.session.trainer.worker.wait_until_idle()
        if self.session.notices["error"]:
            raise InputError(self.session.notices["error"])
        return self.session.workspace.output_directory

    def _answer_request(self, widget: Any, request: dict, buffers: list) -> None:
        self.send({"id": request["id"], "answer": self.act(**request["arguments"])})
