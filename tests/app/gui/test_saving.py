import json

import cv2
import numpy as np
import pytest
from PyQt5.QtWidgets import QMessageBox

from clavicle.app.cli import main
from clavicle.app.log import LogWriter, read_log
from clavicle.core.errors import ClavicleError
from clavicle.devices import open_source


def write(user, keys, path):
    user.press(keys)
    user.choose(path)
    user.wait(lambda: user.window.banner.text.startswith("Saved"))


def test_a_log_made_after_scrubbing_and_looping_equals_the_headless_one(start, recording, tmp_path):
    user = start(recording, loop=True).go_to(20).go_to(12)
    user.press("M")
    user.window.transport.speed.setCurrentIndex(0)
    user.press("Ctrl+L")
    user.choose(tmp_path / "window")
    user.wait(lambda: user.index < 12 and user.window.commands.log.isChecked())
    for keys in ("Home", "Left", "End", *"]" * 6):
        user.press(keys)
    user.wait(lambda: user.window.banner.text.startswith("Saved 30 frames"))

    assert main([str(recording), "--no-gui", "--log", str(tmp_path / "headless.jsonl")]) == 0
    ours, theirs = (
        [json.loads(line) | {"ms": 0} for line in (tmp_path / name).read_text().splitlines()[1:]]
        for name in ("window.jsonl", "headless.jsonl")
    )
    assert ours == theirs


def test_a_stopped_log_is_whole_and_frees_the_timeline_and_the_limits(start, recording, tmp_path):
    user = start(recording).go_to(0)
    user.workspace.limits.few.click()
    user.window.transport.speed.setCurrentIndex(0)
    user.press("Ctrl+L")
    user.choose(tmp_path / "part.jsonl")
    user.wait(lambda: user.index >= 1 and user.window.commands.log.isChecked())
    assert not user.window.transport.timeline.isEnabled() and not user.workspace.limits.isEnabled()
    user.press("Ctrl+L")
    user.wait(lambda: user.window.banner.text.startswith("Saved"))
    assert user.window.transport.timeline.isEnabled() and user.workspace.limits.isEnabled()
    log = read_log(tmp_path / "part.jsonl")
    assert 1 < len(log.frame) < 30 and log.frame.tolist() == list(range(len(log.frame)))
    assert set(log.counts) == {1} and log.header["options"]["max_people"] == 1


@pytest.mark.parametrize(("loop", "frames"), [(True, 40), (False, 30)])
@pytest.mark.slow
def test_log_loop_and_frames_from_the_command_line(start, recording, tmp_path, loop, frames):
    user = start(recording, log=str(tmp_path / "out.jsonl"), loop=loop, frames=40)
    user.wait(lambda: not user.window.isVisible())
    log = read_log(tmp_path / "out.jsonl")
    assert log.frame.tolist() == list(range(frames)) and (np.diff(log.time) > 0).all()


@pytest.mark.parametrize("asked", [False, True])
def test_recordings_and_pictures_hold_colour_only_if_asked(start, recording, tmp_path, make_frame, asked):
    user = start(recording).go_to(22)
    user.press("C")
    user.window.commands.store_color.setChecked(asked)
    write(user, "Ctrl+S", tmp_path / "picture.png")
    assert (cv2.imread(str(tmp_path / "picture.png"))[..., 1] < 12).mean() == pytest.approx(
        float(asked), abs=0.2
    )
    write(user, "Ctrl+R", tmp_path / "clip.oni")
    with open_source(tmp_path / "clip.oni") as clip:
        assert clip.info.has_color == asked
        np.testing.assert_array_equal(
            [frame.depth for frame in clip], [make_frame(i).depth for i in range(22, 30)]
        )


def test_a_saved_picture_is_not_mirrored(start, recording, tmp_path):
    user = start(recording).go_to(3)
    write(user, "Ctrl+S", tmp_path / "plain.png")
    user.press("M")
    write(user, "Ctrl+S", tmp_path / "mirrored.png")
    assert (tmp_path / "plain.png").read_bytes() == (tmp_path / "mirrored.png").read_bytes()


@pytest.mark.parametrize(("keys", "suffix"), [("Ctrl+L", ".jsonl"), ("Ctrl+R", ".oni"), ("Ctrl+S", ".png")])
@pytest.mark.slow
def test_a_file_is_replaced_only_after_a_yes(start, recording, tmp_path, keys, suffix):
    user, old = start(recording).go_to(25), tmp_path / f"old{suffix}"
    old.write_text("precious")
    for answer in ("Cancel", "Replace"):
        assert old.read_text() == "precious"
        user.press(keys)
        user.choose(tmp_path / "old")
        next(each for each in user.dialog(QMessageBox).buttons() if answer in each.text()).click()
    user.wait(lambda: user.window.banner.text.startswith("Saved"))
    assert old.stat().st_size > 1000


def test_the_recording_on_view_is_never_replaced(start, recording):
    user, before = start(recording).go_to(0), recording.read_bytes()
    user.press("Ctrl+R")
    user.choose(recording)
    next(each for each in user.dialog(QMessageBox).buttons() if each.text() == "Replace").click()
    user.wait(lambda: "is also the input" in user.window.banner.text)
    assert recording.read_bytes() == before


def test_a_full_disk_ends_the_log_and_not_the_show(start, recording, tmp_path, monkeypatch):
    def refuse(*_):
        raise ClavicleError("No space left on device")

    monkeypatch.setattr(LogWriter, "write", refuse)
    user = start(recording, log=str(tmp_path / "out.jsonl"))
    user.wait(lambda: user.index == 29)
    assert user.window.banner.text == user.window.first.failure == "No space left on device"
    assert not user.window.commands.log.isChecked()
