"""Write format_2.* here. Run it with version 0.4.0 (commit 419a96e)."""

import numpy as np
from PIL import Image

import vessellib as vl

sample = vl.phantom("fundus", 0, 96)
model = vl.train(
    [sample.image], masks=[sample.mask], profile="quick", widths=(4, 4), steps=80
)
model.save("format_2.safetensors")
probability = model.segment(vl.read_image("phantom.png")).probability
Image.fromarray(np.rint(255 * probability).astype(np.uint8)).save("format_2.png")
