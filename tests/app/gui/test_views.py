import numpy as np
import pytest
from PyQt5.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt5.QtGui import QMouseEvent
from PyQt5.QtWidgets import QApplication

from clavicle.app.cli import main
from clavicle.app.gui.views.picture import PART_COLORS, PROBABILITY_COLORS
from clavicle.app.gui.views.room import project
from clavicle.app.log import read_log
from clavicle.app.palette import id_color
from clavicle.core.skeleton import LEFT_WRIST, NECK, PARTS, RIGHT_WRIST, UPPER_JOINTS

MAGENTA = (255, 0, 255)


@pytest.fixture
def user(start, recording):
    return start(recording).go_to(15)


def point(xy):
    return QPoint(*np.round(xy).astype(int).tolist())


def on_plan(user, x, y):
    plan = user.workspace.plan
    return point(project(plan.matrix(plan.scene), np.array([x, y], float)))


def drag(user, view, start, end):
    user.qtbot.mousePress(view, Qt.LeftButton, pos=start)
    QApplication.sendEvent(
        view, QMouseEvent(QEvent.MouseMove, end, Qt.NoButton, Qt.LeftButton, Qt.NoModifier)
    )
    user.qtbot.mouseRelease(view, Qt.LeftButton, pos=end)


def test_window_fits_a_small_laptop_in_every_state(user):
    user.press("N")
    user.window.banner.alarm("A long message. " * 20)
    size = user.window.minimumSizeHint()
    assert size.width() <= 1024 and size.height() <= 660


def test_every_view_shows_each_person_in_their_colour(user):
    for view in (user.workspace.picture, user.workspace.space, user.workspace.plan, user.workspace.people):
        user.wait(lambda view=view: all(user.sees(view, id_color(person)) > 40 for person in (1, 2, 3)))


def test_each_overlay_toggles(user):
    picture = user.workspace.picture
    before = user.pixels(picture)
    for key in "SBI":
        user.press(key)
        after = user.pixels(picture)
        assert (after != before).any()
        before = after
    assert user.sees(picture, id_color(1)) == 0


def test_depth_or_colour(user):
    assert user.sees(user.workspace.picture, MAGENTA) == 0
    user.press("C")
    assert user.sees(user.workspace.picture, MAGENTA) > 100_000
    user.press("D")
    assert user.sees(user.workspace.picture, MAGENTA) == 0


def test_part_labels_and_one_probability_map(user):
    picture, torso = user.workspace.picture, PARTS.index("torso")
    for key in "SBI":
        user.press(key)
    user.press("P")
    assert user.sees(picture, PART_COLORS[torso]) > 600
    user.window.commands.parts.setCurrentText("Torso map")
    assert user.sees(picture, PROBABILITY_COLORS[255]) > 600
    user.window.commands.parts.setCurrentText("Head map")
    assert user.sees(picture, PROBABILITY_COLORS[255]) < 100


def test_a_hidden_joint_is_a_ring_and_a_seen_one_is_filled(user):
    picture = user.workspace.picture
    pixels, joints = user.pixels(picture), picture.joints(picture.scene)[0, UPPER_JOINTS].astype(int)
    seen, hidden = (pixels[joints[joint, 1], joints[joint, 0]] for joint in (LEFT_WRIST, RIGHT_WRIST))
    assert tuple(seen) == id_color(1)
    assert hidden.max() < 110


def test_pointer_reads_the_depth(user):
    picture = user.workspace.picture
    assert picture.depth_at(QPointF(picture.rect().center())) == pytest.approx(5)
    assert picture.depth_at(QPointF(-5, -5)) == 0


def test_mirror_flips_the_views_and_not_the_people(user):
    views, xy = (user.workspace.picture, user.workspace.plan), user.workspace.scene.result.people.xy.copy()
    before = [view.joints(view.scene)[:, NECK, 0] for view in views]
    user.press("M")
    for view, x in zip(views, before, strict=True):
        assert view.joints(view.scene)[:, NECK, 0] == pytest.approx(view.width() - x)
    np.testing.assert_array_equal(user.workspace.scene.result.people.xy, xy)


@pytest.mark.parametrize("name", ["picture", "space", "plan"])
def test_a_click_selects_a_person_and_escape_lets_go(user, name):
    view = getattr(user.workspace, name)
    user.qtbot.mouseClick(view, Qt.LeftButton, pos=point(view.joints(view.scene)[2, NECK]))
    assert user.workspace.look.selected == 3 and user.workspace.plots.isVisible()
    user.press("Esc")
    assert not user.workspace.plots.isVisible()


def test_plots_show_the_position_and_the_angles(start, recording):
    user = start(recording, smoothing=0).go_to(0)
    for index in range(1, 6):
        user.go_to(index)
    user.qtbot.mouseClick(user.workspace.people, Qt.LeftButton, pos=QPoint(60, 10))
    plots = user.workspace.plots
    plots.joint.setCurrentText("Left wrist")
    x, y, z = (curve.getData()[1][-6:] for curve in plots.position.curves)
    assert x == pytest.approx(-0.4 + 0.01 * np.arange(6), abs=1e-5)
    assert (y[-1], z[-1]) == pytest.approx((2.5, 1.1))
    assert [plot.title for plot in plots.angles] == ["Elbow", "Shoulder", "Hip", "Knee"]
    left, right = (curve.getData()[1] for curve in plots.angles[0].curves)
    assert left == pytest.approx(90, abs=0.01)
    assert np.isnan(right).all()  # the wrist is hidden


def test_the_plan_shows_a_trail_behind_the_walker(start, recording):
    user = start(recording, smoothing=0).go_to(0)
    user.press("I")
    for index in range(1, 30):
        user.go_to(index)
    with_trail = user.pixels(user.workspace.plan)
    user.workspace.forget_trails()
    user.workspace.redraw()
    rows, columns = np.nonzero((with_trail != user.pixels(user.workspace.plan)).any(axis=2))
    began = on_plan(user, -0.9, 2.5)
    assert (columns.min(), rows.mean()) == pytest.approx((began.x(), began.y()), abs=2)


def test_the_3d_view_turns_and_resets(user):
    space = user.workspace.space
    before = space.joints(space.scene)
    drag(user, space, QPoint(50, 50), QPoint(120, 70))
    assert np.nanmax(np.abs(space.joints(space.scene) - before)) > 10
    user.qtbot.mouseDClick(space, Qt.LeftButton, pos=QPoint(5, 5))
    np.testing.assert_allclose(space.joints(space.scene), before)


def test_distance_and_nearest_limits_act_at_once(user):
    limits = user.workspace.limits
    limits.distance.setValue(3.5)
    assert user.ids == [1, 3]
    assert user.workspace.scene.result.maps.person.tolist() == [0, 2]
    limits.few.click()
    assert user.ids == [1]
    limits.near.click()
    limits.few.click()
    assert user.ids == [1, 2, 3]


def test_a_dragged_zone_limits_the_window_and_its_options_do_the_same_headless(user, recording, tmp_path):
    user.press("Z")
    drag(user, user.workspace.plan, on_plan(user, -1.5, 2), on_plan(user, 0.6, 4.5))
    assert user.ids == [1, 2]
    user.workspace.limits.copy.click()
    option = QApplication.clipboard().text().replace('"', "")
    assert main([str(recording), "--no-gui", "--log", str(tmp_path / "out.jsonl"), option]) == 0
    assert read_log(tmp_path / "out.jsonl").people_at(15).ids.tolist() == [1, 2]


def test_a_zone_is_clicked_corner_by_corner_and_then_adjusted(user):
    plan = user.workspace.plan
    user.workspace.limits.zoned.click()  # with no zone yet, this starts the drawing
    for corner in [(0.6, 2), (2, 2), (0.6, 4.5), (0.6, 2)]:
        user.qtbot.mouseClick(plan, Qt.LeftButton, pos=on_plan(user, *corner))
    assert user.ids == [3] and not plan.drawing
    drag(user, plan, on_plan(user, 0.6, 4.5), on_plan(user, -0.2, 4.8))
    assert user.ids == [2, 3]
