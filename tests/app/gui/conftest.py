"""A real X window under Xvfb, a small recording, and a detector that knows who is in it."""

import os
import shutil
import subprocess
import threading
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from clavicle.app.gui.display import check_libraries, start_qt
from clavicle.app.settings import Settings
from clavicle.core.camera import Camera
from clavicle.core.confidence import Calibration
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.maps import PartMaps
from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.pipeline import Estimate, Pipeline, Steps
from clavicle.core.skeleton import LEFT_ANKLE, NECK, RIGHT_WRIST
from clavicle.devices import SourceInfo, open_writer

CAMERA = Camera(160, 120, 130, 130, 79.5, 59.5)
ROOM = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 1.2], [0, 0, 0, 1]])  # level, 1.2 m up
FRAMES, FPS = 30, 30
MAGENTA = (255, 0, 255)
# x and height of each joint, facing the camera, with the left elbow at a right angle
BODY = [(0, 1.65), (0, 1.4), (0.2, 1.4), (-0.2, 1.4), (0.1, 0.9), (-0.1, 0.9), (0.2, 1.1), (-0.2, 1.1)]
BODY += [(0.5, 1.1), (-0.2, 0.8), (0.1, 0.5), (-0.1, 0.5), (0.1, 0.1), (-0.1, 0.1)]

try:
    check_libraries()
    LACK = None if shutil.which("Xvfb") else "Xvfb is not installed"
except ClavicleError as error:
    LACK = str(error).splitlines()[0]


def pytest_configure(config):
    """pytest-qt is loaded here, since where Qt lacks a library it would stop the whole run."""
    if not LACK:
        os.environ["PYTEST_QT_API"] = "pyqt5"
        config.pluginmanager.import_plugin("pytestqt.plugin")


class SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip(LACK)


def pytest_pycollect_makemodule(module_path, parent):
    return SkippedModule.from_parent(parent, path=module_path) if LACK else None


@pytest.fixture(scope="session")
def display():
    """The environment of an X server that lasts until this process ends: Qt exits if it goes sooner."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    if not (number := server.stdout.readline().strip()):
        pytest.skip("Xvfb did not start")
    names = {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": "1"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in names.items():
            patch.setenv(name, value)
        application = start_qt()
    yield SimpleNamespace(names=names, application=application, server=server)


@pytest.fixture(scope="session")
def qapp(display):
    from PyQt5.QtCore import Qt

    from clavicle.app.gui import theme

    display.application.setAttribute(Qt.AA_DontUseNativeDialogs)
    theme.apply(display.application)
    return display.application


def walkers(frame, _):
    """One person walks right at 2.5 m and one stands at 4 m. A third comes at 3 m from frame 10 on.

    Each frame's number is read from its first pixel. Right wrists are hidden, and left ankles unknown.
    """

    index = int(frame.depth[0, 0]) - 1
    places = [(-0.9 + 0.01 * index, 2.5), (0.2, 4.0), (1.0, 3.0)][: 2 + (index >= 10)]
    xyz = np.array([[(x + across, 1.2 - height, z) for across, height in BODY] for x, z in places])
    visible = np.ones(xyz.shape[:2], bool)
    visible[:, [RIGHT_WRIST, LEFT_ANKLE]] = False
    xyz[:, LEFT_ANKLE] = np.nan
    return Observations.with_error(frame, np.full(len(xyz), 0.99), xyz, np.full(visible.shape, 0.03), visible)


class WalkersPipeline(Pipeline):
    def estimate(self, frame):
        """With one sample of each person, below the neck, that is surely torso."""
        people = walkers(frame, None)
        xyz, count = people.xyz[:, NECK] + (0, 0.25, 0), len(people)
        uv = frame.camera.project(xyz).round()
        return Estimate(
            people, PartMaps(np.arange(count), uv, np.full(count, 6), xyz, np.eye(8)[[1] * count])
        )


@pytest.fixture
def pipeline(monkeypatch):
    """Every pipeline that is loaded finds the `walkers`. Clear `gate` to make loading wait."""
    control = SimpleNamespace(loads=0, gate=threading.Event())
    control.gate.set()

    def load(settings):
        control.gate.wait(10)
        control.loads += 1
        return WalkersPipeline(Steps(None, walkers, Calibration(0.25, 2.3)), settings.smoothing, ROOM)

    monkeypatch.setattr(Settings, "load_pipeline", load)
    monkeypatch.setattr("clavicle.core.plausibility.find_contradiction", lambda *_: None)
    return control


@pytest.fixture(scope="session")
def make_frame():
    """Frames of a floor and a wall 5 m away, all magenta in colour."""
    down = (np.arange(CAMERA.height)[:, None] - CAMERA.cy) / CAMERA.fy + np.zeros(CAMERA.width)
    room = (1000 * 1.2 / np.maximum(down, 1.2 / 5)).astype(np.uint16)
    color = np.full((*room.shape, 3), MAGENTA, np.uint8)

    def make(index, **changes):
        depth = room.copy()
        depth[0, 0] = index + 1
        return replace(Frame(depth, CAMERA, index, index / FPS, color=color), **changes)

    return make


@pytest.fixture
def recording(tmp_path, make_frame):
    path = tmp_path / "ward.oni"
    info = SourceInfo(path.name, CAMERA, FPS, has_color=True, captured=datetime(2020, 1, 1, tzinfo=UTC))
    with open_writer(path, info, color=True) as writer:
        for index in range(FRAMES):
            writer.write(make_frame(index))
    return path


class User:
    """Works a window with keys, the mouse and its dialogs."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.workspace = qtbot, window, window.workspace

    @property
    def index(self):
        return self.workspace.scene.result.frame.index if self.workspace.scene else None

    @property
    def ids(self):
        return self.workspace.scene.result.people.ids.tolist()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)  # a cold numba cache takes a while

    def press(self, keys):
        from PyQt5.QtGui import QKeySequence
        from PyQt5.QtTest import QTest

        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(keys))

    def go_to(self, index):
        """Pause on this frame."""
        self.wait(lambda: self.index is not None)
        self.window.session.player.play(False)
        self.window.session.player.seek(index)
        self.wait(lambda: self.index == index and self.workspace.plan.scene is self.workspace.scene)
        self.wait(lambda: self.workspace.people.scene is not None)  # the side panel follows at its own pace
        return self

    def dialog(self, kind):
        return next((each for each in self.window.findChildren(kind) if each.isVisible()), None)

    def choose(self, path):
        from PyQt5.QtWidgets import QFileDialog, QLineEdit

        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def pixels(self, view):
        """What the view shows, as (H, W, 3) RGB."""
        image = view.grab().toImage()
        data = np.frombuffer(image.bits().asstring(image.byteCount()), np.uint8)
        return data.reshape(image.height(), image.width(), 4)[..., 2::-1]

    def sees(self, view, color):
        """How many of the view's pixels have about this colour."""
        return int((np.abs(self.pixels(view).astype(int) - color).max(axis=2) < 12).sum())


@pytest.fixture
def start(qtbot, tmp_path, pipeline):
    """Opens a window, as the command line would with these settings. Its preferences are the test's own."""
    from clavicle.app.gui.preferences import Preferences
    from clavicle.app.gui.window import Window

    windows = []

    def start(source, **options):
        settings = Settings(source and str(source), **{"threads": 2} | options)
        windows.append(window := Window(settings, Preferences(str(tmp_path / "window.ini"))))
        with qtbot.waitExposed(window):
            window.show()
        window.start()
        return User(qtbot, window)

    yield start
    pipeline.gate.set()
    for window in windows:
        window.close()
        assert window.session.wait(60)
        window.deleteLater()
