"""enose import: files or folders of readings to a dataset."""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import (
    EXISTING_PATH,
    PATH,
    group_column_option,
    json_option,
    label_column_option,
    show,
)
from enose.cli.format_options import decimal_option, format_option, save_format_option
from enose.datasets.importing.presets import PRESETS
from enose.formats.names import SECONDS_IN
from enose.paths import quoted


@click.command("import")
@click.argument("sources", metavar="SRC...", nargs=-1, required=True, type=EXISTING_PATH)
@click.option("--out", required=True, type=PATH, help="The dataset to make or add to.")
@click.option(
    "--rate",
    "rate_hz",
    type=float,
    metavar="HZ",
    help="Rows per second, in place of a time column.",
)
@click.option("--baseline", "baseline_s", type=float, metavar="S", help="Seconds before the gas.")
@click.option("--exposure", "exposure_s", type=float, metavar="S", help="Seconds of gas.")
@click.option(
    "--channels", metavar="LIST", help="The gas columns, by name or position: MQ2,MQ3 or 3-8."
)
@click.option(
    "--label",
    metavar="REGEX",
    help="Its first capture in the path below SRC is the label.  [default: the folder's name]",
)
@click.option("--group", metavar="REGEX", help="Likewise for the group: the bottle, day or place.")
@click.option("--set-label", metavar="TEXT", help="One label for all the files.")
@click.option("--set-group", metavar="TEXT", help="One group for all the files.")
@click.option("--amount", metavar="REGEX", help="Its first capture in the path is the amount.")
@click.option("--amount-column", metavar="NAME", help="The column that holds the amount.")
@click.option("--amount-unit", metavar="UNIT", help="The unit of the amounts, such as ppm.")
@click.option("--unit", metavar="UNIT", help="The unit of readings that name none, such as kohm.")
@click.option(
    "--preset", type=click.Choice(list(PRESETS)), help="The options for a public data set."
)
@label_column_option
@group_column_option
@click.option("--phase-column", metavar="NAME", help="The column that holds the phase.")
@click.option("--time-column", metavar="NAME", help="The column that holds the time.")
@click.option("--time-unit", type=click.Choice(list(SECONDS_IN)), help="The unit of that column.")
@click.option("--runs", metavar="LIST", help="Runs side by side: tea,rum for tea_S1, rum_S1.")
@decimal_option
@format_option
@save_format_option
@click.option("--stream", is_flag=True, help="The logs are steady readings: look for no onset.")
@click.option(
    "--table", is_flag=True, help="Each row is one sniff's features, not a sample in time."
)
@click.option("--board", metavar="FILE", help="Turn counts or volts into ohms by this board file.")
@json_option
def command(sources: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Make a dataset from logs or feature tables, or add them to one.

    Reads CSV and other separated text, serial logs, JSON, Excel, libsvm and MATLAB files, also in
    zip archives. Says what it understood and what it skipped. Files that the dataset holds already
    are not added again.

    \b
    Example:
      enose import logs/ --out smells
      enose import logs/ --out smells --rate 2 --channels 3-8 --label '([a-z]+)-'
    """
    from enose.datasets.importing.run import import_files
    from enose.datasets.store import summary_text
    from enose.terminal import note, with_flags

    summary = import_files(sources, out, **options)
    lines = [*map(with_flags, summary["notes"]), f"Added {summary['added']:,}."]
    if as_json:
        note("\n".join(lines))
    dataset = quoted(out)
    look = "" if summary["kind"] == "table" else f"enose plot {dataset}, then "
    text = "\n".join([*lines, summary_text(summary)])
    show(as_json, summary, text, f"{look}enose train {dataset} --out model")
