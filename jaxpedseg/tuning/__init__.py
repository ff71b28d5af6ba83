"""Fitting `scene.Params` to labels by gradient: ranges, losses, replays and the descent.

The public names are in `__init__.pyi`. Each loads on first use, so that nothing waits for
optax that does not need it. `fitting` is the shell about them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
