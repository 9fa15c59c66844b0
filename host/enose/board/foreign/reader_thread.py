"""Draining a port in a thread, since a foreign board does not wait while the disk is slow."""

import queue
import threading
import time

import serial

from enose.board.foreign.lines import LineReader
from enose.board.serial_port import READ_TIMEOUT_S, PortError, read_waiting

MAX_WAITING_BYTES = 1_000_000
_BYTES_PER_READ = 100  # what a read takes in memory beside its data


class ReaderThread:
    def __init__(self, connection: serial.Serial) -> None:
        self.connection = connection
        self.lines = LineReader()  # for whoever reads the bytes as text
        self._reads: queue.SimpleQueue[tuple[float, bytes] | BaseException] = queue.SimpleQueue()
        self.read_until_s = time.monotonic()  # all that arrived before has been handed out
        self._added_bytes = self._taken_bytes = 0  # each thread changes only its own count
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    def read(self) -> tuple[float, bytes]:
        """When the next bytes arrived, and the bytes: none if the port was quiet for a moment."""
        read = self._reads.get()
        if isinstance(read, Exception):
            self._reads.put(read)  # for the next call too
            port = self.connection.port
            raise PortError(f"Lost the board on {port}. Check its cable and power.") from read
        if isinstance(read, BaseException):
            raise read
        self.read_until_s = read[0]
        self._taken_bytes += len(read[1]) + _BYTES_PER_READ
        return read

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def interrupt(self) -> None:
        """Stop, and have `read` raise Ctrl-C once it has handed out what has arrived."""
        self.stop()
        self._reads.put(KeyboardInterrupt())

    def _drain(self) -> None:
        try:
            while not self._stopping.is_set():
                if self._added_bytes - self._taken_bytes > MAX_WAITING_BYTES:
                    self._stopping.wait(READ_TIMEOUT_S)
                    continue
                data = read_waiting(self.connection)
                self._added_bytes += len(data) + _BYTES_PER_READ
                self._reads.put((time.monotonic(), data))
        except Exception as error:  # or `read` would wait for ever
            self._reads.put(error)
