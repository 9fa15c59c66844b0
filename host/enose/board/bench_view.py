"""The channels, phase and progress of a board, live in the terminal."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from rich.console import Group, RenderableType
from rich.control import Control
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from enose.board.health import Health
from enose.board.messages import Begin, Fault, Gap, Message, Reading, Restart, Sample, Status
from enose.board.source import Source
from enose.datasets.wording import counted, tidy
from enose.terminal import note, stderr

REFRESH_HZ = 5
MAX_WARNINGS = 1000  # that are remembered, in a session that may last for weeks
TRACE_POINTS = 40
TRACE_STEP_S = 0.5
TRACE_MIN_SPAN = 0.05  # of the level, so that noise does not look like a response
BLOCKS = "▁▂▃▄▅▆▇█"
PLAIN_BLOCKS = "_.-~=+*#"
ADVICE = {
    "warming": "the heaters are warming up",
    "settling": "keep the sensors in clean air",
    "waiting": "present a smell",
    "baseline": "clean air",
    "exposure": "present the smell now",
    "recovery": "take the smell away",
    "stream": "recording",
    "ready": "press Enter to start, or Ctrl-C to stop",
}
CUES = ("ready", "exposure", "recovery")  # the user has something to do
COLOURS = {"exposure": "bold yellow", "ready": "bold green", "fault": "bold red"}


class BenchView:
    """Give it every message. Faults are noted as they begin, with or without a terminal."""

    def __init__(self, source: Source) -> None:
        self.title = ""
        self.warnings: dict[str, None] = {}  # each once, in order
        self._source = source
        self.health = Health(source.channels, source.rate_hz)
        self._status = Status("idle")
        self._samples_in_state, self._state_began_s = 0, time.monotonic()
        self._dropped_frames = 0
        self._values: Sequence[float] = ()
        self._trace: deque[Sequence[float]] = deque(maxlen=TRACE_POINTS)
        self._samples = 0
        self._samples_per_point = max(1, round(TRACE_STEP_S * source.rate_hz))
        self._entered = threading.Event()
        self._keyboard: threading.Thread | None = None
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if stderr.is_terminal:
            # A new one each time: one that is started again erases what was printed meanwhile.
            self._live = Live(
                console=stderr,
                get_renderable=self.render,
                refresh_per_second=REFRESH_HZ,
                transient=True,
                redirect_stdout=False,
            )
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Clear the view while something else is printed."""
        self.__exit__()
        yield
        self.__enter__()

    def show(self, message: Message) -> None:
        match message:
            case Sample(values=values) | Reading(values=values):
                self._add(values)
            case Status():
                self._enter(message)
            case Begin():
                self._dropped_frames = 0
            case Gap(frames=frames):
                self._dropped_frames += frames
            case Fault():
                self._status = Status("fault", channel=message.channel)
                self.warn(message.explanation)
            case Restart():
                note("The board restarted.")

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            if len(self.warnings) == MAX_WARNINGS:
                del self.warnings[next(iter(self.warnings))]
            self.warnings[warning] = None
            stderr.print(tidy(warning), style="red")

    def until_enter(self) -> Iterator[None]:
        """Yields until the user presses Enter, so that the caller can go on reading the board."""
        self._entered.clear()
        self._enter(Status("ready"))
        if self._keyboard is None:
            self._keyboard = threading.Thread(target=self._read_keyboard, daemon=True)
            self._keyboard.start()
        while not self._entered.is_set():
            if not self._keyboard.is_alive():
                raise KeyboardInterrupt  # Ctrl-D
            yield

    def _read_keyboard(self) -> None:
        # Not sys.stdin, whose lock this thread would still hold when Python ends.
        with suppress(OSError):
            while typed := os.read(0, 1024):
                # The terminal's echo has moved the cursor from where the view left it.
                stderr.control(Control.move(y=-typed.count(b"\n")))
                self._entered.set()

    def _add(self, values: Sequence[float]) -> None:
        self._values = values
        if self._samples % self._samples_per_point == 0:
            self._trace.append(values)
        self._samples += 1
        self._samples_in_state += 1
        for warning in self.health.add(values):
            self.warn(warning)

    def _enter(self, status: Status) -> None:
        if status.state != self._status.state:
            self._samples_in_state, self._state_began_s = 0, time.monotonic()
            if status.state in ADVICE and not self._source.simulated:
                if not stderr.is_terminal:
                    note(f"{self.title}: {self._describe(status)}")
                elif status.state in CUES:
                    stderr.bell()
        self._status = status

    def render(self) -> RenderableType:
        channels = Table.grid(padding=(0, 2))
        for justify in ("left", "right", "left", "left"):
            channels.add_column(justify=justify, no_wrap=True)
        trace = list(self._trace)
        for index, (name, value) in enumerate(
            zip(self._source.channels, self._values, strict=False)
        ):
            problem = self.health.problems.get(name, "").partition(":")[0]
            channels.add_row(
                Text(tidy(name)[:20]),
                f"{value:>9,.0f}" if abs(value) >= 1e4 else f"{value:>9.5g}",
                Text(problem, "red") if problem else _sparkline([row[index] for row in trace]),
            )
        return Group(Text(tidy(self.title), "bold"), self._render_state(), channels)

    def _describe(self, status: Status) -> str:
        advice = ADVICE.get(status.state, "")
        if status.state == "waiting" and self._source.cycle.mode == "button":
            advice = "press the board's button"
        if status.channel:
            advice = f"{tidy(status.channel)} {'still moves' if advice else 'needs a look'}"
        return f"{status.state}: {advice}" if advice else status.state

    def _render_state(self) -> RenderableType:
        status = self._status
        colour = COLOURS.get(status.state, "cyan")
        cells: list[RenderableType] = [Text(self._describe(status), colour)]
        if status.duration_s:
            sampled_s = self._samples_in_state / self._source.rate_hz
            # A board that classifies by itself sends no samples.
            done_s = min(status.duration_s, sampled_s or time.monotonic() - self._state_began_s)
            cells.append(ProgressBar(status.duration_s, done_s, width=20))
            cells.append(f"{done_s:.0f}/{status.duration_s:.0f} s")
        if self._dropped_frames:
            cells.append(Text(f"{counted(self._dropped_frames, 'frame')} lost", "red"))
        line = Table.grid(padding=(0, 2))
        line.add_row(*cells)
        return line


def _sparkline(values: list[float]) -> Text:
    blocks = BLOCKS if stderr.encoding.startswith("utf") else PLAIN_BLOCKS
    finite = list(filter(math.isfinite, values))
    low, high = min(finite, default=0), max(finite, default=0)
    span = max(high - low, TRACE_MIN_SPAN * abs(high)) or 1
    middle = low / 2 + high / 2
    levels = ((value - middle) / span * 7 + 4 for value in values)
    return Text("".join(blocks[int(at)] if math.isfinite(at) else " " for at in levels), "cyan")
