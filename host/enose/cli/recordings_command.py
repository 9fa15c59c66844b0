"""enose recordings: list, relabel and exclude a dataset's recordings."""

from pathlib import Path

import click

from enose.cli.common import EXISTING_PATH, json_option, show
from enose.paths import quoted

SHOWN = ("number", "status", "samples", "label", "amount", "group", "name", "faults")


@click.command("recordings")
@click.argument("dataset", type=EXISTING_PATH)
@click.argument("which", nargs=-1)
@click.option("--label", help="Only the recordings with this label.")
@click.option("--group", help="Only the recordings in this group.")
@click.option("--relabel", metavar="LABEL", help="Give them this label.")
@click.option("--regroup", metavar="GROUP", help="Put them in this group.")
@click.option(
    "--exclude/--include",
    default=None,
    help="Leave them out of training, or take them in: again, or in spite of a fault.",
)
@json_option
def command(
    dataset: Path,
    which: tuple[str, ...],
    label: str | None,
    group: str | None,
    relabel: str | None,
    regroup: str | None,
    exclude: bool | None,
    as_json: bool,
) -> None:
    """List the recordings of a dataset, or change some. No readings are deleted.

    WHICH chooses them by number (3, 5-9) or by name, where * stands for any text.

    \b
    Example:
      enose recordings smells
      enose recordings smells 3 7-9 --exclude
      enose recordings smells --label cofee --relabel coffee
    """
    from enose.datasets.editing import edit_recordings, list_recordings
    from enose.datasets.wording import aligned

    typed = quoted(dataset)
    if (relabel, regroup, exclude) == (None, None, None):
        rows = list_recordings(dataset, which, label, group)
        next_step = f"enose plot {typed} NUMBER, or enose recordings {typed} NUMBER --exclude"
    else:
        rows = edit_recordings(
            dataset, which, label, group, relabel=relabel, regroup=regroup, exclude=exclude
        )
        next_step = f"enose train {typed} --out model"
    columns = [name for name in SHOWN if any(row[name] is not None for row in rows)]
    show(as_json, {"recordings": rows}, aligned(columns, rows), next_step)
