"""Frames in and out. `reader` opens any input as a `source.Source`."""
