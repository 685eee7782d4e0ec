"""Times the window on a generated VGA recording of four moving people at 30 fps.

python benchmarks/window.py                  on a desktop
xvfb-run -s "-screen 0 1366x768x24" python benchmarks/window.py

The target is the recording's full rate, with under 50 ms from frame to overlay.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from clavicle.app.commands.run_options import add_run_options, run_settings

FPS, SECONDS, SEED = 30, 10, 2_000_000
MOST_LATENCY = 50  # ms


def make_recording(path: Path) -> None:
    import numpy as np

    from clavicle.devices import SourceInfo, open_writer
    from clavicle.models.synthesis import Recipe
    from clavicle.models.synthesis.motion_films import crowd

    recipe, film = Recipe(color=False), crowd(np.random.default_rng(SEED), people=4, seconds=SECONDS)
    with open_writer(path, SourceInfo(path.name, recipe.camera, FPS)) as writer:
        for example in film.shoot(recipe, fps=FPS):
            writer.write(example.frame)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "source", nargs="?", help="where to keep the recording; it is made if it is not there"
    )
    add_run_options(parser)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        arguments.source = arguments.source or str(Path(folder, "four.oni"))
        settings = run_settings(arguments)  # before numpy is imported, as in the command
        import numpy as np

        from clavicle.app.gui import time_window

        if not Path(arguments.source).exists():
            make_recording(Path(arguments.source))
        print("| Window | fps | Median latency | 99th percentile | Dropped |\n|---|---|---|---|---|")
        met = True
        for name, plots in [("As it opens", False), ("With a person's plots", True)]:
            timing = time_window(settings, settings.frames or FPS * SECONDS, plots=plots)
            median, worst = np.percentile(timing.latency_ms, [50, 99])
            print(f"| {name} | {timing.fps:.1f} | {median:.0f} ms | {worst:.0f} ms | {timing.dropped} |")
            met &= timing.fps >= 0.99 * FPS and median < MOST_LATENCY
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
