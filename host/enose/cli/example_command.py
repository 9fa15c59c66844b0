"""enose example"""

from importlib import resources
from pathlib import Path

import click

from enose.cli.common import PATH, json_option, show
from enose.errors import EnoseError
from enose.paths import quoted

_SOURCES = [each for each in resources.files("enose_examples").iterdir() if each.is_file()]
_NAMES = sorted(each.name.removesuffix(".py") for each in _SOURCES if "_" not in each.name)


@click.command()
@click.argument("name", type=click.Choice(_NAMES, case_sensitive=False))
@click.option("--out", type=PATH, default=".", metavar="DIR", help="Where to.  [default: here]")
@json_option
def command(name: str, out: Path, as_json: bool) -> None:
    """Write an app to edit and flash: LEDs, a display, or MQTT.

    \b
    Example:
      enose example leds
      enose flash my-model --app leds.py
    """
    copies = {out / each.name: each for each in _SOURCES if each.name.startswith(name)}
    if taken := [str(path) for path in copies if path.exists()]:
        raise EnoseError(f"{taken[0]} exists, and is not replaced. Give another `out`.")
    out.mkdir(parents=True, exist_ok=True)
    for path, source in copies.items():
        path.write_bytes(source.read_bytes())
    files = sorted(map(str, copies))  # the app, and then any file of settings
    show(
        as_json,
        {"app": files[0], "files": files},
        f"Wrote {' and '.join(files)}.",
        f"edit the settings at the top of {files[-1]}, then enose flash --app {quoted(files[0])}",
    )
