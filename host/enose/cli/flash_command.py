"""enose flash"""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import EXISTING_PATH, PATH, json_option, show


@click.command("flash")
@click.argument("model", type=EXISTING_PATH, required=False)
@click.option("--port", help="The board's serial port.  [default: the only board on USB]")
@click.option(
    "--board",
    metavar="NAME|FILE",
    help="The board file: pins, sensors and cycle.  [default: the board's own, else reference]",
)
@click.option(
    "--app",
    type=PATH,
    metavar="FILE",
    help="Your MicroPython module, called with each verdict. See `enose example`.",
)
@click.option("--no-app", is_flag=True, help="Remove the board's app.")
@json_option
def command(model: Path | None, as_json: bool, **options: Any) -> None:
    """Install the firmware, a model and an app on a board.

    The board must have MicroPython. It keeps whichever of its model, board file and app you do not
    give. Only what changed is sent, and a cut transfer leaves the old version whole.

    \b
    Example:
      enose flash --board starter
      enose flash my-model --port /dev/ttyACM0
      enose flash my-model --app leds.py
    """
    from enose.board.flash import flash, summary_text

    flashed = flash(model, **options)
    next_step = f"enose live --port {flashed['port']}"
    if not flashed["model_id"]:
        next_step = f"enose capture --port {flashed['port']} --out my-dataset --label coffee"
    show(as_json, flashed, summary_text(flashed), next_step)
