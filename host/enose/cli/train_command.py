"""enose train"""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import (
    COUNT,
    EXISTING_PATH,
    PATH,
    SECONDS,
    amount_column_option,
    force_option,
    group_column_option,
    json_option,
    label_column_option,
    number_option,
    seed_option,
    show,
    writing_a_model,
)
from enose.model import options as defaults


@click.command()
@click.argument("data", type=EXISTING_PATH)
@click.option("--out", type=PATH, required=True, metavar="MODEL", help="The folder to write.")
@click.option(
    "--selector",
    type=click.Choice(defaults.SELECTORS, case_sensitive=False),
    default=defaults.DEFAULT_SELECTOR,
    metavar="NAME",
    help="How to choose features. The default, argwo, is enose's own. The others are as published: "
    f"{', '.join(defaults.SELECTORS[1:])}.",
)
@click.option(
    "--fitness",
    type=click.Choice(("knn", "svm"), case_sensitive=False),
    help="Choose features by this classifier's errors, as the papers do. It is slower.",
)
@click.option(
    "--classifier",
    type=click.Choice(defaults.CLASSIFIERS, case_sensitive=False),
    default="auto",
    show_default=True,
    help="The classifier on the board; auto is knn.",
)
@number_option(
    "--max-features",
    type=COUNT,
    metavar="N",
    help="Keep at most N features.  "
    f"[default: what helps and fits the board, up to {defaults.MOST_FEATURES}]",
)
@number_option("--max-sensors", type=COUNT, metavar="N", help="Use at most N sensors.")
@number_option(
    "--max-seconds",
    type=SECONDS,
    metavar="S",
    help="Give a verdict within S seconds after the gas arrives.",
)
@number_option(
    "--window", "window_s", type=SECONDS, metavar="S", help="Classify sliding windows of S seconds."
)
@click.option(
    "--board",
    metavar="NAME|FILE",
    default="pico",
    show_default=True,
    help="The chip (pico, esp32, uno) or board file whose memory the model must fit.",
)
@click.option(
    "--validation",
    type=click.Choice(("groups", "forward"), case_sensitive=False),
    default="groups",
    show_default=True,
    help="groups tests on each day, bottle or batch in turn. forward tests only on those that "
    "come after the training ones, in order of name.",
)
@number_option(
    "--unknown-share",
    type=click.FloatRange(0, defaults.MAX_UNKNOWN_SHARE),
    metavar="SHARE",
    help="The share of known smells that may be called unknown on a new day. More catches more "
    f"new smells. At most {defaults.MAX_UNKNOWN_SHARE}.  [default: {defaults.UNKNOWN_SHARE}]",
)
@number_option(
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
    """Train a model, and test it on data that it has not seen.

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
