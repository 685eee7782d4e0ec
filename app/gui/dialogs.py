"""Asking for files. No dialog blocks: each calls back with the answer, and not at all if cancelled."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from clavicle.app.gui.preferences import Preferences

RECORDINGS = "Recordings (*.oni *.bag *.db3 *.mkv);;All files (*)"
LOGS = "Logs (*.jsonl *.jsonl.gz);;All files (*)"


class Dialogs:
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self._parent, self._preferences = parent, preferences

    def ask_to_open(self, title: str, kinds: str | None, then: Callable[[Path], object]) -> None:
        """A file of these kinds, or with None a folder."""
        dialog = self._file_dialog(title, kinds or "", "opened", then)
        dialog.setFileMode(QFileDialog.ExistingFile if kinds else QFileDialog.Directory)
        dialog.setOption(QFileDialog.ShowDirsOnly, not kinds)
        dialog.open()

    def ask_to_save(self, title: str, source: str, suffix: str, then: Callable[[Path], object]) -> None:
        """A path with this suffix that is either new, or one that the user agreed to replace."""

        def check(path: Path) -> None:  # here, since not every platform's dialog knows of an added suffix
            path = path if path.suffix.lower() == suffix else path.with_name(path.name + suffix)
            if path.exists():
                self.confirm(f"{path.name} exists already. Replace it?", "Replace", lambda: then(path))
            else:
                then(path)

        dialog = self._file_dialog(title, f"{suffix} files (*{suffix})", "saved", check)
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setOption(QFileDialog.DontConfirmOverwrite)
        stem = re.sub(r"[^\w-]+", "-", Path(source).stem)
        dialog.selectFile(f"{stem}-{datetime.now():%Y%m%d-%H%M%S}{suffix}")
        dialog.open()

    def confirm(self, question: str, yes: str, then: Callable[[], object]) -> None:
        box = self._box("Clavicle", question)
        box.setIcon(QMessageBox.Warning)
        box.setStandardButtons(QMessageBox.Cancel)
        box.setDefaultButton(QMessageBox.Cancel)
        box.addButton(yes, QMessageBox.DestructiveRole).clicked.connect(lambda: then())
        box.open()

    def offer(self, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """The first choice is the default, and there is always Cancel."""
        box = self._box("Clavicle", text)
        box.setIcon(QMessageBox.Warning)
        box.setStandardButtons(QMessageBox.Cancel)
        for name, then in reversed(list(choices.items())):
            button = box.addButton(name, QMessageBox.AcceptRole)
            button.clicked.connect(lambda _, then=then: then())
            box.setDefaultButton(button)
        box.open()

    def message(self, title: str, text: str) -> None:
        self._box(title, text).open()

    def _box(self, title: str, text: str) -> QMessageBox:
        box = QMessageBox(self._parent, windowTitle=title, textFormat=Qt.PlainText, text=text)
        box.setAttribute(Qt.WA_DeleteOnClose)
        box.finished.connect(lambda: self._parent.activateWindow())
        return box

    def _file_dialog(
        self, title: str, kinds: str, purpose: str, then: Callable[[Path], object]
    ) -> QFileDialog:
        key = f"folder-{purpose}"
        dialog = QFileDialog(self._parent, title, self._preferences.get(key, str(Path.cwd())), kinds)

        def answered(result: int) -> None:
            dialog.deleteLater()
            self._parent.activateWindow()
            if result == QDialog.Accepted:
                path = Path(dialog.selectedFiles()[0])
                self._preferences.set(key, str(path.parent))
                then(path)

        dialog.finished.connect(answered)
        return dialog
