"""The units of readings and amounts: reading them from text, and converting between them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

# For each unit, what it measures and its size.
_SIZES = {
    **{prefix + "ohm": ("ohm", size) for prefix, size in {"": 1, "k": 1e3, "M": 1e6}.items()},
    **{prefix + "V": ("V", size) for prefix, size in {"": 1e6, "m": 1e3, "u": 1}.items()},
    **{name: ("ppb", size) for name, size in {"ppb": 1, "ppm": 1e3}.items()},
    "counts": ("counts", 1),
}
_SPELLINGS = {
    r"(|k|m)(?:ilo?|ega?)? ?(?:ohms?|ω)": {"": "ohm", "k": "kohm", "m": "Mohm"},
    r"(|m|u|μ)(?:illi)?v(?:olts?)?": {"": "V", "m": "mV", "u": "uV", "μ": "uV"},
    r"pp(m|b)": {"m": "ppm", "b": "ppb"},
    r"()(?:counts?|raw|adc)": {"": "counts"},
}
_ENDING = re.compile(r"(.*?)[ _]*(?:[(\[]([^(\[]*)[)\]]|(?<![^ _/])([^ _/]+))")


@cache
def unit_named(text: str) -> str:
    """A unit as it is stored: `kΩ` and `[KOhms]` are `kohm`. One that is not known stays as is."""
    text = text.strip(" ()[]-")
    plain = unicodedata.normalize("NFKC", text).lower()
    for pattern, units in _SPELLINGS.items():
        if found := re.fullmatch(pattern, plain):
            return units[found[1]]
    return text


@cache
def split_unit(name: str) -> tuple[str, str]:
    """`MQ2` and `kohm` from `MQ2 (kOhm)` or `MQ2_kohm`; the name and "" if it has no known unit."""
    found = _ENDING.fullmatch(name)
    if found and (unit := unit_named(found[2] or found[3] or "")) in _SIZES:
        return found[1].rstrip("/"), unit
    return name, ""


def units_of(names: Sequence[str], stated: Sequence[str] = ()) -> tuple[str, ...]:
    """The unit of each column: the one stated for it, or else the one in its name, or ""."""
    pairs = zip(names, stated or [""] * len(names), strict=True)
    return tuple(unit_named(unit) or split_unit(name)[1] for name, unit in pairs)


def factor(unit: str, wanted: str) -> float | None:
    """What to multiply by to go from `unit` to `wanted`. None if they measure different things."""
    (measure, size), (wanted_measure, wanted_size) = (
        _SIZES.get(each, (each.casefold(), 1)) for each in (unit, wanted)
    )
    return size / wanted_size if measure == wanted_measure else None
