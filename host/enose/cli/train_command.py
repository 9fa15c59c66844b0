"""enose train"""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import (
    COUNT,
    EXISTING_PATH,
    PATH,
    amount_column_option,
    force_option,
    group_column_option,
    json_option,
    label_column_option,
    seed_option,
    show,
    writing_a_model,
)
from enose.model import options as defaults

SECONDS = click.FloatRange(0, min_open=True)


@click.command()
@click.argument("data", type=EXISTING_PATH)
@click.option("--out", type=PATH, required=True, metavar="MODEL", help="The folder to write.")
@click.option(
    "--selector",
    type=click.Choice(defaults.SELECTORS, case_sensitive=False),
    default=defaults.DEFAULT_SELECTOR,
    metavar="NAME",
    help="How to choose features. The default, argwo, ends with a polish. As published: "
    f"{', '.join(defaults.SELECTORS[1:])}.",
)
@click.option(
    "--fitness",
    type=click.Choice(("knn", "svm"), case_sensitive=False),
    help="Steer the search by this classifier's errors alone.",
)
@click.option(
    "--classifier",
    type=click.Choice(defaults.CLASSIFIERS, case_sensitive=False),
    default="auto",
    show_default=True,
    help="The classifier on the board; auto is knn.",
)
@click.option(
    "--max-features",
    type=COUNT,
    metavar="N",
    help="Keep at most N features.  "
    f"[default: what helps and fits the board, up to {defaults.MOST_FEATURES}]",
)
@click.option("--max-sensors", type=COUNT, metavar="N", help="Use at most N sensors.")
@click.option(
    "--max-seconds", type=SECONDS, metavar="S", help="Give a verdict within S seconds of gas-on."
)
@click.option(
    "--window", "window_s", type=SECONDS, metavar="S", help="Classify sliding windows of S seconds."
)
@click.option(
    "--board",
    default="pico",
    show_default=True,
    help="The chip (pico, esp32, uno) or board file whose memory the model must fit.",
)
@click.option(
    "--validation",
    type=click.Choice(("groups", "forward"), case_sensitive=False),
    default="groups",
    show_default=True,
    help="Hold out any groups, or only those later than the training ones, in order of name.",
)
@click.option(
    "--unknown-share",
    type=click.FloatRange(0, defaults.MAX_UNKNOWN_SHARE),
    metavar="SHARE",
    help="The share of known smells that may be called unknown on a new day. More catches more "
    f"new smells.  [default: {defaults.UNKNOWN_SHARE}]",
)
@click.option(
    "--time-limit",
    "time_limit_s",
    type=SECONDS,
    metavar="S",
    help="Search for at most S seconds in all, and take the best so far.",
)
@label_column_option
@group_column_option
@amount_column_option
@click.option("--amount-unit", metavar="UNIT", help="The unit of the amounts, such as ppm.")
@seed_option
@force_option
@json_option
def command(data: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Select features, fit, validate and export a model.

    DATA is a dataset, or a CSV feature table with a label column.

    \b
    Example:
      enose train my-data --out my-model --max-sensors 3
    """
    with writing_a_model():
        from enose.jobs.describing import info_text, next_step
        from enose.jobs.training import train

        summary = train(data, out, **options)
    show(as_json, summary, info_text(summary), next_step(summary))
