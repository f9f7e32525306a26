"""Arguments of `vessellib scribble` and `vessellib annotate`."""

from functools import partial
from pathlib import Path

from click import IntRange, argument, command, option

from vessellib.cli import options
from vessellib.errors import InputError


@command("scribble")
@option("--out", type=Path, required=True, help="Output directory for the scribbles.")
@option("--images", type=Path, required=True, help="Directory of images.")
@options.masks_option
@option("--points", type=Path, help="CSV: image, x1, y1, x2, y2, label.")
@option(
    "--pairs", type=IntRange(1), default=12, help="Simulated point pairs per image."
)
@options.seed_option
@option(
    "--bright",
    is_flag=True,
    help="With --points: vessels are brighter than background.",
)
@options.observer_option
@options.channel_option
@options.overwrite_option
def run_scribble(
    out: Path,
    images: Path,
    masks: Path | None,
    points: Path | None,
    pairs: int,
    seed: int,
    bright: bool,
    observer: str | None,
    channel: int | None,
    overwrite: bool,
) -> None:
    """Draw scribbles from a table of point pairs, or simulate them from masks."""
    from vessellib.batch.scribble import (
        write_point_scribbles,
        write_simulated_scribbles,
    )

    if masks and not points:
        count = write_simulated_scribbles(
            images, masks, observer, pairs, seed, out, overwrite, channel
        )
        print(f"{out}: {count} simulated scribble(s)")
    elif points and not masks:
        count = write_point_scribbles(images, points, bright, out, overwrite, channel)
        print(f"{out}: {count} scribble(s)")
    else:
        raise InputError("give one of --masks and --points")


@command("annotate")
@argument("images", type=Path, help="Directory of images.")
@argument(
    "scribbles", type=Path, help="Directory for the scribbles, and any saved model."
)
@option("--model", help="A model to correct: fundus, angiogram, or a file.")
@option(
    "--masks",
    type=Path,
    help="Directory of existing masks to correct. They are only read.",
)
@option(
    "--out", type=Path, help="Directory for the corrected masks, also written at exit."
)
@options.channel_option
@options.overwrite_option
@option(
    "--port",
    type=IntRange(0, 65535),
    default=0,
    help="TCP port. By default, any free one.",
)
@option("--browser/--no-browser", default=True, help="Open the page in the browser.")
def run_annotate(
    images: Path,
    scribbles: Path,
    model: str | None,
    masks: Path | None,
    out: Path | None,
    channel: int | None,
    overwrite: bool,
    port: int,
    browser: bool,
) -> None:
    """Correct masks with strokes in the browser, while a model trains on them."""
    from vessellib.annotator.server import serve_annotator
    from vessellib.annotator.session import Session
    from vessellib.annotator.workspace import Workspace

    workspace = Workspace(images, scribbles, masks, out, channel)
    create_session = partial(Session, workspace, start=model, overwrite=overwrite)
    serve_annotator(create_session, port, browser, export_at_exit=out is not None)
