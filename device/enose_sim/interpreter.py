"""The simulated board's process: runs each program that its REPL hands over.

A program comes as a line with `#` and its length, and then its text. The answer is the raw
REPL's: the output, 0x04, any traceback, 0x04.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _print_traceback(error: BaseException) -> None:
    if hasattr(sys, "print_exception"):
        sys.print_exception(error, sys.stdout)
    else:
        __import__("traceback").print_exception(error, file=sys.stdout)


def serve() -> None:
    sys.path[:0] = ["", "../rom", "./lib"]
    names: "dict[str, Any]" = {"__name__": "__main__"}
    # Unbuffered, so that what follows a program is left for that program to read.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    while header := stream.readline():
        if not header.startswith(b"#"):
            continue  # typed at a program that never read it
        program, size = b"", int(header[1:].decode())
        while piece := stream.read(size - len(program)):
            program += piece
        try:
            exec(program, names)
            print("\x04", end="")
        except Exception as error:
            print("\x04", end="")
            _print_traceback(error)
        print("\x04", end="")


serve()
