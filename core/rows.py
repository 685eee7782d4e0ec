"""Tables of parallel arrays, checked when they are made."""

from collections.abc import Iterable, KeysView
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike


def column(*shape: int, dtype: DTypeLike = np.float64) -> Any:
    """Declares a field of `Rows`, by the shape and type of one row. A side of -1 may have any length."""
    return field(metadata={"layout": (shape, np.dtype(dtype))})


@dataclass(frozen=True, eq=False)
class Rows:
    """Its columns become contiguous arrays of their declared types, as numba's kernels need.

    A mask, a slice or an array of indices selects rows.
    """

    def __post_init__(self) -> None:
        count, values = len(self), vars(self)
        for name, (shape, dtype) in self._layouts().items():
            values[name] = array = np.ascontiguousarray(values[name], dtype)
            wanted = count, *shape
            if array.shape != wanted and not _fits(array.shape, wanted):
                raise ValueError(f"{type(self).__name__}.{name} has the shape {array.shape}, not {wanted}")

    @classmethod
    def empty(cls, **others: Any) -> Self:
        layouts = cls._layouts().items()
        return cls(
            **{name: np.zeros((0, *map(abs, shape)), dtype) for name, (shape, dtype) in layouts}, **others
        )

    @classmethod
    def concatenate(cls, tables: Iterable[Self]) -> Self:
        filled = [table for table in tables if len(table)] or [cls.empty()]
        return cls(
            **{name: np.concatenate([getattr(each, name) for each in filled]) for name in cls.columns()}
        )

    @classmethod
    def columns(cls) -> KeysView[str]:
        return cls._layouts().keys()

    @classmethod
    @cache
    def _layouts(cls) -> dict[str, tuple[tuple[int, ...], np.dtype]]:
        return {each.name: each.metadata["layout"] for each in fields(cls) if each.metadata}

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.columns()))))

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in self.columns()})


def _fits(shape: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    return len(shape) == len(wanted) and all(b in (a, -1) for a, b in zip(shape, wanted, strict=True))
