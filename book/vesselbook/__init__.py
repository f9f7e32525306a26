"""The book's machinery: experiments, tables, figures, exercises and the site builder.

>>> import vesselbook as vb
>>> run = vb.Run("phantom", "hysteresis")
>>> vb.score_models({"hysteresis": vb.train_model(run)}, vb.load_samples(run, "test"))

`vessellib` does not import this package. Its commands register through an entry point.
"""

from pathlib import Path

import lazy_loader

import vessellib

# The names are in __init__.pyi. Each loads on first use, because the command line
# imports this package at every start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

LIBRARY_DIRECTORY = Path(vessellib.__file__).parent
PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel has the book's sources and the recorded results inside this package.
_WHEEL_PROJECT_DIRECTORY = PACKAGE_DIRECTORY / "_project"
if _WHEEL_PROJECT_DIRECTORY.is_dir():
    PROJECT_DIRECTORY = _WHEEL_PROJECT_DIRECTORY
else:
    PROJECT_DIRECTORY = PACKAGE_DIRECTORY.parents[1]
RESULTS_DIRECTORY = PROJECT_DIRECTORY / "results"
