"""The core's steps joined to an input and the driver, as iterators over frames.

`people.stream` runs the whole scene and `foreground.stream_foreground` the background model alone.
Both check everything that they can before any work starts.
"""
