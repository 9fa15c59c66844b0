"""The firmware as a board gets it: the installed sources, less what only a reader needs."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import enose_device
import enose_shared
import enose_sim
from enose.board.flashing.linking import linked
from enose.board.flashing.stripping import source_of, stripped
from enose.hardware.sensor_chips import unused_files

BOARD_FILE = "board.json"
MODEL_FILE = "model.bin"
MAIN_FILE = "main.py"

_DEVICE = Path(enose_device.__file__).parent
_LAUNCHER = _DEVICE / "launcher.py"
_INSTALLER = _DEVICE / "installer.py"
# What the manual has users import, in a program or a feature file.
_PUBLIC = (
    "model",
    "sniff",
    "phases",
    "health",
    "features",
    "response",
    "window",
    "timing",
    "portable",
)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def package_sources(package: ModuleType) -> dict[str, Path]:
    """Each module of a package, by its path on a board."""
    root = Path(package.__path__[0])
    return {path.relative_to(root.parent).as_posix(): path for path in sorted(root.rglob("*.py"))}


def firmware_files(config: dict[str, Any]) -> dict[str, bytes]:
    """The firmware for a board.json, which has the drivers of its own sensor chips alone."""
    unused = unused_files(config)
    return {name: source for name, source in _whole_firmware().items() if name not in unused}


@cache
def _whole_firmware() -> dict[str, bytes]:
    paths = package_sources(enose_device) | package_sources(enose_shared)
    return linked(
        {
            name: path.read_bytes()
            for name, path in paths.items()
            if path not in (_LAUNCHER, _INSTALLER)
        },
        entry="enose_device.start.start",
        loop="run",
        public=[f"enose_shared.{name}" for name in _PUBLIC],
        callers=[path.read_bytes() for path in package_sources(enose_sim).values()],
    )


def firmware_version(files: dict[str, bytes]) -> str:
    """The release, and a digest that tells an edited `firmware_files` from it."""
    code = b"".join(name.encode() + files[name] for name in sorted(files))
    return f"{metadata.version('enose')}+{sha256(code)[:8]}"


def launcher_source() -> bytes:
    return _LAUNCHER.read_text(encoding="utf-8").encode()


def installer_source() -> bytes:
    """Defines the installer's functions and the launcher's, and starts nothing."""
    return b"__name__ = 'installer'\n" + _stripped(_LAUNCHER) + _stripped(_INSTALLER)


def _stripped(path: Path) -> bytes:
    return source_of(stripped(path.read_bytes()))
