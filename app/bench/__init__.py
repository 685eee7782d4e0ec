"""Timings of each stage and each interface."""
