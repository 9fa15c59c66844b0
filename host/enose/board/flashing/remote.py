"""A board's files, over MicroPython's raw REPL. The one place that knows mpremote."""

import errno
import io
import logging
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

import serial
from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from enose.board.flashing.sources import installer_source
from enose.board.serial_port import close_port, open_port, patience
from enose.errors import EnoseError

SILENCE_S = 15
# A board that resets when its port opens hears nothing for a while, and its program may catch
# a first Ctrl-C.
INTERRUPT_WAITS_S = (0.5, 0.5, 1, 1, 2, 3)
CHUNK_BYTES = 1024

# Files are logged by their size alone, since an app's may hold a Wi-Fi password.
_log = logging.getLogger(__name__)


class _BlockingPort:
    """The port as mpremote expects it, with reads that wait, though its time-out stays short."""

    def __init__(self, connection: serial.Serial) -> None:
        self.connection = connection
        self.write, self.inWaiting = connection.write, connection.inWaiting

    def read(self, size: int) -> bytes:
        return self.read_to(lambda data: len(data) == size)

    def read_to(self, is_whole: Callable[[bytes], bool], within_s: float | None = None) -> bytes:
        """Stops early after `within_s`, or without that after a long silence."""
        data, silence_s = b"", SILENCE_S * patience()
        give_up_s = time.monotonic() + (within_s or silence_s)
        while not is_whole(data) and time.monotonic() < give_up_s:
            if byte := self.connection.read(1):
                data += byte
                give_up_s = give_up_s if within_s else time.monotonic() + silence_s
        return data


class _Transport(SerialTransport):
    """mpremote on a port that is already open, and with our limits on waiting."""

    def __init__(self, connection: serial.Serial) -> None:
        self.serial, self.device_name = _BlockingPort(connection), connection.port
        self.in_raw_repl, self.use_raw_paste, self.mounted = False, True, False

    def read_until(
        self, _: int, ending: bytes, *, timeout_overall: float | None = None, **unused: Any
    ) -> bytes:
        return self.serial.read_to(lambda data: data.endswith(ending), timeout_overall)


class Remote:
    """Stops whatever the board is running, until `restart`."""

    def __init__(self, transport: SerialTransport) -> None:
        self._transport = transport
        self.stopped = False

    def interrupt(self) -> None:
        transport = self._transport
        for wait_s in INTERRUPT_WAITS_S:
            _log.debug("> Ctrl-C Ctrl-A, for the raw REPL")
            with suppress(TransportError):
                transport.enter_raw_repl(soft_reset=False, timeout_overall=wait_s * patience())
                break
        else:
            raise EnoseError(
                f"No MicroPython prompt on {transport.device_name}. If the board has no "
                "MicroPython yet, install it from micropython.org/download. Otherwise check the "
                "port with `enose ports`, and reset the board."
            )
        transport.enter_raw_repl(soft_reset=True, timeout_overall=SILENCE_S * patience())
        self.stopped = True
        transport.exec(installer_source())

    def restart(self) -> serial.Serial:
        """Boot main.py. A soft reset keeps a USB port open, so it is handed on to listen at."""
        self.stopped = False
        self._transport.exit_raw_repl()
        connection = self._transport.serial.connection
        _log.debug("> Ctrl-D, to restart")
        connection.write(b"\x04")
        return connection

    def value(self, expression: str) -> Any:
        value = self._transport.eval(expression)
        _log.debug("> %s < %r", expression, value)
        return value

    def call(self, function: str, *arguments: str) -> str:
        """Call one of enose_device.installer's functions, and return what it printed."""
        printed = self._transport.exec(f"{function}(*{arguments!r})")
        _log.debug("> %s(%s) < %d bytes", function, ", ".join(arguments), len(printed))
        return printed.decode(errors="replace")

    def digests(self, path: str) -> dict[str, str]:
        """The SHA-256 of each file at or under the path."""
        lines = self.call("print_digests", path).strip().splitlines()
        return {name: digest for digest, _, name in (line.partition(" ") for line in lines)}

    def read(self, path: str) -> bytes:
        _log.debug("> read %s", path)
        return bytes(self._transport.fs_readfile(path, chunk_size=CHUNK_BYTES))

    def write(self, path: str, content: bytes) -> None:
        _log.debug("> write %s, %d bytes", path, len(content))
        self._transport.exec(f"create({path!r}).close()")
        self._transport.fs_writefile(path, content, chunk_size=CHUNK_BYTES)


@contextmanager
def connect(port: str) -> Iterator[Remote]:
    """Stop the board's program for the length of a `with` block, however that ends."""
    connection = open_port(port, write_timeout_s=SILENCE_S * patience())
    remote = Remote(_Transport(connection))
    try:
        with redirect_stdout(io.StringIO()):  # mpremote prints what it did not expect
            remote.interrupt()
            yield remote
    except (TransportError, OSError, struct.error) as error:
        raise EnoseError(
            f"Flashing {port} stopped: {_cause(error)}. The board still has a whole version, "
            "the old or the new. Run `enose flash` again."
        ) from error
    finally:
        with suppress(OSError):
            if remote.stopped:
                connection.write(b"\x03")  # ends a command that was part way sent
                remote.restart()
        close_port(connection)


def _cause(error: Exception) -> str:
    said = ""
    if isinstance(error, TransportExecError):
        said = error.error_output.strip().splitlines()[-1]
    if getattr(error, "errno", None) == errno.ENOSPC or said.endswith(("ENOSPC", "OSError: 28")):
        return "the board's file system is full, so delete files of your own from it"
    return f"the board said `{said}`" if said else "the board stopped answering, so check its cable"
