"""Runs training on what the user names, and keeps other runs out of its work."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.app.files import expanded
from clavicle.app.progress import say
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices import Recording, open_source
from clavicle.devices.output_file import OutputFile
from clavicle.models.data.example import Example
from clavicle.models.training.plan import Plan
from clavicle.models.training.run import Data, train, work_folder
from clavicle.models.training.samples import reduced

MOST_FRAMES = 300  # of a recording, spread evenly through it


def run_training(
    parts: Sequence[str],
    plan: Plan,
    labelled: Sequence[Example],
    out: Path,
    overwrite: bool = False,
    **source_options: Any,
) -> None:
    """`source_options` are for `plan.empty`."""
    data, work = (
        Data(labelled, read_frames(plan.backgrounds), read_frames(plan.empty, **source_options)),
        work_folder(out),
    )
    work.parent.mkdir(parents=True, exist_ok=True)
    with OutputFile(work.with_name(f"{work.name}.lock"), overwrite=True) as lock:
        train(parts, plan, data, out, overwrite)
    with suppress(OSError):  # left by a run that was killed
        lock.path.unlink()


def read_frames(sources: Sequence[str], **options: Any) -> list[Frame]:
    frames: list[Frame] = []
    for name in expanded(sources):
        with open_source(name, color=False, **options) as source:
            if not isinstance(source, Recording):
                raise ClavicleError(f"{name} is a camera. Record it first, with `clavicle record`.")
            for note in source.info.notes:
                say(note)
            indices = np.unique(np.linspace(0, len(source.times) - 1, MOST_FRAMES).round().astype(int))
            seeing = [
                reduced(each)
                for each in map(source.read, indices.tolist())
                if isinstance(each, Frame) and not each.is_blind
            ]
        if not seeing:
            raise ClavicleError(f"{name} has no frame in which the camera sees anything.")
        frames += seeing
    return frames
