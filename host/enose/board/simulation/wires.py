"""The board's end of a simulated serial port: a pty, or a loopback socket where there is none."""

import os
import secrets
import select
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from enose.board.serial_port import KEY_FILE

POLL_S = 0.02
# A host that reads loses nothing. One that has not for this long is dropped from, as by a board.
PATIENCE_S = 10.0


class Wire:
    port: str

    def __init__(self) -> None:
        self._stalled_since_s: float | None = None

    def receive(self) -> bytes:
        """What the host has sent, or after a short wait nothing."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def send(self, data: bytes, abandon: threading.Event) -> None:
        while data and not abandon.is_set():
            stalled_s = time.monotonic() - (self._stalled_since_s or time.monotonic())
            patient = stalled_s < PATIENCE_S
            if written := self._write(data, POLL_S if patient else 0):
                self._stalled_since_s = None
                data = data[written:]
            elif not patient:
                return
            elif self._stalled_since_s is None:
                self._stalled_since_s = time.monotonic()

    def _write(self, data: bytes, wait_s: float) -> int:
        raise NotImplementedError


class PtyWire(Wire):
    def __init__(self) -> None:
        import tty  # POSIX only

        super().__init__()
        # The host's end stays open here too, or the pty would hang up between hosts.
        self._near, self._far = os.openpty()
        os.fchmod(self._far, 0o600)
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)

    def receive(self) -> bytes:
        with suppress(BlockingIOError):
            if select.select([self._near], [], [], POLL_S)[0]:
                return os.read(self._near, 65536)
        return b""

    def close(self) -> None:
        os.close(self._near)
        os.close(self._far)

    def _write(self, data: bytes, wait_s: float) -> int:
        with suppress(BlockingIOError):
            if select.select([], [self._near], [], wait_s)[1]:
                return os.write(self._near, data)
        return 0


class SocketWire(Wire):
    """Serves one host at a time. The next one waits its turn.

    Any local user or web page can connect, and the REPL runs code. So a host must begin with a
    key, which is kept in `private_folder`. Until then nothing passes either way.
    """

    def __init__(self, private_folder: Path) -> None:
        super().__init__()
        self._key = secrets.token_hex(16).encode()
        (private_folder / KEY_FILE).write_bytes(self._key)
        self._server = socket.create_server(("127.0.0.1", 0))
        self._host: socket.socket | None = None
        self._offered = b""  # the host's first bytes, up to the length of the key
        self._admitted = False
        self.port = f"socket://127.0.0.1:{self._server.getsockname()[1]}/{private_folder.name}"

    def receive(self) -> bytes:
        watched = [self._host] if self._host else []
        if not self._admitted:
            watched.append(self._server)  # a caller with no key must not keep the owner out
        ready = select.select(watched, [], [], POLL_S)[0]
        if self._host in ready:
            return self._read(self._host)
        if ready:
            self._hang_up()
            self._host, _ = self._server.accept()
            self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._host.setblocking(False)
        return b""

    def close(self) -> None:
        self._hang_up()
        self._server.close()

    def _read(self, host: socket.socket) -> bytes:
        data = b""
        with suppress(OSError):
            data = host.recv(65536 if self._admitted else len(self._key) - len(self._offered))
        if data and self._admitted:
            return data
        self._offered += data
        self._admitted = bool(data) and secrets.compare_digest(self._offered, self._key)
        if not data or (len(self._offered) == len(self._key) and not self._admitted):
            self._hang_up()
        return b""

    def _hang_up(self) -> None:
        host, self._host, self._admitted, self._offered = self._host, None, False, b""
        if host:
            host.close()

    def _write(self, data: bytes, wait_s: float) -> int:
        if (host := self._host) and self._admitted:
            with suppress(OSError, ValueError):  # it may hang up at any moment
                return host.send(data) if select.select([], [host], [], wait_s)[1] else 0
        return len(data)
