"""The enose firmware on an emulated Pico: installing it at no cost, and following its messages."""

import json
import tempfile
from collections import deque
from pathlib import Path

from enose.board.decoder import Decoder
from enose.board.flashing import slots, sources
from enose.board.flashing.app_files import app_files
from enose_device.launcher import SEAL, SLOTS
from enose_shared import protocol
from support.pico import cross_compile


def precompiled(modules):
    """Sources, by their paths, as the files that mpy-cross makes of them for a Pico."""
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in modules.items():
            source = Path(folder, Path(name).name)
            source.write_bytes(text)
            files[name.removesuffix(".py") + ".mpy"] = cross_compile(source, "armv6m")
    return files


def installed_files(board, deployed=None, compiled=False, app=None):
    """The files that `enose flash` leaves on a new board. Compiled, they boot far sooner."""
    files = {sources.BOARD_FILE: board.to_device_json()}
    firmware = sources.firmware_files(json.loads(board.to_device_json()))
    files |= precompiled(firmware) if compiled else firmware
    if app:
        files |= app_files(app)
    if deployed:
        files[sources.MODEL_FILE] = deployed.device_bytes
    return {f"{SLOTS[0]}/{name}": content for name, content in files.items()} | {
        SLOTS[0] + SEAL: slots.seal(1, "test"),
        sources.MAIN_FILE: sources.launcher_source(),
    }


class Listener:
    def __init__(self, pico):
        self.pico = pico
        self.decoder = Decoder()
        self.heard = []  # every message that `next` has taken or passed over
        self._waiting = deque()
        self._request = 0

    def command(self, kind, **fields):
        self._request += 1
        self.pico.send(b"\n" + protocol.encode(kind, self._request, fields))

    def next(self, kind, within_s=60):
        """The next message of this kind. The limit is in the board's seconds."""
        end_us = self.pico.now_us + within_s * 1e6
        while self.pico.now_us < end_us:
            while self._waiting:
                self.heard.append(self._waiting.popleft())
                if isinstance(self.heard[-1], kind):
                    return self.heard[-1]
            self._waiting.extend(self.decoder.feed(self.pico.read_until(b"\n", within_s)))
        raise TimeoutError(f"no {kind} after {self.heard[-5:]}")
