"""The computation: no files, no devices, no Qt."""
