"""A model as the two files enose.h and enose.c.

The templates are the static twins of the shared drivers, `Model` and `Sniff`: they unroll the
drivers' loops over this model's records. Every function that they call is translated.
"""

import ast
from functools import partial
from importlib import import_module
from itertools import chain
from types import ModuleType
from typing import Any

import jinja2

from enose.backends import ANSWER_FIELDS
from enose.backends.c.translator import call
from enose.backends.c.unit import Unit, wrapped
from enose.features.catalogue import families_of
from enose.model.deployment.deployed import DeployedModel
from enose.model.deployment.sketch_size import SHORT_TIMES_US
from enose_shared import climate, health
from enose_shared.cycle import Cycle, new_cycle
from enose_shared.heads import Verdict
from enose_shared.model import Model
from enose_shared.onset import SETTLING_BLOCK_S
from enose_shared.sniff import Sniff


def sources(
    model: DeployedModel,
    start: str = "onset",
    sniffs: bool = True,
    overlap: bool = True,
) -> dict[str, str]:
    """The text of each file. Without `sniffs`, or a plan, it only classifies rows of features."""
    device, sniff = model.device, None
    names = [*model.labels, model.unknown_label]
    if sniffs and model.plan:
        families_of(model.plan)  # refuses a user's own that has not been given
        sniff = Sniff(device, overlap)
        names += [*device.channels, *health.NAMES]
    summary = {
        "model": device,
        "features": model.features,
        "sniff": sniff,
        "cycle": _cycle(device, start) if sniff and device.mode == "cycle" else None,
        "verdict": Verdict(),
        "answer_fields": ANSWER_FIELDS,
        "name_size": 1 + max(len(name.encode()) for name in names),
        "has_ohms": any(unit.endswith("ohm") for unit in device.units),
        "has_short_times": sum(device.times_us) < SHORT_TIMES_US,
    }
    calls = _calls(unit := Unit(), summary)
    if sniff:
        calls = _calls(unit := Unit(unit.fixed_fields()), summary)
    code = render("enose.c", **summary, translated=unit.text(), calls=calls)
    members = [unit.member_line(Verdict, field) for field in ANSWER_FIELDS]
    return {"enose.h": render("enose.h", **summary, answer_members=members), "enose.c": code}


def _calls(unit: Unit, summary: dict[str, Any]) -> str:
    """The public functions. What they need is added to the unit."""

    def constant(module: ModuleType, name: str) -> str:
        return unit.constant(unit.source(module.__name__), ast.Name(name))[0]

    text = render(
        "calls.c",
        **summary,
        shared=lambda name: import_module(f"enose_shared.{name}"),
        call=partial(call, unit),
        constant=constant,
        data=unit.data,
        field=unit.field,
        member=unit.member,
        type_name=unit.struct_name,
    )
    lines = ([line] if '"' in line else wrapped(line) for line in text.splitlines())
    return "\n".join(chain.from_iterable(lines))


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _cycle(model: Model, start: str) -> Cycle:
    """It watches the unused sensors too, as capture did, so that a sniff begins as in training."""
    gas = [number for number, name in enumerate(model.channels) if name not in climate.CHANNELS]
    lengths_ms = model.baseline_ms, model.exposure_ms, model.recovery_ms
    block_s = min(SETTLING_BLOCK_S, model.baseline_ms / 3000) or SETTLING_BLOCK_S
    return new_cycle(start, model.rate_hz, lengths_ms, gas, settling_block_s=block_s)


def _string_literal(text: str) -> str:
    """Safe in a comment too. Escaping "?" keeps trigraphs from forming."""
    pieces = (
        "\\" + each if each in '"\\?'
        else each if each.isprintable()
        else "".join(f"\\{byte:03o}" for byte in each.encode())
        for each in text
    )  # fmt: skip
    return f'"{"".join(pieces)}"'


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("enose.backends.c"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["text"] = _string_literal
