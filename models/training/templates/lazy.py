"""Examples that are made or read only when asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from clavicle.models.data.example import Example


@dataclass(frozen=True)
class Lazy(Sequence[Example]):
    """`fetch(key)` for each key, such as `Lazy(generate, seeds)`."""

    fetch: Callable[[int], Example]
    keys: Sequence[int]

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: int) -> Example:  # type: ignore[override]
        return self.fetch(self.keys[index])
