"""Stateless image operations. All of them work under `jit`, `vmap` and `grad`."""

from jaxpedseg.image.box import box_filter, box_planes
from jaxpedseg.image.clusters import kmeans, seed_centres
from jaxpedseg.image.colour import quantise, rgb_to_lab, to_grey
from jaxpedseg.image.edges import ORIENTATIONS, EdgeParams, oriented_edges, oriented_steps
from jaxpedseg.image.flow import optical_flow
from jaxpedseg.image.guided import apply_coefficients, guided_by, guided_coefficients, guided_filter
from jaxpedseg.image.matting import MattingParams, bayesian_matte
from jaxpedseg.image.planes import from_planes, to_planes
from jaxpedseg.image.raster import Raster, as_raster
from jaxpedseg.image.sampling import (
    Window,
    double,
    halve,
    sample_colours,
    sample_points,
    sample_window,
    warp,
    window_inside,
)

__all__ = [
    "ORIENTATIONS",
    "EdgeParams",
    "MattingParams",
    "Raster",
    "Window",
    "apply_coefficients",
    "as_raster",
    "bayesian_matte",
    "box_filter",
    "box_planes",
    "double",
    "from_planes",
    "guided_by",
    "guided_coefficients",
    "guided_filter",
    "halve",
    "kmeans",
    "optical_flow",
    "oriented_edges",
    "oriented_steps",
    "quantise",
    "rgb_to_lab",
    "sample_colours",
    "sample_points",
    "sample_window",
    "seed_centres",
    "to_grey",
    "to_planes",
    "warp",
    "window_inside",
]
