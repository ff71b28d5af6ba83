"""Redraw the built-in shape templates. Run it after changing the body model or the gait."""

from jaxpedseg.shape import save_tree
from jaxpedseg.shape.walkers import STORED, walker_tree

if __name__ == "__main__":
    save_tree(walker_tree(), STORED)
    print(f"wrote {STORED}")
