import gc
import sys
import time
import weakref
from queue import SimpleQueue

import numpy as np
import pytest
from PyQt5.QtCore import QMimeData, QPoint, Qt, QUrl
from PyQt5.QtGui import QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QApplication, QLabel, QMessageBox, QPushButton

from clavicle import devices
from clavicle.app.cli import main
from clavicle.app.gui.controls.cameras import CameraDialog
from clavicle.app.gui.preferences import Preferences, Recent
from clavicle.app.log import read_log
from clavicle.core.limits import Limits
from clavicle.core.plausibility import Contradiction
from clavicle.devices import Gap, Source, SourceInfo
from clavicle.devices.live.discovery import CameraKind
from clavicle.devices.live.driver import FoundCamera


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(200, 200), Qt.CopyAction | Qt.MoveAction, data, Qt.LeftButton, Qt.ShiftModifier)
        QApplication.sendEvent(user.window, event)
    assert event.dropAction() == Qt.CopyAction


def showing(user, name):
    user.wait(lambda: user.index is not None and user.window.windowTitle().startswith(name))


@pytest.fixture
def folder(recording, tmp_path):
    path = tmp_path / "<b>Größe & co"
    assert main(["record", str(recording), str(path)]) == 0
    return path


@pytest.fixture
def log(recording, tmp_path, pipeline):
    path = tmp_path / "earlier.jsonl"
    assert main([str(recording), "--no-gui", "--log", str(path), "--max-distance", "3.5"]) == 0
    return path


class FakeCamera(Source):
    def __init__(self, info):
        self.info, self.queue = info, SimpleQueue()

    def events(self):
        return iter(self.queue.get, None)

    def close(self):
        self.queue.put(None)


@pytest.fixture
def camera(monkeypatch, make_frame):
    fake, open_source = FakeCamera(SourceInfo("kinect:A1", make_frame(0).camera, 30)), devices.open_source

    def open_fake(source, **options):
        if source != "kinect:A1":
            return open_source(source, **options)
        fake.options = options
        return fake

    found = CameraKind("kinect", "Kinect", (FoundCamera("kinect:A1", "Kinect", ("640x480@30",)),))
    monkeypatch.setattr(
        devices, "list_cameras", lambda: [CameraKind("other", "Other", (), "Plug it in."), found]
    )
    monkeypatch.setattr(devices, "first_camera", lambda: "kinect:A1")
    monkeypatch.setattr(devices, "open_source", open_fake)
    return fake


def test_open_from_the_menu_by_a_drop_and_from_recent_files(start, recording, folder):
    user = start(recording).go_to(0)
    user.press("Ctrl+Shift+O")
    user.choose(folder)
    showing(user, folder.name)
    assert not user.window.commands.switches["color"].isEnabled()
    assert user.workspace.cards[user.workspace.picture].title.textFormat() == Qt.PlainText
    user.press("Ctrl+O")
    user.choose(recording)
    showing(user, "ward.oni")
    drop(user, folder)
    showing(user, folder.name)
    recent = user.window.commands.recent
    recent.aboutToShow.emit()
    assert [entry.text() for entry in recent.actions()[:2]] == [
        str(folder).replace("&", "&&"),
        str(recording),
    ]
    recent.actions()[1].trigger()
    showing(user, "ward.oni")


def test_a_bad_file_is_reported_in_the_window_which_carries_on(start, recording, tmp_path):
    user = start(recording).go_to(0)
    (tmp_path / "notes.oni").write_text("not a recording" * 10)
    drop(user, tmp_path / "notes.oni")
    user.wait(lambda: "notes.oni" in user.window.banner.text)
    assert user.window.isVisible() and not user.window.commands.log.isEnabled()
    drop(user, recording)
    showing(user, "ward.oni")
    assert not user.window.banner.isVisible()


def test_settings_are_remembered_but_not_for_a_log_nor_leave_to_store_colour(start, recording, tmp_path):
    user = start(recording).go_to(0)
    for key in "MBP":
        user.press(key)
    limits = Limits(3.5, 2, ((0.0, 0.0), (2.0, 0.0), (0.0, 5.0)))
    user.workspace.limits.set_limits(limits)
    user.window.commands.store_color.setChecked(True)
    user.window.resize(1100, 700)
    user.window.close()

    again = start(recording).go_to(0)
    assert again.workspace.look == user.workspace.look and again.window.width() == 1100
    assert again.window.session.settings.limits == limits
    assert not again.window.commands.store_color.isChecked()
    assert (
        start(recording, limits=Limits(max_people=1)).go_to(0).window.session.settings.limits.max_people == 1
    )
    logger = start(recording, log=str(tmp_path / "out.jsonl"))
    logger.wait(lambda: logger.window.running)
    assert logger.window.session.settings.limits == Limits()


def test_options_from_the_command_line_are_not_remembered(start, recording):
    typed = Limits(3.5, 1, ((0.0, 0.0), (2.0, 0.0), (0.0, 5.0)))
    start(recording, limits=typed, source_options={"mirrored": True}).go_to(0).window.close()
    settings = start(recording).go_to(0).window.session.settings
    assert (settings.limits, settings.source_options) == (Limits(), {})


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_the_settings_are_the_owners_alone(start, recording, tmp_path):
    (file := tmp_path / "window.ini").touch(0o644)
    start(recording).go_to(0).window.close()
    assert "ward.oni" in file.read_text() and file.stat().st_mode & 0o777 == 0o600


def test_a_log_may_be_the_source(start, log, pipeline):
    user = start(log).go_to(12)
    assert (user.ids, pipeline.loads) == ([1, 3], 1)


def test_wrong_geometry_is_mended_with_one_click(start, recording, monkeypatch):
    def check(frames, *_):
        return None if frames[0].depth_scale == 0.0002 else Contradiction("it is far", depth_scale=0.0002)

    monkeypatch.setattr("clavicle.core.plausibility.find_contradiction", check)
    user = start(recording)
    user.wait(lambda: user.dialog(QMessageBox))
    mend = user.dialog(QMessageBox).defaultButton()
    assert mend.text() == "Use --depth-scale 0.0002" and user.index is None
    mend.click()
    assert user.go_to(0).window.session.info.depth_scale == 0.0002 and not user.window.first.failure


def test_a_covered_camera_is_not_shown_as_an_empty_room(start, camera, make_frame):
    user = start("kinect:A1")
    camera.queue.put(make_frame(0, depth=np.zeros((120, 160), np.uint16), utc=time.time()))
    user.wait(lambda: any("Camera blind" in each.text() for each in user.window.status.findChildren(QLabel)))
    assert "sees nothing" in user.window.banner.text
    camera.queue.put(make_frame(1, utc=time.time()))
    user.wait(lambda: "sees again" in user.window.banner.text and user.ids == [1, 2])


def test_a_turn_is_remembered_with_its_source(start, recording, folder):
    user = start(recording).go_to(0)
    user.window.commands.rotations[90].trigger()
    for source, width in [(None, 120), (folder, 160), (recording, 120)]:
        if source:
            drop(user, source)
        user.wait(lambda: user.window.running)
        assert user.window.session.info.camera.width == width


def test_the_first_camera_gets_back_its_rotation(start, camera, tmp_path):
    preferences = Preferences(str(tmp_path / "window.ini"))
    preferences.remember(Recent("kinect:A1", 180))
    preferences.save()
    user = start(None)
    user.wait(lambda: user.window.running)
    assert camera.options["rotate"] == 180


def test_a_closed_session_is_let_go(start, recording, folder):
    user = start(recording).go_to(0)
    drop(user, folder)
    showing(user, folder.name)
    session = weakref.ref(user.window.session)
    drop(user, recording)
    showing(user, "ward.oni")
    gc.collect()
    assert session() is None


def test_damaged_preferences_count_as_missing(start, recording, tmp_path):
    preferences = Preferences(str(tmp_path / "window.ini"))
    for key, value in {
        "recent": [1, {"source": 2}],
        "geometry": "zz",
        "boxes": "no",
        "max_people": -3,
    }.items():
        preferences.set(key, value)
    preferences.save()
    assert start(recording).go_to(15).ids == [1, 2, 3]


@pytest.mark.parametrize("together", [True, False])
def test_a_log_is_reviewed_without_recomputing(start, recording, folder, log, pipeline, together):
    user = start(folder).go_to(0)
    loads = pipeline.loads
    drop(user, *[log, recording] if together else [log])
    showing(user, "ward.oni")
    assert user.window.transport.timeline.counts.tolist() == [1] * 10 + [2] * 20
    people = user.go_to(17).workspace.scene.result.people
    np.testing.assert_array_equal(people.xyz, read_log(log).people_at(17).xyz)
    assert pipeline.loads == loads and not user.window.commands.log.isEnabled()


def test_a_clip_is_reviewed_with_the_whole_log_and_a_foreign_recording_is_not(
    start, recording, log, tmp_path
):
    user = start(recording).go_to(8)
    user.press("Ctrl+R")
    user.choose(tmp_path / "clip.oni")
    user.wait(lambda: user.window.banner.text.startswith("Saved"))
    drop(user, tmp_path / "clip.oni", log)
    showing(user, "clip.oni")
    assert user.window.session.review.rows.tolist() == list(range(8, 30))
    user.window.open("demo", log)
    user.wait(lambda: "holds no frame of" in user.window.banner.text)


def test_with_no_camera_the_demo_stands_in_but_not_for_a_log_or_osc(start, monkeypatch, tmp_path):
    monkeypatch.setattr(devices, "first_camera", lambda: None)
    user = start(None)
    showing(user, "Demo")
    assert "in place of a camera" in user.workspace.cards[user.workspace.picture].remark.text()
    user.window.close()
    for output in ({"log": str(tmp_path / "out.jsonl")}, {"osc": ("127.0.0.1", 9)}):
        window = start(None, **output).window
        user.wait(lambda window=window: not window.isVisible())
        assert "No camera was found" in window.first.failure
    assert not (tmp_path / "out.jsonl").exists()


def test_the_camera_dialog_gives_advice_and_opens_a_camera(start, recording, camera, make_frame):
    user = start(recording).go_to(0)
    user.press("Ctrl+K")
    dialog = user.dialog(CameraDialog)
    user.wait(lambda: any(each.text() == "Plug it in." for each in dialog.findChildren(QLabel)))
    next(each for each in dialog.findChildren(QPushButton) if each.text() == "Open").click()
    camera.queue.put(make_frame(0, utc=time.time()))
    showing(user, "kinect:A1")
    assert camera.options["mode"] == "640x480@30" and not user.window.transport.isVisible()


def test_a_camera_is_logged_and_recorded_through_an_outage_and_then_reviewed(
    start, camera, make_frame, tmp_path
):
    user = start(None)
    status, began = user.window.status, time.time()

    def deliver(*indices):
        for index in indices:
            camera.queue.put(make_frame(index, utc=began + index / 30))
            user.wait(lambda index=index: user.index == index)

    deliver(0, 1)
    for keys, name, count, indices in [
        ("Ctrl+L", "live.jsonl", 1, (2, 3)),
        ("Ctrl+R", "live.oni", 2, (4, 5)),
    ]:
        user.press(keys)
        user.choose(tmp_path / name)
        user.wait(lambda count=count: len(user.window.session.outputs.open) == count)
        deliver(*indices)
    camera.queue.put(Gap("lost", None, "The camera was unplugged."))
    user.wait(lambda: "Camera lost" in status.state.text())
    assert user.window.banner.text == "The camera was unplugged."
    camera.queue.put(Gap("dropped", 6, ""))
    deliver(12)
    user.wait(lambda: "Live" in status.state.text() and status.dropped.text() == "6 dropped")
    assert "unplugged" not in user.window.banner.text

    drop(user, tmp_path / "live.jsonl", tmp_path / "live.oni")
    assert len(user.window.session.outputs.open) == 2  # a stray drop ends nothing
    next(each for each in user.dialog(QMessageBox).buttons() if each.text() == "Finish and Open").click()
    showing(user, "live.oni")
    log = user.window.session.review.log
    assert log.frame[user.window.session.review.rows].tolist() == [4, 5, 12]
    assert [gap["reason"] for gap in log.gaps] == ["lost", "dropped"]
