"""Folders of depth pictures, with or without colour and camera.json."""
