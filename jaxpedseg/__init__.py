"""Video in; an id, a mask and a skeleton for every pedestrian out.

`run` goes from a video to its results, `stream` yields them frame by frame, and `scene` has the
pure functions behind both. The public names are listed in `__init__.pyi`. Each loads on first
use, so that importing the core never imports OpenCV or PyAV.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
