"""What the Record, Log and Picture buttons do."""

from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.app.files import atomically
from clavicle.app.gui.playback.outputs import Kind, Output
from clavicle.app.gui.views.picture import saved_picture
from clavicle.app.progress import counted
from clavicle.core.errors import ClavicleError

if TYPE_CHECKING:
    from clavicle.app.gui.window import Window

PNG_QUALITY = 80  # light compression, which takes a few milliseconds


def toggle_output(window: "Window", kind: Kind) -> None:
    """Ask where to write such a file and begin; or finish the one that is being written."""
    session, color = window.session, window.commands.store_color.isChecked()
    assert session is not None
    if kind in session.outputs.open:
        session.stop_output(kind)
        return
    window.refresh()
    if session.player is not None:
        session.player.play(False)

    def begin(path: Path) -> None:
        if session is window.session and window.running:
            window.transport.loop.setChecked(False)  # or it would never end
            window.banner.dismiss()
            session.start_output(kind, path, color)

    if kind == "log":
        window.dialogs.ask_to_save("Log the Skeletons", session.info.name, ".jsonl", begin)
    else:
        title = "Record Depth and Colour" if color and session.info.has_color else "Record the Depth"
        window.dialogs.ask_to_save(title, session.info.name, ".oni", begin)


def save_picture(window: "Window") -> None:
    if window.session is None or (scene := window.workspace.scene) is None:
        return
    color = window.commands.store_color.isChecked()
    image = saved_picture(scene, color)
    hint = " It shows the depth: File > Store Colour allows colour." if scene.in_color and not color else ""

    def save(path: Path) -> None:
        try:
            with atomically(path) as scratch:
                if not image.save(str(scratch), "PNG", PNG_QUALITY):
                    raise OSError("the picture could not be stored")
            window.banner.dismiss()
            window.banner.tell(f"Saved {path}.{hint}")
        except ClavicleError as error:
            window.banner.alarm(str(error))

    window.dialogs.ask_to_save("Save the Picture", window.session.info.name, ".png", save)


def output_started(window: "Window", output: Output) -> None:
    if window.session is not None and window.session.player is not None:
        window.banner.tell(f"Writing every frame in order to {output.path}. Seeking is off until it ends.")
    window.refresh()


def output_ended(window: "Window", output: Output) -> None:
    if output.error:
        window.banner.alarm(output.error)
    elif output.frames:
        window.banner.tell(f"Saved {counted(output.frames, 'frame')} to {output.path}.")
    window.refresh()
