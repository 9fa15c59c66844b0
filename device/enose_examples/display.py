"""The verdict on an SSD1306 display of 128 x 64 pixels, with what to do next below it.

It shares the sensors' I2C bus, if they have one. Its driver: mpremote mip install ssd1306
"""

from machine import I2C, Pin
from ssd1306 import SSD1306_I2C

SDA, SCL = 4, 5  # GPIO numbers, where the board file has no bus
PROMPTS = {
    "warming": "warming up",
    "settling": "keep air clean",
    "waiting": "ready",
    "exposure": "sniffing",
    "recovery": "take it away",
}

display: "SSD1306_I2C"
rows = ["", "", "", ""]  # 16 characters fit in each
drawn: list[str] = []


def on_start(board: dict) -> None:
    global display
    display = SSD1306_I2C(128, 64, board["i2c"] or I2C(0, sda=Pin(SDA), scl=Pin(SCL)))


def on_verdict(verdict: dict) -> None:
    amount, fault = verdict.get("amount"), verdict["fault"]
    if fault:
        rows[:3] = ["bad reading", fault["code"], fault["channel"]]
    elif verdict["label"] != verdict["nearest"]:
        rows[:3] = ["unknown", "nearest:", verdict["nearest"] or "none"]
    elif amount:
        rows[:3] = [verdict["label"], f"{amount[0]:.4g} {verdict['amount_unit']}", ""]
    else:
        rows[:3] = [verdict["label"], "", ""]


def on_state(status: dict) -> None:
    if rows[0] == "fault" and status["state"] in PROMPTS:  # it has cleared
        rows[:3] = ["", "", ""]
    rows[3] = PROMPTS.get(status["state"], "")


def on_fault(fault: dict) -> None:
    rows[:3] = ["fault", fault["code"], fault.get("channel") or ""]


def on_tick(status: dict) -> None:
    """A picture takes 25 ms to send, so there is at most one a second."""
    if rows != drawn:
        display.fill(0)
        for row, text in enumerate(rows):
            if len(text.encode()) > len(text):  # the font is ASCII
                text = "".join(each if each <= "~" else "?" for each in text)
            display.text(text, 0, 16 * row + 4)
        display.show()
        drawn[:] = rows
