"""enose demo"""

from pathlib import Path

import click

from enose.cli.common import PATH, json_option, seed_option, show, writing_a_model


@click.command()
@click.option(
    "--out", type=PATH, metavar="DIR", help="Where the dataset and model go.  [default: enose-demo]"
)
@seed_option
@json_option
def command(out: Path | None, seed: int, as_json: bool) -> None:
    """Run the whole job on a simulated board.

    It captures sniffs, trains a model, flashes it, and shows the board's verdicts on new sniffs.

    \b
    Example:
      enose demo --out my-demo
    """
    with writing_a_model():
        from enose.jobs.demo import demo

        summary = demo(out, seed)
    verdicts = summary["verdicts"]
    right = sum(verdict["label"] == verdict["truth"] for verdict in verdicts)
    show(
        as_json,
        summary,
        f"The simulated board named {right} of {len(verdicts)} new simulated sniffs rightly.",
        f"open {Path(summary['model'], 'report.html')}, or plug in a board and run `enose ports`",
    )
