"""The user's own module, called so that nothing it does can go unnoticed or keep the pump on."""

import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MODULE = "enose_app"
STALL_MS = 2000

_SECRET_WORDS = ("PASS", "SECRET", "KEY", "TOKEN", "SSID")


class App:
    """Calls the hooks of the module in `folder`.

    `report(fault)` is given each failure. `timer` is a `machine.Timer`, which calls `halt(fault)`
    each time that a hook has run for another STALL_MS.
    """

    def __init__(
        self,
        folder: str,
        clock: "Any",
        timer: "Any",
        report: "Callable[[dict], None]",
        halt: "Callable[[dict], None]",
    ) -> None:
        self._folder, self._clock, self._timer = folder, clock, timer
        self._report, self._halt = report, halt
        self._module: "Any" = None
        self.faults: "dict[str, dict]" = {}  # by hook, until it next runs well

    @property
    def is_running(self) -> bool:
        return self._module is not None

    def start(self, board: dict) -> None:
        """Import the module and call `on_start`. The pump is off, so they may take their time."""
        sys.path.insert(1, self._folder)
        if sys.implementation.name == "micropython":
            __import__("micropython").opt_level(0)  # it gets its line numbers and its assertions
        try:
            self._module = __import__(MODULE)
            if hasattr(self._module, "on_start"):
                self._module.on_start(board)
        except BaseException as error:
            self._module = None
            self._caught("start", error)

    def call(self, hook: str, fields: dict, period_ms: "int | None") -> "dict | None":
        """Call a hook, if the module has it. `period_ms` is None unless the board is sampling.

        Returns a fault if the call stalled, and so spoilt the sniff.
        """
        function = getattr(self._module, hook, None)
        if not function:
            return None
        clock, timer = self._clock, self._timer
        stall = {"code": "app_stalled", "detail": hook}
        self.faults.pop(hook, None)
        began_ms = clock.ticks_ms()
        if timer:
            timer.init(period=STALL_MS, callback=lambda _: self._halt(stall))
        try:
            function(dict(fields))
        except BaseException as error:
            self._caught(hook, error)
        finally:
            if timer:
                timer.deinit()
        took_ms = clock.ticks_diff(clock.ticks_ms(), began_ms)
        if took_ms >= STALL_MS:
            return stall
        if period_ms and took_ms > period_ms:
            self._fail(hook, f"it took longer than the {period_ms} ms between samples")
        return None

    def _caught(self, hook: str, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            raise error
        self._fail(hook, self._describe(error))

    def _fail(self, hook: str, cause: str) -> None:
        self.faults[hook] = {"code": "app", "detail": hook + ": " + cause}
        self._report(self.faults[hook])

    def _describe(self, error: BaseException) -> str:
        """The error and its line. It may end up in a log, so the app's secrets are blotted out."""
        text = type(error).__name__ + ": " + str(error)
        for file in os.listdir(self._folder):
            names = getattr(sys.modules.get(file.split(".")[0]), "__dict__", {})
            for name, value in names.items():
                if type(value) in (str, bytes) and value and _is_secret(name):
                    text = text.replace(repr(value).lstrip("b")[1:-1], "***")
                    text = text.replace(str(value), "***")
        if hasattr(sys, "print_exception"):
            trace = io.StringIO()
            sys.print_exception(error, trace)
            _, found, rest = trace.getvalue().rpartition(MODULE + '.py", ')
            if found:
                return text[:200] + ", at " + rest.split("\n")[0].split(",")[0]
        return text[:200]


def _is_secret(name: str) -> bool:
    return any(word in name.upper() for word in _SECRET_WORDS)
