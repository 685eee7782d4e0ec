"""The shipped weights, and what makes and scores them."""

from clavicle.models.loading import load_pipeline

__all__ = ["load_pipeline"]
