"""The population searches, one a file. A file's name, with - for _, is its selector's name.

Each file defines `search(run, n_agents, n_iterations)`, which scores masks through the `Run`.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module

from enose.checks import check_choice

# Listed, not imported, so that the command line starts quickly.
SEARCH_NAMES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def find_search(name: str) -> Callable[..., None]:
    check_choice("search", name, SEARCH_NAMES)
    return import_module(f"{__name__}.{name.replace('-', '_')}").search
