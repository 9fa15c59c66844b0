import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASICS = {"checks", "errors", "paths", "terminal"}
# Each layer imports only from itself and from those before it.
LAYERS = [
    *({"hardware"}, {"formats"}, {"datasets"}, {"features"}, {"selection"}),
    {"model", "export", "backends", "training", "evaluation"},
    *({"board"}, {"report"}, {"jobs"}, {"cli"}),
]


def imports_of(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_package_imports_only_earlier_packages():
    allowed = set(BASICS)
    for layer in LAYERS:
        allowed |= layer
        for package in layer:
            names = imports_of(ROOT / "host" / "enose" / package)
            assert {name.split(".")[1] for name in names if name.startswith("enose.")} <= allowed


@pytest.mark.parametrize("package", ["shared/enose_shared", "device/enose_device"])
def test_the_board_imports_nothing_of_the_host(package):
    used = {name.split(".")[0] for name in imports_of(ROOT / package) if name.startswith("enose")}
    assert used and used <= {"enose_shared", Path(package).name}


def test_no_host_module_imports_posix_only_ones_as_it_loads():
    """pyserial and others pick their back end by platform, so only our own imports are watched."""
    code = """
import builtins, importlib, pkgutil, enose
POSIX_ONLY = ("fcntl", "termios", "tty", "pty", "resource", "pwd", "grp")
usual = builtins.__import__
def watched(name, scope=None, *arguments, **options):
    ours = (scope or {}).get("__name__", "").startswith("enose")
    assert not (ours and name in POSIX_ONLY), scope["__name__"]
    return usual(name, scope, *arguments, **options)
builtins.__import__ = watched
for module in pkgutil.walk_packages(enose.__path__, "enose."):
    importlib.import_module(module.name)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
