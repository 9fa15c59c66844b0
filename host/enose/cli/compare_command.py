"""`enose compare`: the papers' experiments, on any data."""

from pathlib import Path
from typing import Any

import click

from enose.cli import common
from enose.cli.common import COUNT
from enose.model.options import DEFAULT_SELECTOR, SELECTORS
from enose.selection.names import ARGWO_PAPER


def _names(ctx: click.Context, param: click.Parameter, text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


@click.command(epilog=f"Selectors: {', '.join(SELECTORS)}.")
@click.argument("data", type=common.EXISTING_PATH)
@click.option(
    "--selectors",
    default=",".join((*ARGWO_PAPER, DEFAULT_SELECTOR)),
    callback=_names,
    metavar="A,B",
    help=f"Which to compare. {DEFAULT_SELECTOR} is the model that `train` fits by default.  "
    "[default: it, and those of the ARGWO paper]",
)
@click.option("--runs", type=COUNT, default=20, show_default=True, help="Runs of each selector.")
@click.option(
    "--protocol",
    type=click.Choice(["held-out", "paper"]),
    default="held-out",
    show_default=True,
    help="`paper` lets the test rows steer the search, as the papers do. It is optimistic.",
)
@click.option(
    "--split",
    type=click.Choice(["group", "random"]),
    help="Hold out whole groups, or rows.  [default: groups, if any; rows for `paper`]",
)
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="Test on this many folds, not one 7:3 split.  [default: 10 for MKMDIGWO's `paper`]",
)
@click.option(
    "--classifiers",
    default="knn,svm,forest",
    show_default=True,
    callback=_names,
    metavar="A,B",
    help="Which classifiers score each subset.",
)
@click.option(
    "--fitness",
    type=click.Choice(["knn", "svm"]),
    help="The classifier that steers a search.  [default: its paper's]",
)
@click.option("--wolves", "n_wolves", type=COUNT, help="Agents.  [default: its paper's]")
@click.option("--iterations", "n_iterations", type=COUNT, help="[default: its paper's]")
@click.option("--max-features", type=COUNT, help="Keep at most this many features.")
@click.option("--max-sensors", type=COUNT, help="Keep features of at most this many sensors.")
@click.option("--max-queries", type=COUNT, help="Steer by at most this many rows, to save time.")
@click.option("--polish", is_flag=True, help="End each search by trying single changes.")
@click.option(
    "--out", type=common.PATH, help="The results' folder.  [default: named after data and options]"
)
@click.option("--jobs", "n_jobs", type=COUNT, help="Trials at once.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
@common.label_column_option
@common.group_column_option
@common.seed_option
@common.force_option
@common.json_option
def command(
    data: Path, out: Path | None, n_jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Compare feature selectors over seeded runs.

    Writes CSV tables and an HTML page. After an interruption, the same command resumes.

    \b
    Example:
      enose compare wine --selectors argwo2,ga,forward,all --runs 20
    """
    from enose.evaluation.comparison.experiment import compare
    from enose.report.comparison import write_comparison
    from enose.report.comparison_tables import comparison_text

    comparison = compare(data, out=out or True, n_jobs=n_jobs or -1, **options)
    assert comparison.folder is not None
    page = write_comparison(comparison, comparison.folder)
    fields = {**comparison.fields(), "report": str(page)}
    common.show(as_json, fields, comparison_text(comparison), f"open {page}")
