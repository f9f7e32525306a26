"""A scribble as a constraint on the mask of its own image."""

from vessellib.inference.constraints.corrector import ScribbleCorrector

__all__ = ["ScribbleCorrector"]
