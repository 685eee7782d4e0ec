"""The only place that imports numba's CUDA target. Importing it fails clearly where there is no GPU."""

import math
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clavicle.core.errors import ClavicleError

try:
    from numba import cuda

    _usable = cuda.is_available()
except (ImportError, OSError, RuntimeError):
    _usable = False
if not _usable:
    raise ClavicleError(
        "--device cuda found no usable NVIDIA GPU. It needs NVIDIA's driver, the CUDA toolkit and the extra "
        "`clavicle[cuda]`. Install what is missing, or use --device cpu."
    )

# One or two people cannot fill a GPU, and nothing is to be done about it.
warnings.filterwarnings("ignore", ".*Grid size .* under-utilization")

__all__ = ["Launcher", "cuda"]

BLOCK = 64  # threads
ALIGNMENT = 64  # bytes


class Launcher:
    """Runs `kernel(*constants, *inputs, count, output)` on `count` threads. Threads may share it.

    A call into the driver costs more than these kernels do. So the constants stay on the GPU, the inputs
    travel in one pinned buffer, and buffers are kept for the next job of about the same size. The kernel
    sees its inputs with spare rows at the end.
    """

    def __init__(self, kernel: Any, constants: Sequence[np.ndarray], output_row: tuple[int, ...]) -> None:
        self._kernel, self._output_row = kernel, output_row
        self._constants = [cuda.to_device(array if len(array) else _one_row(array)) for array in constants]
        self._jobs: dict[tuple, Callable[[Sequence[np.ndarray], int], np.ndarray]] = {}
        self._lock = threading.Lock()

    def __call__(self, inputs: Sequence[np.ndarray], count: int) -> np.ndarray:
        """The output, (count, *output_row) float32."""
        shapes = tuple((_capacity(len(array)), *array.shape[1:]) for array in inputs)
        key = (shapes, _capacity(count))
        with self._lock:
            if key not in self._jobs:
                self._jobs[key] = self._prepare(*key, [array.dtype for array in inputs])
            return self._jobs[key](inputs, count)

    def _prepare(
        self, shapes: tuple[tuple[int, ...], ...], threads: int, dtypes: list[np.dtype]
    ) -> Callable[[Sequence[np.ndarray], int], np.ndarray]:
        layout, size = [], 0
        for shape, dtype in zip(shapes, dtypes, strict=True):
            end = size + math.prod(shape) * dtype.itemsize
            layout.append((slice(size, end), dtype, shape))
            size = end + -end % ALIGNMENT
        host, device = cuda.pinned_array(size, np.uint8), cuda.device_array(size, np.uint8)
        slots = [host[span].view(dtype).reshape(shape) for span, dtype, shape in layout]
        arguments = [device[span].view(dtype).reshape(shape) for span, dtype, shape in layout]
        output = cuda.device_array((threads, *self._output_row), np.float32)
        result = cuda.pinned_array((threads, *self._output_row), np.float32)
        launch = self._kernel[math.ceil(threads / BLOCK), BLOCK]

        def job(inputs: Sequence[np.ndarray], count: int) -> np.ndarray:
            for slot, array in zip(slots, inputs, strict=True):
                slot[: len(array)] = array
            device.copy_to_device(host)
            launch(*self._constants, *arguments, count, output)
            output.copy_to_host(result)
            return result[:count].copy()

        return job


def _capacity(rows: int) -> int:
    """The next power of two."""
    return 1 << max(rows - 1, 1).bit_length()


def _one_row(empty: np.ndarray) -> np.ndarray:
    """The driver allocates nothing for an empty array."""
    return np.zeros((1, *empty.shape[1:]), empty.dtype)
