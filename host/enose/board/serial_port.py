"""Opening, reading and closing a serial port, with the cure when that fails."""

import errno
import logging
import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import serial
from serial.tools import list_ports

from enose.errors import EnoseError

BAUD = 115200
READ_TIMEOUT_S = 0.05
WRITE_TIMEOUT_S = 2
BUSY_WAIT_S = 1  # a port that was just closed may be held a moment longer
KEY_FILE = "key"

_SIMULATOR_URL = re.compile(r"socket://127\.0\.0\.1:\d+/(enose-sim-\w+)")
_CP210X_VENDOR = 0x10C4
_LOGGED_LINE_BYTES = 4096
_unlogged: WeakKeyDictionary[serial.Serial, bytes] = WeakKeyDictionary()  # a line's first part
_log = logging.getLogger(__name__)


class PortError(EnoseError):
    """The port cannot be opened, or has gone."""


def patience() -> float:
    """How many times longer than usual to wait for a board, such as one in an emulator."""
    factor = os.environ.get("ENOSE_PATIENCE") or "1"
    if not factor.isdecimal() or not int(factor):
        raise EnoseError(f"ENOSE_PATIENCE is {factor!r}. Set it to a whole number, such as 20.")
    return int(factor)


def open_port(
    port: str, baud: int = BAUD, write_timeout_s: float = WRITE_TIMEOUT_S
) -> serial.Serial:
    """Open a device or a pyserial URL, for this program alone. Give it back to `close_port`.

    Change none of its settings afterwards: on Windows that can lose a byte that was just written.
    """
    _log.info("opening %s at %s baud", port, baud)
    key = _simulator_key(port)
    give_up_s = time.monotonic() + BUSY_WAIT_S
    while True:
        try:
            return _open(port, baud, write_timeout_s, key)
        except (OSError, ValueError) as error:
            if not _is_busy(error) or time.monotonic() > give_up_s:
                raise _explain(port, error) from error
            time.sleep(READ_TIMEOUT_S)


def close_port(connection: serial.Serial) -> None:
    """Close without restarting an ESP32, which resets whenever RTS is on and DTR is off.

    Left to itself, Windows drops DTR first.
    """
    if connection.is_open:
        with suppress(OSError):  # a pty has no such lines, nor has a port that is gone
            connection.rts = False
            connection.dtr = False
    connection.close()


def _open(port: str, baud: int, write_timeout_s: float, key: bytes) -> serial.Serial:
    timeouts = {"timeout": READ_TIMEOUT_S, "write_timeout": write_timeout_s}
    connection = serial.serial_for_url(port, baud, exclusive=True, do_not_open=True, **timeouts)
    if sys.platform == "win32" and any(
        info.device == port.upper() and info.vid == _CP210X_VENDOR for info in list_ports.comports()
    ):
        # That driver raises the lines one by one, so choose the order that resets no ESP32.
        connection.dtr = connection.rts = False
        connection.open()
        connection.dtr = True
        connection.rts = True
    else:
        connection.open()
    if key:
        connection.write(key)
    return connection


def _simulator_key(port: str) -> bytes:
    """A simulated board's URL names a folder that only its owner can read, with the key in it."""
    if not (match := _SIMULATOR_URL.fullmatch(port)):
        return b""
    try:
        return Path(tempfile.gettempdir(), match[1], KEY_FILE).read_bytes()
    except OSError as error:
        raise PortError(
            f"The simulated board on {port} has stopped, or is another user's. "
            "Start one with `enose sim`."
        ) from error


def _is_busy(error: Exception) -> bool:
    code = getattr(error, "errno", None)
    # Windows answers a busy port with a PermissionError, which pyserial passes on as text.
    return code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error)


def _explain(port: str, error: Exception) -> PortError:
    if _is_busy(error):
        return PortError(
            f"{port} is busy. Close the program that has it open (Thonny, a serial monitor, "
            "another enose) and try again."
        )
    if getattr(error, "errno", None) in (errno.EACCES, errno.EPERM):
        return PortError(
            f"No permission to open {port}. Join the group that owns it "
            "(`sudo usermod -aG dialout $USER`), then log in again."
        )
    cause = os.strerror(number) if (number := getattr(error, "errno", None)) else error
    return PortError(
        f"Cannot open {port}: {cause}. Plug the board in with a cable that carries data, "
        "and see `enose ports` for its name."
    )


def read_waiting(connection: serial.Serial) -> bytes:
    """What has arrived, or after a short wait nothing."""
    # A socket:// port tells only whether something waits, not how much.
    waiting = connection.in_waiting
    data = connection.read(4096 if waiting == 1 else waiting or 1)
    if _log.isEnabledFor(logging.DEBUG):
        *lines, rest = (_unlogged.pop(connection, b"") + data).split(b"\n")
        if data and len(rest) < _LOGGED_LINE_BYTES:
            _unlogged[connection], rest = rest, b""
        for line in filter(None, map(bytes.strip, [*lines, rest])):
            _log.debug("< %s", repr(line)[2:-1])
    return data
