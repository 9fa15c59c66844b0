"""Why a reading cannot be used."""

ZERO = "zero"
FULL_SCALE = "full_scale"
MISSING = "missing"  # the chip does not answer
TIMEOUT = "timeout"  # it answers, but does not finish converting
HEATER = "heater"  # a heater that the chip controls did not reach its temperature
SUPPLY = "supply"  # the sensors' supply is far from what the board file says


class BadReading(Exception):
    """Raised by a driver, which does not know the sensor's name. Its argument is the code."""


class SensorFault(Exception):
    def __init__(self, channel: str, code: str) -> None:
        super().__init__(channel, code)
        self.channel = channel
        self.code = code
