"""The `vessellib` command: argument parsing, and printing of results and errors.

Each subcommand imports the library when it runs, which keeps the start-up short.
"""

import atexit
import gc
import io
import os
import sys
import warnings
from threading import RLock
from typing import Any

import click

from vessellib.batch.status import is_out_of_memory
from vessellib.cli import data, labelling, results, training
from vessellib.cli.messages import translate_parameters
from vessellib.errors import InputError

# Allocations between collections. Importing torch creates many objects and no garbage.
GC_THRESHOLD = 100_000
STDERR_DESCRIPTOR = 2
INTERRUPTED_EXIT_STATUS = 130  # the shell's convention: 128 + SIGINT
ENTRY_POINT_GROUP = "vessellib.commands"  # each entry is a group of further commands

COMMANDS = [
    labelling.run_scribble,
    labelling.run_annotate,
    training.run_train,
    results.run_segment,
    results.run_measure,
    results.run_evaluate,
    data.run_data,
]


class _CommandGroup(click.Group):
    """A group that turns an invalid input into one line, not a traceback."""

    def invoke(self, context: click.Context) -> Any:
        """Run the subcommand, and exit with a message if it fails."""
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED_EXIT_STATUS)
        except BrokenPipeError:
            raise  # click exits quietly, as a pipe into `head` needs
        except (InputError, OSError) as error:
            command = self.commands.get(context.invoked_subcommand or "")
            sys.exit(f"error: {translate_parameters(str(error), command)}")
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            sys.exit("error: out of memory")


@click.group(
    cls=_CommandGroup, commands=COMMANDS, context_settings={"show_default": True}
)
def app() -> None:
    """Segment blood vessels, learn from scribbles, and build the book."""
    from tqdm import tqdm

    from vessellib.cli.memory import keep_freed_memory

    keep_freed_memory()
    # The readers check sizes and tags themselves, and name the file in their errors.
    warnings.filterwarnings("ignore", module="PIL|pydicom")
    tqdm.set_lock(RLock())  # its default lock starts a multiprocessing helper


def main() -> None:
    """Run the command line."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(_skip_final_collection)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # cp1252 lacks Cyrillic
    # The search reads the metadata of every installed package, so avoid it if possible.
    if len(sys.argv) < 2 or sys.argv[1] not in app.commands:
        _add_installed_commands()
    app()


def _add_installed_commands() -> None:
    """Add the commands that other import packages, such as the book's, register."""
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        for command in entry_point.load().commands.values():
            app.add_command(command)


def _skip_final_collection() -> None:
    """Leave all objects to the operating system: freeing torch's takes a second."""
    gc.freeze()
    if "triton" in sys.modules:  # it would print the objects that remain as leaks
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDERR_DESCRIPTOR)
