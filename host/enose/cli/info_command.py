"""enose info"""

from pathlib import Path

import click

from enose.cli.common import EXISTING_PATH, json_option, show


@click.command()
@click.argument("path", type=EXISTING_PATH, required=False, metavar="[DATASET|MODEL]")
@click.option("--port", metavar="PORT", help="Describe the board on this serial port.")
@json_option
def command(path: Path | None, port: str | None, as_json: bool) -> None:
    """Describe a dataset, a model or a board.

    \b
    Examples:
      enose info my-data
      enose info --port /dev/ttyACM0
    """
    if port and not path:
        from enose.board.link import board_summary_text, describe_board

        summary = describe_board(port)
        step = "enose live" if summary["model_id"] else "enose capture --out DATASET --label SMELL"
        show(as_json, summary, board_summary_text(summary), f"{step} --port {port}")
    elif path and not port:
        from enose.jobs.describing import info, info_text, next_step

        summary = info(path)
        show(as_json, summary, info_text(summary), next_step(summary))
    else:
        raise click.UsageError("Give a dataset, a model or --port, and only one of them.")
