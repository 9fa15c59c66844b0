"""Whether a model suits a board: one check for `flash`, for `live`, and for a board as it boots."""

from enose_shared.board_json import channel_names, channel_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

RATE_TOLERANCE = 0.05  # the rate of imported data is measured, so it is seldom round


def place_of(name: str, names: "Sequence[str]") -> "int | None":
    """Where a name stands among others: as it is spelt, or else in another letter case."""
    if name in names:
        return names.index(name)
    # As bytes, CPython lowers only what MicroPython does.
    wanted, lowered = name.encode().lower(), [each.encode().lower() for each in names]
    return lowered.index(wanted) if wanted in lowered else None


def channel_places(model: "Any", names: "Sequence[str]") -> "list[int | None]":
    """For each of the model's channels, its place among a board's, or None."""
    return [place_of(channel, names) for channel in model.channels]


def misfit(model: "Any", config: dict) -> "str | None":
    """Why the model cannot run on the board that board.json describes, if it cannot."""
    if model.mode is None:
        return "it was trained on a feature table, so it cannot compute features from sensors"
    names, units = channel_names(config), channel_units(config)
    places: "Any" = channel_places(model, names)
    missing = ", ".join(model.channels[at] for at in model.used_channels if places[at] is None)
    if missing:
        return "it needs the sensors " + missing + ", and the board has " + ", ".join(names)
    for used in model.used_channels:
        trained, given = _unit(model.units, used), _unit(units, places[used])
        if trained and given and trained != given:
            return f"it takes {model.channels[used]} in {trained}, and the board gives {given}"
    rate_hz = config["rate_hz"]
    if abs(model.rate_hz - rate_hz) > RATE_TOLERANCE * rate_hz:
        return f"it was trained at {model.rate_hz:g} Hz, and the board samples at {rate_hz:g} Hz"
    if model.mode == "cycle" and config["cycle"]["mode"] == "window":
        return "it needs a baseline and an exposure, and the board runs in window mode"
    return None


def _unit(units: "Sequence[str]", channel: int) -> str:
    """Empty if it is not known. The climate's channels, which come last, have theirs by name."""
    return units[channel] if channel < len(units) else ""
