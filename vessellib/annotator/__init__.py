"""The annotator: correct masks with strokes, while a model learns from them.

`server` and `widget` connect the interface in static/ to a `Session`. The session
opens images from a `Workspace` in an `ImageEditor`, and trains a `Learner` in the
background. Every edit is saved at once by an `AnnotationFile`.
"""
