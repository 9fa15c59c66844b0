"""Importing the modules that have machine code, which some builds of MicroPython cannot make."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def import_shared(name: str) -> "Any":
    """A module of enose_shared, as bytecode if need be. Any such that it imports must come first.

    Nothing outside the package can be named, so a model file runs no code.
    """
    dotted = "enose_shared." + name
    try:
        if dotted not in sys.modules:
            __import__(dotted)
    except ImportError:
        raise ValueError(f"the model needs {name}: upgrade enose, or give its feature file")
    except SyntaxError:  # such a build does not know the decorators
        with open(__file__[: -len("importing.py")] + name.replace(".", "/") + ".py") as file:
            source = file.read().replace("@micropython.", "#")
        names: "dict[str, Any]" = {}
        exec(source, names)
        sys.modules[dotted] = type(name, (), names)  # type: ignore[assignment]
    return sys.modules[dotted]
