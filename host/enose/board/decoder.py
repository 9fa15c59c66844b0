"""From a board's bytes to messages, counting what was lost on the way."""

import struct
from collections import deque
from dataclasses import dataclass

import msgspec

from enose.board.messages import (
    Begin,
    End,
    Fault,
    Gap,
    Hello,
    Message,
    Reading,
    Restart,
    Sample,
    Status,
    Verdict,
)
from enose.errors import EnoseError
from enose_shared import protocol

REMEMBERED_FRAMES = 64  # a frame that is one of these again is a repeat, not a restart
MAX_PRINTED_LINES, MAX_PRINTED_BYTES = 100, 200


@dataclass
class LinkCounts:
    frames: int = 0
    dropped: int = 0  # missing from the sequence, the corrupt ones among them
    repeated: int = 0
    corrupt: int = 0
    restarts: int = 0


class _Version(msgspec.Struct):
    protocol: int


class _EndFrame(msgspec.Struct):
    recording: int
    samples: int  # that were due
    complete: bool


class Decoder:
    """Gives the same messages however the bytes are chunked. Other text goes to `printed`."""

    def __init__(self) -> None:
        self.counts = LinkCounts()
        self.hello: Hello | None = None
        self.printed: deque[str] = deque(maxlen=MAX_PRINTED_LINES)
        self._unfinished_line = b""
        self._sequence: int | None = None
        self._recent: deque[tuple[bytes, int, bytes]] = deque(maxlen=REMEMBERED_FRAMES)
        self._messages: list[Message] = []
        self._recording = 0  # the number of the one that is open
        self._received_samples = 0
        self._dropped_before_recording = 0
        self._dropped_before_frame = 0

    def feed(self, data: bytes) -> list[Message]:
        self._messages = []
        *lines, rest = (self._unfinished_line + data).split(b"\n")
        self._unfinished_line = rest[-protocol.MAX_FRAME_BYTES :]
        for line in lines:
            self._take_line(line[-protocol.MAX_FRAME_BYTES :])
        return self._messages

    def _take_line(self, line: bytes) -> None:
        try:
            frame = protocol.decode(line)
            if self._is_new(frame):
                self._take_frame(frame[0], frame[2])
        except EnoseError:
            raise
        except (ValueError, IndexError, struct.error, msgspec.DecodeError):
            if b"$" in line or b"*" in line:
                self.counts.corrupt += 1
            elif text := line.strip()[:MAX_PRINTED_BYTES]:
                self.printed.append(text.decode(errors="replace"))

    def _is_new(self, frame: tuple[bytes, int, bytes]) -> bool:
        sequence = frame[1]
        self._dropped_before_frame = self.counts.dropped
        skipped = 0
        if self._sequence is not None:
            skipped = (sequence - self._sequence - 1) & protocol.SEQUENCE_MASK
        if skipped > protocol.SEQUENCE_MASK // 2:
            # Every boot begins with the same frame, so only its echo is a repeat.
            if frame in self._recent and (sequence or not self._sequence):
                self.counts.repeated += 1
                return False
            self.counts.restarts += 1
            self._recent.clear()
            self._end_recording(complete=False)
            self._messages.append(Restart())
        elif skipped:
            self.counts.dropped += skipped
            self._messages.append(Gap(skipped))
        self.counts.frames += 1
        self._sequence = sequence
        self._recent.append(frame)
        return True

    def _take_frame(self, kind: bytes, payload: bytes) -> None:
        if kind == protocol.SAMPLE:
            self._take_sample(payload)
        elif kind == protocol.END:
            end = msgspec.json.decode(payload, type=_EndFrame)
            if end.recording == self._recording:
                self._end_recording(end.complete, end.samples - self._received_samples)
        elif kind == protocol.STATUS:
            status = msgspec.json.decode(payload, type=Status)
            if status.state in ("idle", "starting"):
                self._end_recording(complete=False)
            self._messages.append(status)
        elif kind == protocol.VERDICT:
            self._messages.append(msgspec.json.decode(payload, type=Verdict))
        elif kind == protocol.FAULT:
            self._messages.append(msgspec.json.decode(payload, type=Fault))
        elif kind == protocol.HELLO:
            self.hello = _read_hello(payload)
            self._messages.append(self.hello)

    def _take_sample(self, payload: bytes) -> None:
        if self.hello is None:
            return
        recording, time_us, phase, values = protocol.decode_sample(payload, self.hello.value_type)
        climate = None
        if self.hello.records_climate:
            values, climate = values[:-2], (values[-2], values[-1])
        if len(values) != len(self.hello.channels):
            raise ValueError("a sample of other channels")
        if recording != self._recording:
            self._end_recording(complete=False)
            if recording:
                self._recording = recording
                self._received_samples = 0
                self._dropped_before_recording = self._dropped_before_frame
                self._messages.append(Begin())
        self._received_samples += 1
        self._messages.append(
            Sample(time_us / 1e6, phase, values, climate) if recording else Reading(values, climate)
        )

    def _end_recording(self, complete: bool, missed_samples: int | None = None) -> None:
        """Without the board's own word that it ended well, a recording counts as cut."""
        if self._recording:
            if missed_samples is None:
                missed_samples = self.counts.dropped - self._dropped_before_recording
            self._messages.append(End(complete, missed_samples))
            self._recording = 0


def _read_hello(payload: bytes) -> Hello:
    version = msgspec.json.decode(payload, type=_Version).protocol
    if version != protocol.VERSION:
        raise EnoseError(
            f"The board speaks protocol {version}, and this enose speaks {protocol.VERSION}. "
            "Upgrade enose, or run `enose flash` to give the board this version's firmware."
        )
    return msgspec.json.decode(payload, type=Hello)
