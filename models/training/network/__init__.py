"""Trains the trunk and the judge. Everything here but `samples` needs PyTorch."""
