"""Hierarchical shape matching (Li 2013, Sec. 4): a first pose and silhouette from one image."""

from jaxpedseg.shape.files import load_tree, save_tree
from jaxpedseg.shape.matching import Config, Match, Params, match
from jaxpedseg.shape.templates import Templates
from jaxpedseg.shape.tree import Tree, build_tree
from jaxpedseg.shape.walkers import default_tree

__all__ = [
    "Config",
    "Match",
    "Params",
    "Templates",
    "Tree",
    "build_tree",
    "default_tree",
    "load_tree",
    "match",
    "save_tree",
]
