"""Write format_3.* and lines_format_2 here. Run it with 0.6.0 (commit 70ad8c7)."""

from pathlib import Path

import numpy as np
from PIL import Image
from vessellib.annotator.drawing import Drawing

import vessellib as vl

sample = vl.phantom("fundus", 0, 96)
image = vl.read_image("phantom.png")
model = vl.train(
    [sample.image], masks=[sample.mask], profile="quick", widths=(4, 4), steps=80
)
model.save("format_3.safetensors")
Image.fromarray(np.rint(255 * model.segment(image).probability).astype(np.uint8)).save(
    "format_3.png"
)

drawing = Drawing(Path("lines_format_2/phantom_scribble.png"), image.shape, 0)
for row, value in ((20, 255), (40, 128), (60, 255)):
    drawing.draw(np.array([(row, column) for column in range(30, 36)]), value)
drawing.undo()
