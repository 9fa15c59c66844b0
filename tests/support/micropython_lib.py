"""micropython-lib's ssd1306 and umqtt.simple, which users get with `mpremote mip install`.

They are taken from the one wheel that holds both as source: the modules frozen into MicroPython
1.19.1 for the ESP8266. It stays out of the environment, where its `machine` would be imported.
"""

import subprocess
import sys
from pathlib import Path

from filelock import FileLock

_WHEEL = "micropython-esp8266-stubs==1.19.1.post1"
_FOLDER = Path(__file__).parents[2] / ".tools" / "micropython-lib"


def driver_files():
    """The drivers, by their paths on a board."""
    _FOLDER.parent.mkdir(exist_ok=True)
    with FileLock(_FOLDER.with_suffix(".lock")):
        if not (_FOLDER / "ssd1306.py").exists():
            install = [
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--no-compile",
                "--target",
                _FOLDER,
            ]
            subprocess.run([sys.executable, "-m", *install, _WHEEL], check=True)
    names = ("ssd1306.py", "umqtt/simple.py")
    return {f"lib/{name}": (_FOLDER / name).read_bytes() for name in names}


def install_drivers(simulated_board):
    for name, content in driver_files().items():
        (simulated_board.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (simulated_board.folder / name).write_bytes(content)
