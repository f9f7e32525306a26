"""The colours of every figure, and the legends that explain them.

The colours were chosen by hand. The vessel colour is close to that of the library's
overlays, and the two kinds of error differ along the blue-orange axis, which readers
with red-green colour blindness can distinguish.
"""

from collections.abc import Mapping

Colour = tuple[int, int, int]  # 8-bit RGB
Legend = Mapping[str, Colour]

VESSEL: Colour = (0, 225, 240)
BACKGROUND: Colour = (250, 215, 70)
BACKGROUND_REGION: Colour = (128, 110, 45)  # darker, since it fills most of a panel
UNLABELLED: Colour = (42, 44, 50)
PREDICTION: Colour = (40, 70, 255)  # under strokes, as in the annotator
HIGHLIGHT: Colour = (255, 255, 255)

TRUE_POSITIVE: Colour = (235, 235, 235)
FALSE_POSITIVE: Colour = (240, 120, 20)
FALSE_NEGATIVE: Colour = (70, 135, 255)
TRUE_NEGATIVE: Colour = (20, 22, 26)

# Okabe and Ito's colours, for the series of a plot. Black is drawn in the text colour.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "black")

SCRIBBLE_LEGEND = {"vessel stroke": VESSEL, "background stroke": BACKGROUND}
LABEL_LEGEND = {
    "vessel": VESSEL,
    "background": BACKGROUND_REGION,
    "unlabelled": UNLABELLED,
}
ERROR_LEGEND = {
    "true positive": TRUE_POSITIVE,
    "false positive": FALSE_POSITIVE,
    "false negative": FALSE_NEGATIVE,
}
OVERLAY_LEGEND = {"predicted vessel": VESSEL}


def to_hex(colour: Colour) -> str:
    """Return `colour` as "#rrggbb", for matplotlib or CSS."""
    return f"#{bytes(colour).hex()}"
