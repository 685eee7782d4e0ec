"""The `clavicle` command. Only the chosen command's module is loaded, so that help comes at once."""

import argparse
import difflib
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from clavicle.app.compiling import ensure_kernel_cache
from clavicle.app.process import check_address_space, prepare_streams
from clavicle.app.progress import say
from clavicle.app.stopping import interrupt_on_signals
from clavicle.core.errors import ClavicleError

COMMANDS = {
    "devices": "List the cameras, and say why a kind of camera can't be used.",
    "info": "Describe a camera or a recording.",
    "record": "Save any source as a .oni file or a folder.",
    "export": "Turn a log into CSV, COCO results, TRC or an MP4 video.",
    "report": "Summarise a log on one HTML page.",
    "batch": "Log many recordings, on this computer or a Dask cluster.",
    "eval": "Score a log or COCO results against labels.",
    "train": "Train models, on generated scenes or your own data.",
    "cross-validate": "Train on all days but one and score that one, for each day.",
    "bench": "Time each stage and each interface.",
}
DEFAULT_COMMAND = "track"
DESCRIPTION = """\
Find the people in front of a depth camera and follow their skeletons in 3D.

  clavicle                                  the window, on the first camera or the demo
  clavicle SOURCE --no-gui --log OUT.jsonl  log a camera or a recording"""


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from clavicle.app.version import VERSION

        print(f"clavicle {VERSION}")
        parser.exit()


class _Once(argparse.Action):
    """Stores an option's value, and refuses a second one that would silently replace it."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        value: object,
        name: str | None = None,
    ) -> None:
        if vars(self).setdefault("first", value) != value:
            parser.error(f"{name} is given twice, and takes one value")
        setattr(namespace, self.dest, value)


def _parser(command: str) -> argparse.ArgumentParser:
    if command in COMMANDS:
        return argparse.ArgumentParser(f"clavicle {command}", description=COMMANDS[command])
    listing = "\n".join(f"  {name:<16}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "clavicle",
        usage="clavicle [SOURCE] [options]\n       clavicle COMMAND ...",
        description=f"{DESCRIPTION}\n\ncommands (`clavicle COMMAND --help` tells more):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line. The status is 0 when done, 1 on failure and 2 for wrong usage."""
    prepare_streams()
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else DEFAULT_COMMAND
    parser = _parser(command)
    parser.register("action", None, _Once)
    if command == DEFAULT_COMMAND and words and words[0].isalpha() and not Path(words[0]).exists():
        for meant in difflib.get_close_matches(words[0], COMMANDS, n=1, cutoff=0.75):
            parser.error(f"there is no command or source called {words[0]}. Did you mean `clavicle {meant}`?")
    module = importlib.import_module(f"clavicle.app.commands.{command.replace('-', '_')}")
    module.add_arguments(parser)
    arguments = parser.parse_args(words)

    try:
        check_address_space()
        ensure_kernel_cache()
        with interrupt_on_signals():
            status = module.run(arguments) or 0
        sys.stdout.flush()
        return status
    except argparse.ArgumentError as error:
        parser.error(str(error))
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except ClavicleError as error:
        say(f"clavicle: {error}")
    except OSError as error:
        say(f"clavicle: {error}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        say("clavicle: interrupted before the end.")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        say(
            f"clavicle: unexpected {error!r}. This is a fault in Clavicle: please report it, with the "
            "traceback that the same command gives when PYTHONDEVMODE=1 is set."
        )
    return 1
