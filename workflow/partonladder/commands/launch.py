"""Runs Snakemake in this process, so that it cannot outlive the folder's lock."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from snakemake.cli import args_to_api
from snakemake.exceptions import format_exception_to_string

import snakemake_logger_plugin_partonladder as plugin

from ..config.files import read_files
from ..errors import InputError
from . import closing
from .display.narrator import Narrator
from .display.screen import open_screen
from .display.streams import diverted
from .flags import Flags, read_flags
from .lock import sole_use_of
from .signals import stopping_on_signals

SIGNAL_STATUS = 128  # shells report a process that signal n ended as 128 + n


def launch(words: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        return _launch(read_flags(words))
    except (InputError, OSError):
        raise
    except Exception as error:  # Snakemake raises these before its logging starts
        message = format_exception_to_string(error)
        raise InputError(message.removeprefix("Error: ")) from None


def _launch(flags: Flags) -> int:
    # Snakemake would name neither the file nor the line of a mistake.
    read_files(map(Path, flags.values.configfile or ()), flags.values.config or ())
    # Jobs look for `python` on the path.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    folder = Path(flags.values.directory or ".")
    if flags.only_ask:
        return _snakemake(flags, signals=[])
    with sole_use_of(folder) as lock:
        if flags.want_snakemakes_output:
            return _snakemake(flags, signals=[])
        return _with_display(flags, folder, lock.fileno())


def _snakemake(flags: Flags, signals: list[int]) -> int:
    """Returns the exit status. Signals are added to the list as they arrive."""
    print(flags.remarks, end="", file=sys.stderr, flush=True)
    succeeded = False
    with suppress(KeyboardInterrupt), stopping_on_signals(signals.append):
        succeeded = args_to_api(flags.values, flags.parser)
    if signals:
        return SIGNAL_STATUS + signals[0]
    return 0 if succeeded else 1


def _with_display(flags: Flags, folder: Path, lock: int) -> int:
    log = folder / ".snakemake" / "log" / f"{datetime.now():%Y-%m-%dT%H%M%S}.partonladder.log"
    flags.values.logger = [plugin.NAME]
    with (
        # Jobs inherit the locked file as their input, so it stays locked while any of them lives.
        diverted(output_to=log, input_from=lock) as (stdout, stderr),
        open_screen(stdout, stderr, colour=not flags.values.nocolor) as screen,
        closing.held_back() as closing_words,
    ):
        narrator = Narrator(screen, folder, log)
        with narrator.listening():
            status = _snakemake(flags, narrator.signals)
        narrator.conclude(status == 0, closing_words)
    return status
