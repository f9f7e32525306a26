"""Arguments of `vessellib segment`, `vessellib measure` and `vessellib evaluate`."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from click import Context, IntRange, argument, command, option, pass_context

from vessellib.batch.status import get_status_kind
from vessellib.cli import options
from vessellib.cli.messages import translate_parameters
from vessellib.errors import InputError, print_note

fov_option = option(
    "--fov", type=Path, help="Directory of field-of-view masks, or one file for all."
)
pixel_size_option = option(
    "--pixel-size-um",
    metavar="X[,Y]",
    help="Pixel width and height in micrometres. By default, read from each file.",
)
recursive_option = option(
    "--recursive",
    is_flag=True,
    help="Include subdirectories; top-level ones are groups.",
)


@command("segment")
@argument(
    "inputs", type=Path, nargs=-1, required=True, help="Images, or directories of them."
)
@option("--model", required=True, help="fundus, angiogram, or a model file.")
@option(
    "--out",
    type=Path,
    required=True,
    help="Directory for masks, overlays, summary.csv and report.html.",
)
@recursive_option
@fov_option
@option(
    "--scribbles",
    type=Path,
    help="Directory of scribbles, each of which corrects its image's mask.",
)
@options.scribble_values_option
@option(
    "--frame",
    type=IntRange(1),
    multiple=True,
    help="Only this frame, counted from 1; repeatable.",
)
@options.channel_option
@option("--probability", is_flag=True, help="Also write 16-bit probability maps.")
@option("--save-fov", is_flag=True, help="Also write each field of view, for --fov.")
@option("--per-segment", is_flag=True, help="Also write segments.csv.")
@option("--field", type=int, help="Working scale: pixels across the field of view.")
@option("--threshold", type=float, help="Minimum probability of a vessel pixel.")
@pixel_size_option
@options.overwrite_option
@pass_context
def run_segment(
    context: Context,
    out: Path,
    frame: Sequence[int],
    pixel_size_um: str | None,
    **keywords: Any,
) -> None:
    """Segment images and measure their vessels."""
    from vessellib.batch.segment import segment_files

    rows = segment_files(
        output_directory=out,
        frames=frame,
        pixel_size_um=_parse_pixel_size(pixel_size_um),
        format_status=partial(translate_parameters, command=context.command),
        **keywords,
    )
    error_count = _print_errors(rows)
    _print_counts(out / "summary.csv", len(rows), error_count)
    check_count = sum(get_status_kind(row) == "check" for row in rows)
    if check_count:
        print(f"{out / 'report.html'}: {check_count} to check")
    context.exit(1 if error_count else 0)


@command("measure")
@argument(
    "inputs", type=Path, nargs=-1, required=True, help="Masks, or directories of them."
)
@option("--out", type=Path, required=True, help="The CSV file to write.")
@recursive_option
@fov_option
@option("--per-segment", type=Path, help="A second CSV file, with one row per segment.")
@pixel_size_option
@options.overwrite_option
@pass_context
def run_measure(
    context: Context,
    inputs: Sequence[Path],
    out: Path,
    fov: Path | None,
    per_segment: Path | None,
    pixel_size_um: str | None,
    **keywords: Any,
) -> None:
    """Measure the vessels in masks."""
    from vessellib.batch.measure import measure_files

    rows = measure_files(
        inputs,
        out,
        fov=fov,
        pixel_size_um=_parse_pixel_size(pixel_size_um),
        segments_path=per_segment,
        format_status=partial(translate_parameters, command=context.command),
        **keywords,
    )
    region = "given field of view" if fov else "whole image; see --fov"
    print(f"density is of the {region}")
    error_count = _print_errors(rows)
    _print_counts(out, len(rows), error_count)
    context.exit(1 if error_count else 0)


@command("evaluate")
@option(
    "--pred",
    type=Path,
    required=True,
    help="Directory of predicted masks, and any probability maps.",
)
@option("--truth", type=Path, help="Directory of ground-truth masks.")
@recursive_option
@fov_option
@options.dataset_option
@option("--split", default="test", help="The dataset's split.")
@option("--out", type=Path, help="A CSV file for each image's scores.")
@option(
    "--agreement",
    is_flag=True,
    help="Also print each measurement's bias, correlation, ICC.",
)
@options.observer_option
@options.overwrite_option
@pass_context
def run_evaluate(
    context: Context, pred: Path, truth: Path | None, out: Path | None, **keywords: Any
) -> None:
    """Score masks against the ground truth, and print the means over images."""
    from vessellib.batch.evaluate import evaluate_files

    dataset = keywords["dataset"]
    has_truth_options = keywords["fov"] or keywords["observer"]
    if bool(truth) == bool(dataset) or (dataset and has_truth_options):
        raise InputError("give either --truth, with --fov if you have it, or --dataset")
    evaluation = evaluate_files(
        pred,
        truth,
        output_path=out,
        format_status=partial(translate_parameters, command=context.command),
        **keywords,
    )
    error_count = _print_errors(evaluation.rows)
    print(evaluation)
    context.exit(1 if error_count else 0)


def _parse_pixel_size(text: str | None) -> tuple[float, float] | None:
    """Return the (x, y) of "X" or "X,Y"."""
    if text is None:
        return None
    x_text, separator, y_text = text.partition(",")
    try:
        x_um = float(x_text)
        y_um = float(y_text) if separator else x_um
    except ValueError:
        raise InputError(f"--pixel-size-um {text}: expected X or X,Y") from None
    if separator:  # a decimal comma also parses, so show how the text was read
        print_note(f"pixel size: {x_um:g} um in x, {y_um:g} um in y")
    return x_um, y_um


def _print_errors(rows: Sequence[dict[str, Any]]) -> int:
    """Print the status of each failed row to standard error, and return their count."""
    statuses = [row["status"] for row in rows if get_status_kind(row) == "error"]
    for status in statuses:
        print(status, file=sys.stderr)
    return len(statuses)


def _print_counts(table_path: Path, row_count: int, error_count: int) -> None:
    print(f"{table_path}: {row_count - error_count} done, {error_count} failed")
