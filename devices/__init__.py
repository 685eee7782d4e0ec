"""Cameras and recordings, behind one protocol."""
