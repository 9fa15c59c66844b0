"""Finding MicroPython's unix port, which runs the device code on the host."""

import shutil


def find_micropython() -> str | None:
    """The `micropython` on the PATH, if there is one."""
    return shutil.which("micropython")
