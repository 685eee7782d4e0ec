"""Each of these is an X window of its own. `.ci/run` repeats them on a copy that pip installed."""

from PyQt5.QtGui import QHelpEvent
from PyQt5.QtWidgets import QAction, QApplication, QComboBox, QDialog, QMenu, QToolTip, QWidget


def test_every_menu_and_drop_down_opens(start, recording, qtbot):
    window = start(recording).go_to(12).window
    menus, lists = window.findChildren(QMenu), window.findChildren(QComboBox)
    assert len(menus) >= 6 and lists
    for menu in menus:
        with qtbot.waitExposed(menu):
            menu.popup(window.geometry().center())
        menu.close()
    for drop_down in lists:
        with qtbot.waitExposed(drop_down.view().window()):
            drop_down.showPopup()
        drop_down.hidePopup()


def test_every_dialog_opens(start, recording, qtbot):
    user = start(recording).go_to(12)
    actions = [
        action
        for action in user.window.findChildren(QAction)
        if action.text().endswith("…") or action.text() in ("Quick Guide", "About Clavicle")
    ]
    assert len(actions) >= 9
    for action in actions:
        action.trigger()
        with qtbot.waitExposed(dialog := user.dialog(QDialog)):
            pass
        dialog.reject()


def test_every_tooltip_opens(start, recording):
    user = start(recording).go_to(12)
    widgets = [each for each in user.window.findChildren(QWidget) if each.toolTip() and each.isVisible()]
    assert len(widgets) >= 10
    for widget in widgets:
        centre = widget.rect().center()
        QApplication.sendEvent(widget, QHelpEvent(QHelpEvent.ToolTip, centre, widget.mapToGlobal(centre)))
        assert QToolTip.isVisible() and QToolTip.text() == widget.toolTip()
