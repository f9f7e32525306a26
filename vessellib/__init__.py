"""Blood-vessel segmentation from scribbles.

>>> import vessellib as vl
>>> result = vl.load_model("fundus").segment(vl.read_image("eye.jpg"))
>>> vl.measure(result.mask, fov=result.fov)
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, for a fast start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("Annotator")  # it needs the `lab` extra
__version__ = "0.8.2"
