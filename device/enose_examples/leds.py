"""An LED for each smell: from its pin through 330 ohms to ground. A relay module works too."""

from machine import Pin

PINS = {"coffee": 10, "orange": 11, "unknown": 12}  # your labels, and their GPIO numbers

leds = {label: Pin(number, Pin.OUT, value=0) for label, number in PINS.items()}


def light(smell: "str | None") -> None:
    for label, led in leds.items():
        led.value(label == smell)


def on_verdict(verdict: dict) -> None:
    light(None if verdict["fault"] else verdict["label"])


def on_fault(fault: dict) -> None:
    light(None)
