"""What board.json, a board file as the firmware gets it, says of a board's samples."""

from enose_shared import climate

OHM = "ohm"
VOLT = "V"


def sensor_chips(config: dict) -> "dict[str, dict]":
    """The settings of each sensor chip, by the name that the channels know it by."""
    chips = dict(config.get("adcs", {}))
    if config.get("sht31"):  # up to 0.2.0 this chip had a key of its own
        chips["sht31"] = dict(config["sht31"], kind="sht31")
    return chips


def climate_chip(config: dict) -> "str | None":
    """The name of the chip that measures temperature and humidity, if there is one."""
    return "sht31" if config.get("sht31") else config.get("climate")


def channel_names(config: dict) -> "list[str]":
    """The names of a sample's values: the gas channels, and then any climate."""
    names = [channel["name"] for channel in config["channels"]]
    return names + list(climate.CHANNELS) if climate_chip(config) else names


def channel_units(config: dict) -> "list[str]":
    """The unit of each gas channel."""
    return [channel.get("unit", OHM) for channel in config["channels"]]
