"""Write the format 1 files here. Run it with version 0.3.0 (commit 7d22c8e)."""

from dataclasses import replace

import numpy as np
from PIL import Image
from vessellib.profiles import LIGHT_PROFILES, PROFILES

import vessellib as vl
from vessellib.scribbles.simulate import simulate

PROFILES["quick"] = replace(PROFILES["quick"], widths=(2,) * 5, steps=(150, 20))
LIGHT_PROFILES["quick"] = replace(LIGHT_PROFILES["quick"], widths=(4, 4), steps=80)
sample = vl.phantom("fundus", 0, 96)
Image.fromarray(sample.image).save("phantom.png")
scribble = simulate(sample.image, sample.mask).scribble
expected = {}
for method in ("tube-fit", "edge-aware", "hysteresis", "saliency", "dbdm"):
    model = vl.train([sample.image], [scribble], method=method, profile="quick")
    model.save(f"{method}.safetensors")
    expected[method] = np.rint(255 * model.segment(sample.image).probability).astype(
        np.uint8
    )
Image.fromarray(np.hstack(list(expected.values()))).save("probabilities.png")

annotator = vl.Annotator(".", "scribbles")
annotator.act("click", x=30, y=30)
annotator.act("click", x=60, y=70)
annotator.act("accept")
annotator.act("stroke", points=[[20, 50], [20, 60]])
