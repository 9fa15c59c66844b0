"""Every selector's name, kind and parameters, without its code: the command line starts quickly."""

from typing import Any

from enose.selection.searches import SEARCH_NAMES

# The rows of the ARGWO paper's Table 6, in its order.
ARGWO_PAPER = ("mrmr", "svm-rfe", "ga", "bpso", "bgwo", "argwo1", "argwo2", "all")
# These default to that paper's settings: an SVM under ten folds, 30 agents and 100 iterations.
MKMDIGWO_PAPER: dict[str, tuple[str, dict[str, Any]]] = {
    "mkmdigwo": ("mkmdigwo", {}),
    "mrmr-pso": ("mrmr-swarm", {"search": "bpso"}),
    **{f"mrmr-{name}": ("mrmr-swarm", {"search": name}) for name in ("ga", "bat", "cuckoo")},
}
FILTERS = ("mrmr", "mkmd", "svm-rfe", "svm-rfe-linear", "svm-rfe-gaussian")

SELECTORS: dict[str, tuple[str, dict[str, Any]]] = {
    "argwo1": ("argwo", {"polish": False, "transform_approach": 1}),
    "argwo2": ("argwo", {"polish": False}),
    "gwo1": ("argwo", {"polish": False, "restart": False, "transform_approach": 1}),
    "gwo2": ("argwo", {"polish": False, "restart": False}),
    "bgwo2": ("swarm", {"search": "bgwo"}),
    **{name: ("swarm", {"search": name}) for name in SEARCH_NAMES},
    **{name: ("filter", {"method": name}) for name in FILTERS},
    **MKMDIGWO_PAPER,
    "forward": ("forward", {}),
    "all": ("all", {}),
}
SELECTOR_NAMES = tuple(SELECTORS)
