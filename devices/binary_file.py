"""Reading a large file in small pieces."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path


class BinaryFile:
    """Reads at any position, from any thread. Nothing is buffered or mapped, so memory stays flat."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, path.stat().st_size
        self._file = path.open("rb", buffering=0)
        self._lock = threading.Lock()

    def read(self, position: int, size: int) -> bytes:
        """Up to `size` bytes. No more is allocated than the file holds."""
        if position >= self.size:
            return b""
        with self._lock:
            self._file.seek(position)
            return self._file.read(min(size, self.size - position))

    def find(self, pattern: re.Pattern[bytes], position: int) -> Iterator[int]:
        """Where a pattern of up to 32 bytes occurs, from a position on."""
        block = 1 << 16
        for start in range(position, self.size, block):
            matches = pattern.finditer(self.read(start, block + 32))
            yield from (start + match.start() for match in matches if match.start() < block)

    def close(self) -> None:
        with self._lock:
            self._file.close()
