"""As much of MicroPython's REPL as tools use: Ctrl-C, soft reset, the raw REPL and raw paste.

The unix port has no soft reset and CPython has none of it, so it is played here for both.
Stopping a program ends its process, which is also all that a reset or a power cut is.
"""

import logging
import re
import threading
from collections.abc import Callable

from enose.board.simulation.process import Process
from enose.board.simulation.wires import Wire

ENTER_RAW, LEAVE_RAW, INTERRUPT, END = b"\x01", b"\x02", b"\x03", b"\x04"
PASTE_REQUEST = b"\x05A"
PASTE_WINDOW_BYTES = 4096

_KEYS = re.compile(rb"([\x01-\x04])")
_PROMPT = b"\r\nMicroPython, simulated: use mpremote to run code\r\n>>> "
_RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"
_RUN_MAIN = b"if 'main.py' in __import__('os').listdir(): exec(open('main.py', 'rb').read())"
_log = logging.getLogger(__name__)


class Repl:
    def __init__(self, wire: Wire, spawn: Callable[[], Process], closing: threading.Event) -> None:
        self._wire = wire
        self._spawn = spawn
        self._closing = closing
        self._process: Process | None = None
        self._raw = self._pasting = False
        self._typed = b""

    def boot(self) -> None:
        _log.info("booting main.py")
        self.halt()
        self._raw = self._pasting = False
        self._typed = b""
        self._process = self._spawn()
        self._process.run(_RUN_MAIN, _PROMPT, raw=False)

    def halt(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None

    def feed(self, data: bytes) -> None:
        for keys in filter(None, _KEYS.split(data)):
            if self._process and self._process.is_busy:
                self._while_running(self._process, keys)
            elif self._raw:
                self._at_raw_prompt(keys)
            elif keys == ENTER_RAW:
                self.halt()  # what is left of main.py may still be reading its input
                self._raw = True
                self._say(b"\r\n" + _RAW_PROMPT)
            elif keys == END:
                self._say(b"\r\nMPY: soft reboot\r\n")
                self.boot()
            elif b"\r" in keys or keys in (LEAVE_RAW, INTERRUPT):
                self._say(_PROMPT)

    def _while_running(self, process: Process, keys: bytes) -> None:
        if keys == INTERRUPT:
            self.halt()
            self._say(b"\x04KeyboardInterrupt:\r\n\x04>" if self._raw else _PROMPT)
        else:
            process.type(keys)

    def _at_raw_prompt(self, keys: bytes) -> None:
        typed, pasting = self._typed, self._pasting
        self._typed, self._pasting = b"", False
        if keys == ENTER_RAW and typed == PASTE_REQUEST:
            self._pasting = True
            self._say(b"R\x01" + PASTE_WINDOW_BYTES.to_bytes(2, "little"))
        elif keys == ENTER_RAW:
            self._say(_RAW_PROMPT)
        elif keys == LEAVE_RAW:
            self._raw = False
            self._say(_PROMPT)
        elif keys == END and (typed or pasting):
            self._say(END if pasting else b"OK")
            self._process = self._process or self._spawn()
            self._process.run(typed, b">", raw=True)
        elif keys == END:
            self.halt()
            self._say(b"OK\r\nMPY: soft reboot\r\n" + _RAW_PROMPT)
        elif keys != INTERRUPT:
            self._typed, self._pasting = typed + keys, pasting
            if pasting:
                # Room is granted for every piece: on a socket, silence would delay the next.
                self._say(b"\x01" * (1 + len(keys) // PASTE_WINDOW_BYTES))

    def _say(self, text: bytes) -> None:
        self._wire.send(text, self._closing)
