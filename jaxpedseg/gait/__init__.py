"""Gait from a person's joints: angles in the sagittal plane, events, strides and their figures.

It reads nothing but a result's tables, so it needs no JAX, and follows corrections to joints.csv.
"""
