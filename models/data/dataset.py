"""Labelled frames that are read only when they are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

from clavicle.core.frame import Frame
from clavicle.models.data.example import Example, Labels


class Item(NamedTuple):
    day: str
    labels: Labels
    read: Callable[[], Frame]


@dataclass(frozen=True, eq=False)
class Dataset(Sequence[Example]):
    """Examples, each from some day. Frames of one day are alike, so a fair test leaves out a whole day."""

    items: Sequence[Item]

    def __len__(self) -> int:
        return len(self.items)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...
    def __getitem__(self, index: int | slice) -> "Example | Dataset":
        if isinstance(index, slice):
            return Dataset(self.items[index])
        return Example(self.items[index].read(), self.items[index].labels)

    @property
    def days(self) -> list[str]:
        return sorted({item.day for item in self.items})

    def leave_out(self, day: str) -> tuple["Dataset", "Dataset"]:
        """The other days' examples, and this day's."""
        others = Dataset([item for item in self.items if item.day != day])
        return others, Dataset([item for item in self.items if item.day == day])
