"""Making a selector from the name that `train` and `compare` know it by."""

from typing import Any

from enose.errors import EnoseError
from enose.selection.base import FitnessSelector, SearchSelector
from enose.selection.filter_selectors import AllSelector, FilterSelector
from enose.selection.hybrid_selectors import MKMDIGWOSelector, MRMRSwarmSelector
from enose.selection.names import SELECTORS
from enose.selection.selectors import ARGWOSelector, ForwardSelector, SwarmSelector

_KINDS: dict[str, type[FitnessSelector]] = {
    "argwo": ARGWOSelector,
    "swarm": SwarmSelector,
    "filter": FilterSelector,
    "mkmdigwo": MKMDIGWOSelector,
    "mrmr-swarm": MRMRSwarmSelector,
    "forward": ForwardSelector,
    "all": AllSelector,
}


def make_selector(name: str, **options: Any) -> FitnessSelector:
    """Make a scikit-learn selector, set up as in its paper.

    Parameters
    ----------
    name : such as "argwo2", "ga" or "mrmr". `enose compare --help` lists them all.
    options : parameters of `ARGWOSelector`, or the selector's own. None keeps the paper's value.
        One set serves every name: a selector with no population ignores `n_wolves` and
        `n_iterations`, and one with no search ignores `polish` too.

    Returns
    -------
    The selector, not yet fitted.
    """
    if name not in SELECTORS:
        raise EnoseError(f"No selector is called {name!r}. Choose from {', '.join(SELECTORS)}.")
    kind, published = SELECTORS[name]
    selector = _KINDS[kind](**published)
    ignored = [] if isinstance(selector, SearchSelector) else ["n_wolves", "n_iterations"]
    if isinstance(selector, FilterSelector | AllSelector):
        ignored.append("polish")
    return selector.set_params(
        **{key: value for key, value in options.items() if value is not None and key not in ignored}
    )
