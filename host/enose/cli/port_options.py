"""The options with which capture and live reach a board."""

from collections.abc import Callable
from typing import Any

import click

from enose.cli.common import number_option
from enose.cli.format_options import decimal_option, format_option, save_format_option

SECONDS = click.FloatRange(0, 1e7)

_OPTIONS = (
    click.option("--port", metavar="PORT", help="The serial port.  [default: the only board]"),
    number_option(
        "--baud",
        type=click.IntRange(50, 2**31 - 1),
        metavar="RATE",
        default=115200,
        help="The baud rate.  [default: 115200]",
    ),
    number_option(
        "--wait",
        "wait_s",
        type=SECONDS,
        metavar="S",
        default=60,
        help="How long to wait for a silent or unplugged board.  [default: 60]",
    ),
    click.option(
        "--channels",
        metavar="LIST",
        help="Foreign boards: the columns to use, by name or position, as in MQ2,5-8.",
    ),
    click.option(
        "--board", metavar="FILE", help="Foreign boards: a board file, to turn readings into ohms."
    ),
    number_option(
        "--warmup",
        "warmup_s",
        type=SECONDS,
        metavar="S",
        default=0,
        help="Foreign boards: pass over what is printed in the first S seconds.",
    ),
    format_option,
    save_format_option,
    decimal_option,
)


def port_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
