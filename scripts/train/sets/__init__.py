"""Readers of public photo sets. Each takes its set's folder, as its publishers lay it out."""
