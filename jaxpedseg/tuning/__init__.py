"""Fitting `scene.Params` to labels by gradient: ranges, losses, replays and the descent.

The public names are in `__init__.pyi`. Each loads on first use, so that checking a parameter
file's ranges does not wait for optax.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
