"""Users' labelled frames: where label files meet folders of depth pictures, and logs."""

from clavicle.app.labelled.folders import open_labelled, write_labelled

__all__ = ["open_labelled", "write_labelled"]
