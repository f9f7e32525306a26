"""Options that several commands share."""

from pathlib import Path

from click import IntRange, option

masks_option = option(
    "--masks", type=Path, help="Directory of masks, named like the images."
)
dataset_option = option("--dataset", help="A public dataset, in place of directories.")
channel_option = option(
    "--channel", type=IntRange(0), help="The channel of each image, counted from 0."
)
seed_option = option(
    "--seed", type=IntRange(0), default=0, help="Seed of the random number generators."
)
observer_option = option(
    "--observer", help="Of an image's several masks, use the one with this in its name."
)
scribble_values_option = option(
    "--scribble-values",
    help="VESSEL,BACKGROUND if not 255,128: as 1,2 or '#ff0000,#0000ff'.",
)
overwrite_option = option(
    "--overwrite",
    is_flag=True,
    help="Also replace files that vessellib did not write; never an input.",
)
