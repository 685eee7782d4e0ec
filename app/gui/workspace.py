"""The middle of the window: the views, and the panel beside them."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtWidgets import QAction, QSplitter, QVBoxLayout, QWidget

from clavicle.app.gui import theme
from clavicle.app.gui.controls.limits import LimitsPanel, in_words
from clavicle.app.gui.controls.people import PeopleList
from clavicle.app.gui.controls.widgets import Card, button
from clavicle.app.gui.history import History
from clavicle.app.gui.scene import Extent, Look, Scene
from clavicle.app.gui.views.picture import PictureView
from clavicle.app.gui.views.plan import PlanView
from clavicle.app.gui.views.plots import PersonPlots
from clavicle.app.gui.views.space import SpaceView
from clavicle.app.loop import Result
from clavicle.core.limits import Selection

PANEL_MILLISECONDS = 100  # numbers and plots are easier to read, and cheaper, at this pace
EXTENT_SECONDS = 1.0  # how often the views' scales are checked


class Workspace(QSplitter):
    def __init__(self) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=6)
        self.look = Look()
        self.picture, self.space, self.plan = PictureView(), SpaceView(), PlanView()
        self.people, self.plots, self.limits = PeopleList(), PersonPlots(), LimitsPanel()
        for view in (self.picture, self.space, self.plan, self.people):
            view.picked.connect(self.select)
        self.limits.changed.connect(self.redraw)
        self.limits.draw.toggled.connect(self._draw_zone)
        self.plan.zone_drawn.connect(self.limits.set_zone)
        self._panel_timer = QTimer(
            self, singleShot=True, interval=PANEL_MILLISECONDS, timeout=self._show_panel
        )

        self.enlarge: dict[QWidget, QAction] = {}
        self.cards = {
            view: self._card(title, view)
            for title, view in [("", self.picture), ("3D", self.space), ("Plan", self.plan)]
        }
        self.rooms = QSplitter(Qt.Vertical, childrenCollapsible=False, handleWidth=6)
        self.rooms.addWidget(self.cards[self.space])
        self.rooms.addWidget(self.cards[self.plan])

        deselect = QAction(
            theme.icon("close"), "Back to everyone (Esc)", self, triggered=lambda: self.select(None)
        )
        self.people_card = Card("People", self.people, padding=10)
        self.limits_card = Card("Limits", self.limits, padding=10)
        self.person_card = Card("", self.plots, button(deselect), padding=10)
        panel = QWidget(minimumWidth=260)
        column = QVBoxLayout(panel)
        column.setContentsMargins(0, 0, 0, 0)
        for card, stretch in [(self.people_card, 1), (self.limits_card, 0), (self.person_card, 1)]:
            column.addWidget(card, stretch)

        for index, (part, stretch) in enumerate([(self.cards[self.picture], 2), (self.rooms, 1), (panel, 0)]):
            self.addWidget(part)
            self.setStretchFactor(index, stretch)
        self.setSizes([680, 400, 260])
        self.clear()

    def clear(self, placeholder: str = "") -> None:
        """Forget the last source."""
        self.history = History()
        self.scene: Scene | None = None
        self._result: Result | None = None
        self._selection = Selection(self.limits.limits)
        self._extent, self._measured = Extent(), -np.inf
        self.picture.placeholder = placeholder
        self.space.reset_view()
        self.plan.reset_view()
        self.select(None)

    def forget_trails(self) -> None:
        self.history = History()

    def show_source(self, name: str, facts: str) -> None:
        self.cards[self.picture].title.setText(name)
        self.cards[self.picture].remark.setText(facts)

    def show_result(self, result: Result, hurried: bool) -> None:
        """The picture is on the screen when this returns. The other views follow, at leisure if `hurried`."""
        anew = self._result is None or not result.frame.sequence
        anew = anew or not np.array_equal(result.room, self._result.room)  # type: ignore[arg-type,union-attr]
        if anew or time.monotonic() - self._measured > EXTENT_SECONDS:
            extent, self._measured = Extent.of(result.frame, result.room), time.monotonic()
            if anew or not self._extent.resembles(extent):
                self._extent = extent
        self._result = result
        self.scene = self.picture.scene = self._compose()
        self.picture.repaint()
        if not hurried:
            self._show_room()
        if not self._panel_timer.isActive():
            self._panel_timer.start()

    def redraw(self) -> None:
        self.scene = self._compose()
        self.picture.show_scene(self.scene)
        self._show_panel()

    def set_look(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        self.redraw()

    def select(self, person: int | None) -> None:
        for card in (self.people_card, self.limits_card, self.person_card):
            card.setVisible((card is self.person_card) == (person is not None))
        if person is not None:
            self.person_card.title.setText(f"Person {person}")
            self.person_card.title.setStyleSheet(f"color: {theme.person_color(person).lighter(120).name()}")
        self.set_look(selected=person)

    def select_next(self) -> None:
        ids = sorted(self.scene.result.people.ids.tolist()) if self.scene else []
        self.select(next((person for person in ids if person > (self.look.selected or 0)), None))

    def escape(self) -> None:
        """Leave whatever the user is in the middle of."""
        if self.plan.drawing:
            self.limits.draw.setChecked(False)
        elif self.look.selected is not None:
            self.select(None)
        else:
            self._enlarge(None)

    def lock_limits(self, locked: bool) -> None:
        """A log's header states the limits, so they hold still while one is written."""
        if locked:
            self.limits.draw.setChecked(False)
        self.plan.editable = not locked
        self.limits.setEnabled(not locked)
        self.limits_card.remark.setText("fixed while logging" if locked else "")

    def _compose(self) -> Scene | None:
        if self._result is None:
            return None
        limits = self.limits.limits
        if self._selection.limits != limits:
            self._selection = Selection(limits)
        return Scene(self._result.limited(self._selection), self.look, self._extent, self.history, limits)

    def _show_room(self) -> None:
        for view in (self.space, self.plan):
            if view.scene is not self.scene:
                view.show_scene(self.scene)

    def _show_panel(self) -> None:
        self._show_room()
        self.people.show_scene(self.scene)
        self.plots.show_scene(self.scene)
        ids = self.scene.result.people.ids.tolist() if self.scene else []
        everyone = len(self._result.people) if self._result else 0
        count = f"{len(ids)} of {everyone}" if len(ids) < everyone else str(everyone)
        self.people_card.remark.setText(count if self.scene and not self.scene.result.frame.is_blind else "")
        origin = "no floor: z from the camera" if self._result and self._result.room is None else ""
        self.person_card.remark.setText(origin if self.look.selected in ids else "not in view")
        words = in_words(self.limits.limits)
        self.cards[self.plan].remark.setText(words and f"Limits: {words}")

    def _card(self, title: str, view: QWidget) -> Card:
        self.enlarge[view] = QAction(theme.icon("enlarge", theme.MUTED), "Enlarge", self, checkable=True)
        self.enlarge[view].triggered.connect(lambda on: self._enlarge(view if on else None))
        return Card(title, view, button(self.enlarge[view], size=14))

    def _enlarge(self, chosen: QWidget | None) -> None:
        for view, card in self.cards.items():
            card.setVisible(chosen in (None, view))
            self.enlarge[view].setChecked(chosen is view)
        self.rooms.setVisible(chosen is not self.picture)

    def _draw_zone(self, drawing: bool) -> None:
        if drawing and not self.plan.isVisible():
            self._enlarge(None)
        self.plan.set_drawing(drawing)
