"""enose live"""

from contextlib import closing, suppress
from typing import Any

import click
from click.core import ParameterSource

from enose.cli.common import EXISTING_PATH, PATH, json_option, show
from enose.cli.port_options import port_options


@click.command()
@click.option("--cycles", type=click.IntRange(1), metavar="N", help="Stop after N verdicts.")
@click.option(
    "--model", type=EXISTING_PATH, help="Classify on this computer, as a foreign board needs."
)
@click.option(
    "--log",
    type=PATH,
    metavar="FILE",
    help="Append each line to this CSV file, and wait without end for an unplugged board.",
)
@port_options
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool, **options: Any) -> None:
    """Show a board's verdicts and faults as they come, until Ctrl-C.

    A foreign board is one without enose's firmware that prints its readings, such as an Arduino.

    \b
    Examples:
      enose live --port /dev/ttyACM0 --log kitchen.csv
      enose live --port COM3 --baud 9600 --model my-model
    """
    from enose.board.live import line_text, live_verdicts

    if ctx.get_parameter_source("wait_s") is ParameterSource.DEFAULT:
        del options["wait_s"]
    with suppress(KeyboardInterrupt), closing(live_verdicts(faults=True, **options)) as lines:
        for line in lines:
            show(as_json, line, line_text(line))
    click.echo("Next: `enose recalibrate` adapts a model whose verdicts have drifted", err=True)
