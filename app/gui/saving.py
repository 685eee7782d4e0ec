"""What the Record, Log and Picture buttons do."""

from collections.abc import Callable
from pathlib import Path

from clavicle.app.files import atomically
from clavicle.app.gui.controls.banner import Banner
from clavicle.app.gui.dialogs import Dialogs
from clavicle.app.gui.playback.outputs import Kind, Output
from clavicle.app.gui.playback.session import Session
from clavicle.app.gui.scene import Scene
from clavicle.app.gui.views.picture import saved_picture
from clavicle.app.progress import counted
from clavicle.core.errors import ClavicleError

PNG_QUALITY = 80  # light compression, which takes a few milliseconds


class Saving:
    def __init__(self, dialogs: Dialogs, banner: Banner) -> None:
        self._dialogs, self._banner = dialogs, banner

    def ask_for_output(
        self, session: Session, kind: Kind, color: bool, begin: Callable[[Path], None]
    ) -> None:
        if session.player is not None:
            session.player.play(False)
        if kind == "log":
            self._dialogs.ask_to_save("Log the Skeletons", session.info.name, ".jsonl", begin)
        else:
            title = "Record Depth and Colour" if color and session.info.has_color else "Record the Depth"
            self._dialogs.ask_to_save(title, session.info.name, ".oni", begin)

    def save_picture(self, scene: Scene, source: str, color: bool) -> None:
        image = saved_picture(scene, color)
        hint = " It shows the depth: File > Store Colour allows colour." * (scene.in_color and not color)

        def save(path: Path) -> None:
            try:
                with atomically(path) as scratch:
                    if not image.save(str(scratch), "PNG", PNG_QUALITY):
                        raise OSError("the picture could not be stored")
                self._banner.dismiss()
                self._banner.tell(f"Saved {path}.{hint}")
            except ClavicleError as error:
                self._banner.alarm(str(error))

        self._dialogs.ask_to_save("Save the Picture", source, ".png", save)

    def announce_end(self, output: Output) -> None:
        if output.error:
            self._banner.alarm(output.error)
        elif output.frames:
            self._banner.tell(f"Saved {counted(output.frames, 'frame')} to {output.path}.")
