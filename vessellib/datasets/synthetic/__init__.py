"""Synthetic vessel images with exact masks: the phantoms and the pretraining data.

The numbers in this package describe appearance, such as the range of a vessel's radius
or the probability of a lesion. All were set by hand. The packaged models were trained
on these images, so a changed number, or a changed order of random draws, means that
`scripts/pretraining` no longer reproduces them.

Points are (x, y) arrays, as in OpenCV. Lengths are in pixels, and angles in radians.
"""
