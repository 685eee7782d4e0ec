"""The log: JSON Lines, with a header and then a line for each frame."""

from clavicle.app.log.arrays import Log, read_chunks, read_log
from clavicle.app.log.reader import LogFrame, LogReader
from clavicle.app.log.writer import LogWriter

__all__ = ["Log", "LogFrame", "LogReader", "LogWriter", "read_chunks", "read_log"]
