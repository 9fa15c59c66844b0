"""enose capture"""

import sys
from pathlib import Path
from typing import Any

import click

from enose.cli.common import PATH, json_option, number_option, show
from enose.cli.port_options import SECONDS, port_options
from enose.paths import quoted

INTERRUPTED = 130


@click.command()
@click.option("--out", type=PATH, required=True, help="The dataset to create or add to.")
@click.option(
    "--label", "labels", multiple=True, required=True, help="A smell. Repeat it for several."
)
@click.option("--cycles", type=int, help="Recordings of each label.  [default: 5 sniffs, 1 stream]")
@number_option("--seconds", type=SECONDS, metavar="S", help="Record plain streams of this length.")
@click.option("--group", help="The group of the recordings.  [default: one for each sitting]")
@click.option("--amount", type=float, metavar="NUMBER", help="How much of the smell there is.")
@click.option("--amount-unit", metavar="UNIT", help="The unit of that amount, such as ppm.")
@click.option("--shuffle/--no-shuffle", default=True, help="Mix the labels (the default), or not.")
@click.option("--seed", type=int, help="Repeat a shuffled order.")
@click.option(
    "--prompt/--no-prompt",
    "guided",
    default=None,
    help="Wait for Enter before each recording.  [default: with several labels on a terminal]",
)
@number_option(
    "--settle",
    "settle_s",
    type=SECONDS,
    metavar="S",
    default=900,
    help="The longest wait for a settled baseline; 0 starts at once.  [default: 900]",
)
@port_options
@number_option(
    "--baseline",
    "baseline_s",
    type=SECONDS,
    metavar="S",
    help="Foreign boards: seconds of clean air.  [default: 10]",
)
@number_option(
    "--exposure",
    "exposure_s",
    type=SECONDS,
    metavar="S",
    help="Foreign boards: seconds of gas.  [default: 30]",
)
@number_option(
    "--recovery",
    "recovery_s",
    type=SECONDS,
    metavar="S",
    help="Foreign boards: seconds after the gas.  [default: 60]",
)
@click.option(
    "--onset", is_flag=True, help="Foreign boards: the exposure starts when the sensors respond."
)
@click.option("--unit", metavar="UNIT", help="Foreign boards: the unit of the readings, as kohm.")
@json_option
def command(
    out: Path, labels: tuple[str, ...], guided: bool | None, as_json: bool, **options: Any
) -> None:
    """Record smells from a board into a dataset.

    The board runs the enose firmware, or is a foreign one: any board that prints lines such as
    12,34 or MQ2:12 MQ3:34.

    \b
    Examples:
      enose capture --out kitchen --label coffee --label tea --cycles 10
      enose capture --port COM3 --baud 9600 --out rooms --label air --seconds 60
    """
    from enose.board.capture import capture
    from enose.datasets.index import is_dataset
    from enose.datasets.store import describe_dataset, summary_text

    if guided and not sys.stdin.isatty():
        raise click.UsageError("--prompt needs a terminal. Leave it out to run unattended.")
    if guided is None:
        guided = len(set(labels)) > 1 and sys.stdin.isatty()
    try:
        summary = capture(out=out, labels=labels, guided=guided, **options)
    except KeyboardInterrupt:
        if is_dataset(out):
            summary = describe_dataset(out)
            show(as_json, summary, summary_text(summary), "the same command adds more recordings")
        sys.exit(INTERRUPTED)
    next_step = f"enose train {quoted(out)} --out my-model"
    if len(summary["labels"]) < 2 and "amounts" not in summary:
        next_step = "capture another --label into the same --out"
    elif len(summary["groups"]) < 2:
        next_step += ", best after capturing on other days too"
    show(as_json, summary, summary_text(summary), next_step)
