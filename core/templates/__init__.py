"""The first paper's detector: templates on described cells, in flexible mixtures of parts."""

from clavicle.core.templates.detector import TemplateDetector

__all__ = ["TemplateDetector"]
