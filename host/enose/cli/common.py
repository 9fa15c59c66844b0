"""Options and output that several commands share."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
EXISTING_PATH = click.Path(exists=True, path_type=Path)
COUNT = click.IntRange(1)
SECONDS = click.FloatRange(0, min_open=True)


class _NumberOption(click.Option):
    """Its help leaves out the range, which only guards against absurd values."""

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        extra = super().get_help_extra(ctx)
        extra.pop("range", None)
        return extra


number_option = partial(click.option, cls=_NumberOption)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, and nothing else."
)
force_option = click.option("--force", is_flag=True, help="Replace the output if it exists.")
seed_option = number_option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Random seed.  [default: 0]",
)
label_column_option = click.option(
    "--label-column", metavar="NAME", help="The column that holds the label.  [default: label]"
)
group_column_option = click.option(
    "--group-column", metavar="NAME", help="The column that holds the group.  [default: group]"
)
amount_column_option = click.option(
    "--amount-column", metavar="NAME", help="The column that holds the amount.  [default: amount]"
)


@contextmanager
def writing_a_model() -> Iterator[None]:
    """Enter this before the job is imported, and a second core takes a part of the work."""
    from enose.jobs.side_process import side_process
    from enose.jobs.warm_up import import_sklearn_alone, warm_up

    with side_process(warm_up):
        import_sklearn_alone()
        yield


def show(as_json: bool, fields: Mapping[str, Any], text: str, next_step: str | None = None) -> None:
    """Print a command's result, as JSON or for a person, and then what to do next."""
    click.echo(json.dumps(fields, allow_nan=False) if as_json else text)
    if next_step:
        click.echo(f"Next: {next_step}", err=True)
