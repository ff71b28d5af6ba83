"""Trees on disk, as NumPy archives of plain arrays."""

import os
from pathlib import Path

import numpy as np

from jaxpedseg.archives import read_arrays
from jaxpedseg.joints import BODY
from jaxpedseg.shape.templates import CANVAS, POINTS, Templates
from jaxpedseg.shape.tree import Tree

FORMAT = 1


def save_tree(tree: Tree, path: str | os.PathLike[str]) -> None:
    """Write a tree to `path`. A file already there is replaced only once the new one is whole."""
    arrays = tree._asdict()
    arrays.update(arrays.pop("templates")._asdict(), template_format=FORMAT)
    unfinished = Path(f"{os.fspath(path)}.partial")
    with unfinished.open("wb") as file:
        np.savez_compressed(file, **arrays)
    unfinished.replace(path)


def load_tree(path: str | os.PathLike[str]) -> Tree:
    """Read what `save_tree` wrote."""
    with open(path, "rb") as file:
        try:
            arrays = read_arrays(file)
        except ValueError as error:
            raise ValueError(f"{path} is not a template tree: {error}") from error
    version = arrays.get("template_format")
    if version is None:
        raise ValueError(f"{path} is not a template tree: it has no format version")
    if not np.array_equal(version, FORMAT):
        raise ValueError(f"{path} has template format {version}; this version reads {FORMAT}")

    count, nodes = (np.size(arrays.get(name, ())) for name in ("phase", "prototype"))
    shapes = {
        "masks": (count, *CANVAS),
        "joints": (count, len(BODY), 2),
        "outline": (count, POINTS, 2),
        "inward": (count, POINTS),
        **dict.fromkeys(("phase", "heading", "step_length"), (count,)),
        "prototype": (nodes,),
        "children": (nodes, *np.shape(arrays.get("children", ()))[-1:]),
        "likeness": (count, count),
    }
    for name, shape in shapes.items():
        if name not in arrays or arrays[name].shape != shape:
            raise ValueError(f"{path} is damaged: it needs an array {name!r} of shape {shape}")
    templates = Templates._make(arrays[name] for name in Templates._fields)
    return Tree(templates, *(arrays[name] for name in Tree._fields[1:]))
