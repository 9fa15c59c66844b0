"""enose export"""

from pathlib import Path

import click

from enose.cli.common import EXISTING_PATH, PATH, force_option, json_option, show
from enose.hardware.chips import ARDUINOS


@click.command("export")
@click.argument("model", type=EXISTING_PATH, required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(["arduino", "c", "capture"], case_sensitive=False),
    default="arduino",
    show_default=True,
    help="A library for the Arduino IDE, plain C99, or with no MODEL a sketch to capture with.",
)
@click.option("--out", type=PATH, required=True, help="The folder to write.")
@click.option(
    "--start",
    type=click.Choice(["onset", "timed", "button"]),
    default="onset",
    show_default=True,
    help="What starts a sniff: the sensors' response, their being steady, or a button.",
)
@force_option
@json_option
def command(
    model: Path | None, form: str, out: Path, start: str, force: bool, as_json: bool
) -> None:
    """Write a model as C, from readings to verdict, for a board without MicroPython.

    \b
    Example:
      enose export model --format arduino --out Nose
    """
    from enose.backends.c.library import export_c, export_capture_sketch, sketch_size
    from enose.model.folder import read_model

    if (form == "capture") != (model is None):
        raise click.UsageError("Give a MODEL, or else --format capture.")
    fields: dict[str, object] = {"format": form, "out": str(out)}
    if model is None:
        fields["files"] = export_capture_sketch(out, force).files
        next_step = "upload it with the Arduino IDE, then run enose capture --onset"
        show(as_json, fields, f"Wrote {out}.", next_step)
        return

    deployed = read_model(model).deployed
    export = export_c(deployed, out, form == "arduino", start, force)
    fields |= {"files": export.files, "model_id": deployed.model_id}
    if not export.zip:
        next_step = f"add {out / 'src' / 'enose.c'} to your build. enose.h lists the calls"
        show(as_json, fields, f"Wrote model {deployed.model_id} to {out}.", next_step)
        return
    size = sketch_size(deployed)
    fits = [name for name, chip in ARDUINOS.items() if size.fits(chip.ram_bytes, chip.flash_bytes)]
    fields |= {"zip": str(export.zip), "fits": fits, **size._asdict()}
    lines = [
        f"Wrote model {deployed.model_id} to {out}, and {export.zip.name} beside it.",
        f"On an 8-bit Arduino its sketch takes up to {size.flash_bytes / 1000:.1f} kB of flash "
        f"and {size.ram_bytes + size.stack_bytes:,} bytes of RAM.",
    ]
    for name in ARDUINOS:
        cure = f"It does NOT fit the {name.title()}: for that, train again with --board {name}."
        lines.append(f"It fits the {name.title()}." if name in fits else cure)
    next_step = (
        "in the Arduino IDE, add the .zip library, open its example Classify, check the pins"
    )
    show(as_json, fields, "\n".join(lines), next_step)
