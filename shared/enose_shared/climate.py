"""The channels that measure the air itself, beside the gas sensors."""

CHANNELS = ("temperature_c", "humidity_percent")
