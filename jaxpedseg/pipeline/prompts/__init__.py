"""Boxes, labels, callables and networks on their way into the scan. `outside` joins them all."""
