"""Trains the trunk, the crop network and the judge. It needs PyTorch."""
