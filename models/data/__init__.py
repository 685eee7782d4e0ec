"""Labelled frames, from files or from the generator."""
