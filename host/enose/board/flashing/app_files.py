"""The user's app as a board gets it: the module, and those beside it that it imports."""

import ast
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path

from enose.errors import EnoseError
from enose_device.app import MODULE
from enose_device.firmware import APP_FOLDER

HOOKS = ("on_start", "on_verdict", "on_state", "on_fault", "on_tick")
MAX_APP_BYTES = 200_000  # a Pico has no memory to compile more

_HINT = "`enose example` writes one to start from."


def app_files(app: Path) -> dict[str, bytes]:
    """The sources, by their paths in a slot. They are not stripped, so line numbers hold."""
    if not app.is_file():
        raise EnoseError(f"{app} is not a file. Give `app` a MicroPython module: {_HINT}")
    sources: dict[Path, bytes] = {}
    waiting = [app]
    while waiting:
        path = waiting.pop()
        if path in sources:
            continue
        if path.stat().st_size + sum(map(len, sources.values())) > MAX_APP_BYTES:
            raise EnoseError(f"With {path}, the app is over the limit of {MAX_APP_BYTES:,} bytes.")
        sources[path], tree = _parsed(path)
        for name in _imports(tree):
            waiting += [*app.parent.glob(f"{name}.py"), *app.parent.glob(f"{name}/**/*.py")]
    if not any(hook.encode() in sources[app] for hook in HOOKS):
        raise EnoseError(f"{app} has none of the functions {', '.join(HOOKS)}. {_HINT}")
    files = {f"{MODULE}.py": sources.pop(app)}
    files |= {path.relative_to(app.parent).as_posix(): text for path, text in sources.items()}
    return {f"{APP_FOLDER}/{name}": text for name, text in files.items()}


def _parsed(path: Path) -> tuple[bytes, ast.Module]:
    """The text as MicroPython reads it, in UTF-8 with no byte order mark, and its tree."""
    try:
        text = decode_source(path.read_bytes())
        return text.encode(), ast.parse(text)
    except (SyntaxError, ValueError) as error:
        if line := getattr(error, "lineno", None):  # which is not quoted: it may hold a password
            raise EnoseError(f"{path}, line {line}: {error.args[0]}.") from None
        raise EnoseError(f"{path} is not Python source in UTF-8. Save it as that.") from None


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
