"""An SSD1306 of 128 x 64 pixels on I2C, as much of it as decides what is lit."""

import subprocess

WIDTH, PAGES = 128, 8  # a page is 8 rows of pixels, with a byte for each column
# The commands that take arguments, and how many.
_ARGUMENTS = {0x21: 2, 0x22: 2} | dict.fromkeys(bytes.fromhex("20818da8add3d5d9dadb"), 1)


class Ssd1306Model:
    def __init__(self):
        self._memory = bytearray(WIDTH * PAGES)
        self._settings = {0x20: [2], 0x21: [0, WIDTH - 1], 0x22: [0, PAGES - 1], 0x8D: [0x10]}
        self._command = []
        self._is_on = False

    def write(self, data):
        control, *payload = data
        if not control & 0x40:
            for byte in payload:
                self._take_command_byte(byte)
            return
        assert self._settings[0x20] == [0], "only horizontal addressing is modelled"
        (left, right), (top, bottom) = self._settings[0x21], self._settings[0x22]
        places = [p * WIDTH + x for p in range(top, bottom + 1) for x in range(left, right + 1)]
        for place, byte in zip(places, payload, strict=False):  # a reset may cut it short
            self._memory[place] = byte

    def top_rows(self):
        """The upper 16 rows of pixels, or None while the panel is dark."""
        charge_pump_runs = self._settings[0x8D][0] & 0x04
        return bytes(self._memory[: 2 * WIDTH]) if self._is_on and charge_pump_runs else None

    def _take_command_byte(self, byte):
        self._command.append(byte)
        code, *arguments = self._command
        if len(arguments) == _ARGUMENTS.get(code, 0):
            self._settings[code], self._command = arguments, []
            if code in (0xAE, 0xAF):
                self._is_on = code == 0xAF


def lettering(micropython, text):
    """`top_rows` with this text in the middle of them, in MicroPython's font."""
    program = (
        f"import framebuf; pixels = bytearray({2 * WIDTH})\n"
        f"framebuf.FrameBuffer(pixels, {WIDTH}, 16, framebuf.MONO_VLSB).text({text!r}, 0, 4)\n"
        "print(pixels.hex())"
    )
    return bytes.fromhex(subprocess.check_output([micropython, "-c", program], text=True))
