"""What the experiments share: a folder that lets a stopped run go on, intervals, tables and a command."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.core.errors import ClavicleError

Arrays = Mapping[str, np.ndarray]
RESAMPLES = 1000


class Cache:
    """A folder of finished steps, which belongs to one set of settings."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        self.folder, path = folder, folder / "settings.json"
        folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and json.loads(path.read_bytes()) != settings:
            raise ClavicleError(
                f"{folder} holds a run with other settings. Repeat them, or name a new folder."
            )
        path.write_text(json.dumps(settings), encoding="utf-8")

    def kept(self, name: str, make: Callable[[], Arrays]) -> dict[str, np.ndarray]:
        """Arrays that are made only if the folder does not hold them yet."""
        path, unfinished = self.folder / f"{name}.npz", self.folder / f"{name}.partial.npz"
        if not path.exists():
            np.savez_compressed(unfinished, allow_pickle=False, **make())
            unfinished.replace(path)
        with np.load(path) as arrays:
            return dict(arrays)


def resamples(count: int) -> np.ndarray:
    """How often (RESAMPLES, count) each test image is drawn. It never changes, so figures are paired."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)


def interval(figure: float, resampled: np.ndarray, sign: str = "") -> str:
    """A figure with half the width of its 95% interval."""
    return f"{figure:{sign}.1f} ± {1.96 * np.nanstd(resampled):.1f}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(line) + " |" for line in (header, ["---"] * len(header), *rows))


def command(description: str | None, run: Callable[..., str], **counts: tuple[int, str]) -> None:
    """Print `run(work, ...)`, with an option for each count, given as its default and its help."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "work", type=Path, help="a folder for what is finished, so that a stopped run goes on"
    )
    for name, (default, text) in counts.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=int, default=default, help=f"{text} ({default})"
        )
    arguments = vars(parser.parse_args())
    if any(arguments[name] < 1 for name in counts):
        parser.error("every count must be at least 1")
    try:
        print(run(**arguments))
    except (ClavicleError, OSError) as error:
        sys.exit(str(error))
