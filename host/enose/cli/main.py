"""The `enose` command: finds the subcommands and turns users' mistakes into exit status 2."""

import atexit
import gc
import io
import logging
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

import enose.cli
from enose.errors import EnoseError

_SUFFIX = "_command"
# The help lists these in the order of the work, and then any others.
_ORDER = (
    *("demo", "ports", "capture", "import", "info", "plot", "recordings", "features"),
    *("train", "predict", "example", "flash", "export", "live", "recalibrate"),
)
_FOUND = [
    module.name.removesuffix(_SUFFIX)
    for module in pkgutil.iter_modules(enose.cli.__path__)
    if module.name.endswith(_SUFFIX)
]
COMMANDS = sorted(_FOUND, key=lambda name: (*_ORDER, name).index(name))


class UserMistake(click.ClickException):
    exit_code = 2


def _start_logging(ctx: click.Context, _: click.Parameter, verbose: bool) -> None:
    if verbose and not logging.getLogger("enose").level:
        from enose.terminal import showing_log

        ctx.with_resource(showing_log())


_VERBOSE = click.Option(
    ["-v", "--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_start_logging,
    help="Log each step, and all serial traffic.",
)


def _add_feature_files(ctx: click.Context, _: click.Parameter, paths: tuple[str, ...]) -> None:
    for path in paths:
        from enose.features.families import add_feature_file

        add_feature_file(path)


_FEATURE_FILE = click.Option(
    ["--feature-file"],
    type=click.Path(exists=True, dir_okay=False),
    multiple=True,
    expose_value=False,
    callback=_add_feature_files,
    help="Run this Python file, which defines features of your own.",
)
_USING_FEATURES = (
    *("info", "plot", "features", "train", "predict"),
    *("flash", "export", "live", "recalibrate", "compare"),
)


class Commands(click.Group):
    """Each subcommand is the `command` of a module enose.cli.<name>_command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"enose.cli.{cmd_name}{_SUFFIX}").command
        if _VERBOSE not in command.params:
            command.params += [_FEATURE_FILE] * (cmd_name in _USING_FEATURES) + [_VERBOSE]
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EnoseError as error:
            from enose.terminal import with_flags

            command = self.get_command(ctx, ctx.invoked_subcommand or "")
            raise UserMistake(with_flags(str(error), command)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe leaves
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise UserMistake(f"{where}{error.strerror or error}") from error


@click.group(
    cls=Commands, params=[_VERBOSE], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="enose")
def main() -> None:
    """Teach a MicroPython board with gas sensors to name smells.

    \b
    Example:
      enose demo
    """
    # Windows gives a redirected stream its ANSI code page, which cannot hold every label.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The libraries load millions of objects that live to the end, and need not be searched often.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
