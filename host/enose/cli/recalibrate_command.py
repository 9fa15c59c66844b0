"""enose recalibrate"""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import (
    EXISTING_PATH,
    PATH,
    amount_column_option,
    force_option,
    group_column_option,
    json_option,
    label_column_option,
    show,
    writing_a_model,
)


@click.command()
@click.argument("model", type=EXISTING_PATH)
@click.argument("data", type=EXISTING_PATH, required=False)
@click.option("--out", type=PATH, required=True, metavar="MODEL2", help="The folder to write.")
@click.option(
    "--drop-sensor", "drop_sensors", multiple=True, metavar="NAME", help="Do without this sensor."
)
@click.option(
    "--replace-sensor",
    "replace_sensors",
    multiple=True,
    metavar="NAME[=NEW]",
    help="Another sensor has taken this one's place, perhaps under a new name.",
)
@click.option("--trust-labels", is_flag=True, help="Go on even if the sniffs look mislabelled.")
@label_column_option
@group_column_option
@amount_column_option
@force_option
@json_option
def command(
    model: Path,
    data: Path | None,
    out: Path,
    replace_sensors: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Adapt a model to today's sensors, or add a smell.

    DATA holds new labelled sniffs: about five of each smell. A new label adds a smell. The data
    that the model was trained on is not needed.

    \b
    Examples:
      enose recalibrate my-model today --out my-model-2
      enose recalibrate my-model --drop-sensor MQ3 --out my-model-2
    """
    pairs = (each.partition("=") for each in replace_sensors)
    replacements = {old: new or old for old, _, new in pairs}
    with writing_a_model():
        from enose.evaluation.result import Shown
        from enose.jobs.describing import info_text, next_step
        from enose.jobs.recalibration import recalibrate

        summary = recalibrate(model, data, out, replace_sensors=replacements, **options)
    text = info_text(summary)
    if before := summary["shown_before"]:
        text = f"On the new sniffs, {model} was {Shown(**before)}.\n{text}"
    show(as_json, summary, text, next_step(summary))
