"""The settings of a training run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FINE_TUNING_RATE, FRESH_RATE = 2e-4, 2e-3


@dataclass(frozen=True)
class Plan:
    """Each field is the option of `clavicle train` with the same name."""

    model: Path | None = None
    from_scratch: bool = False
    scenes: int | None = None  # None for each part's usual number
    seed: int = 10_000_000  # well above the seeds that figures are reported on
    mocap: Sequence[Path] = ()
    backgrounds: Sequence[str] = ()
    empty: Sequence[str] = ()
    overhead: float = 0.1
    minutes: float = 10.0
    rate: float | None = None
    device: str = "cpu"
    descriptors: Sequence[str] = ("hdd",)
    pairwise: str = "3d4"
    clustering: str = "2d"

    @property
    def learning_rate(self) -> float:
        return self.rate or (FRESH_RATE if self.from_scratch else FINE_TUNING_RATE)

    @property
    def needs_color(self) -> bool:
        return "ihog" in self.descriptors
