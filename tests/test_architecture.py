import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASICS = {"checks", "decoding", "errors", "paths", "terminal"}
PACKAGES = [
    *("hardware", "formats", "datasets", "features", "selection", "model"),
    *("backends", "evaluation", "board", "report", "jobs", "cli"),
]


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_of(folder):
    return [name for path in folder.rglob("*.py") for name in imports_in(path)]


def test_a_package_imports_only_earlier_packages():
    for folder in (ROOT / "host" / "enose").glob("*/__init__.py"):
        allowed = BASICS | set(PACKAGES[: PACKAGES.index(folder.parent.name) + 1])
        names = imports_of(folder.parent)
        assert {name.split(".")[1] for name in names if name.startswith("enose.")} <= allowed


def test_no_modules_import_each_other_in_a_circle():
    paths = {
        ".".join(path.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__"): path
        for top in ("host", "device", "shared")
        for path in (ROOT / top).rglob("*.py")
    }
    imported = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imports_in(path)}
        for module, path in paths.items()
    }
    assert len(list(TopologicalSorter(imported).static_order())) > len(paths) > 100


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
