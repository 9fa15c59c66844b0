"""enose recalibrate"""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import (
    EXISTING_PATH,
    PATH,
    force_option,
    group_column_option,
    json_option,
    label_column_option,
    show,
)


@click.command()
@click.argument("model", type=EXISTING_PATH)
@click.argument("data", type=EXISTING_PATH)
@click.option("--out", type=PATH, required=True, metavar="MODEL2", help="The folder to write.")
@label_column_option
@group_column_option
@force_option
@json_option
def command(model: Path, data: Path, out: Path, as_json: bool, **options: Any) -> None:
    """Adapt a model to today's sensors with a few sniffs.

    DATA holds new labelled sniffs: about five of each smell. The model keeps its features.

    \b
    Example:
      enose recalibrate my-model today --out my-model-2
    """
    from enose.evaluation.result import Shown
    from enose.jobs.describing import info_text, next_step
    from enose.jobs.recalibration import recalibrate

    facts = recalibrate(model, data, out, **options)
    before = f"Before, on the new sniffs: {Shown(**facts['shown_before'])}."
    show(as_json, facts, f"{before}\n{info_text(facts)}", next_step(facts))
