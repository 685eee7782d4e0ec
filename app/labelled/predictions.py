"""Pairing labels with what a log, or a file of COCO results, found in the same pictures."""

from dataclasses import dataclass
from pathlib import Path

from clavicle.app.labelled.folders import Shoot, check_size, label_files, shoots
from clavicle.app.log import LogReader
from clavicle.app.log.format import FORMAT
from clavicle.core.errors import ClavicleError
from clavicle.core.people import People
from clavicle.devices.folder import listing
from clavicle.models.data.entries import read_bytes
from clavicle.models.evaluation import Detections, Pair
from clavicle.models.evaluation.results import read_results

SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")


@dataclass(frozen=True, eq=False)
class Paired:
    name: str
    pairs: list[Pair]
    frames: list[int] | None = None  # their numbers, if they are from one sequence


def pair_up(labels: Path, predictions: Path) -> list[Paired]:
    """`predictions` is one file or else a folder with a file for each labelled folder, named after it."""
    files = label_files(labels)
    if not predictions.is_dir() and len(files) > 1:
        raise ClavicleError(
            f"{labels} holds {len(files)} labelled folders. Give one, or a folder with a log for each."
        )
    paired = []
    for file in files:
        parts = shoots(file)
        frames = [_frames(shoot) for shoot in parts]
        if not predictions.is_dir() and not _is_log(predictions):
            found = zip(file.pictures, read_results(predictions, file), strict=True)
            paired.append(Paired(predictions.name, [(picture.labels, each) for picture, each in found]))
            continue
        if not predictions.is_dir() and len(parts) > 1:
            raise ClavicleError(
                f"{file.path} covers {len(parts)} folders of frames, and a log covers one. "
                f"Give a folder with a log for each: {parts[0].name}.jsonl and so on."
            )
        for shoot, numbers in zip(parts, frames, strict=True):
            path = _named(predictions, shoot.name) if predictions.is_dir() else predictions
            if _is_log(path):
                paired.append(_from_log(shoot, numbers, LogReader(path)))
            else:
                results = dict(zip(file.pictures, read_results(path, file), strict=True))
                paired.append(Paired(shoot.name, [(each.labels, results[each]) for each in shoot.pictures]))
    return paired


def _is_log(path: Path) -> bool:
    return ".jsonl" in path.name.lower() or FORMAT.encode() in read_bytes(path, 256)


def _named(folder: Path, name: str) -> Path:
    if path := listing.child(folder, *(name.lower() + suffix for suffix in SUFFIXES)):
        return path
    raise ClavicleError(f"There is no {name}.jsonl in {folder}. Log each labelled folder under its own name.")


def _frames(shoot: Shoot) -> list[int]:
    """Each picture's frame number: its place in its folder or, if that is not here, its name's number."""
    if shoot.depth_folder():
        return shoot.frames()
    numbers = listing.numbers([picture.name.name for picture in shoot.pictures])
    return [-1 if number is None else int(number) for number in numbers]


def _from_log(shoot: Shoot, frames: list[int], log: LogReader) -> Paired:
    wanted = set(frames)
    found = {frame.index: Detections.of(frame.people) for frame in log if frame.index in wanted}
    for gap in log.gaps:
        if gap.get("reason") == "blind":
            blind = wanted.intersection(range(gap["first"]["frame"], gap["last"]["frame"] + 1))
            found |= dict.fromkeys(blind, Detections.of(People.empty()))
    for picture, frame in zip(shoot.pictures, frames, strict=True):
        check_size(picture, log.camera.width, log.camera.height, log.path)
        if frame not in found:
            raise picture.entry.fault(
                f"is frame {frame}, which {log.path} lacks. Log the whole folder, and keep the labels in it"
            )
    order = sorted(range(len(frames)), key=frames.__getitem__)
    pairs = [(shoot.pictures[row].labels, found[frames[row]]) for row in order]
    return Paired(shoot.name, pairs, sorted(frames) if log.header.get("sequence", True) else None)
