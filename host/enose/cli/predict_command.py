"""enose predict"""

from pathlib import Path

import click

from enose.cli.common import (
    EXISTING_PATH,
    group_column_option,
    json_option,
    label_column_option,
    show,
)
from enose.cli.format_options import format_option
from enose.paths import quoted


@click.command("predict")
@click.argument("model", type=EXISTING_PATH)
@click.argument("data", type=EXISTING_PATH)
@click.option(
    "--engine",
    metavar="NAME",
    default="host",
    show_default=True,
    help="host, onnx, c, or device: the board's code, on MicroPython if it is installed.",
)
@click.option("--no-unknown", is_flag=True, help="Always name the nearest class.")
@click.option("--board", metavar="NAME|FILE", help="Turns a raw log's counts or volts into ohms.")
@format_option
@label_column_option
@group_column_option
@json_option
def command(
    model: Path, data: Path, engine: str, no_unknown: bool, as_json: bool, **options: str | None
) -> None:
    """Classify a dataset, a feature table or a raw log with a model.

    \b
    Example:
      enose predict model new-sniffs --engine device
    """
    from enose.jobs.describing import command_to_use, describe_model, result_of
    from enose.jobs.prediction import predict, prediction_text
    from enose.model.folder import read_model
    from enose.terminal import progress

    stored = read_model(model)
    with progress("Classifying", None):
        prediction = predict(stored, data, engine, no_unknown, **options)
    typed = quoted(model)
    verdicts = zip(prediction.labels, prediction.nearest, strict=True)
    named = zip(prediction.labels, prediction.given_labels, strict=True)
    wrong = sum(label != given for label, given in named if label and given)
    result = result_of(stored)
    if any(prediction.faults):
        next_step = f"mend the sensor, or enose recalibrate {typed} --drop-sensor NAME --out NEW"
    elif any(nearest not in (label, None) for label, nearest in verdicts):
        next_step = (
            f"if the unknown ones are known smells, enose recalibrate {typed} DATA --out NEW"
        )
    elif result.no_better_than_chance:
        next_step = "record more sniffs and train again: this model is no better than chance"
    elif wrong > (result.shown.wrong if result.shown else 0) * len(prediction.labels):
        next_step = f"to mend the wrong ones, enose recalibrate {typed} DATA --out NEW"
    elif stored.deployed.plan:
        next_step = command_to_use(describe_model(model))
    else:
        next_step = "a board needs a model trained on recordings: enose train DATASET --out NEW"
    show(as_json, vars(prediction), prediction_text(prediction), next_step)
