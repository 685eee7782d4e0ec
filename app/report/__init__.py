"""One self-contained page that sums up a log."""

from clavicle.app.report.page import write_report

__all__ = ["write_report"]
