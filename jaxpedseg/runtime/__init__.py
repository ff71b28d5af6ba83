"""Compiling, the cache of traces, the chunked scan, and batches of streams."""
