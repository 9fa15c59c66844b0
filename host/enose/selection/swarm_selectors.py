"""The population searches that the papers compare against, as a scikit-learn selector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from enose.checks import check_choice
from enose.selection.base import Problem, SearchSelector
from enose.selection.search import Run
from enose.selection.searches.bat import bat
from enose.selection.searches.bgwo import bgwo, move_by_crossover, move_by_sigmoid
from enose.selection.searches.bpso import bpso
from enose.selection.searches.cuckoo import cuckoo
from enose.selection.searches.genetic import genetic

# Each takes the run, the number of agents and the number of iterations.
SWARMS: dict[str, Callable[[Run, int, int], None]] = {
    "bgwo1": partial(bgwo, move=move_by_crossover),
    "bgwo2": partial(bgwo, move=move_by_sigmoid),
    "bpso": bpso,
    "ga": genetic,
    "bat": bat,
    "cuckoo": cuckoo,
}


@dataclass(kw_only=True, repr=False, eq=False)
class SwarmSelector(SearchSelector):
    """Selection by one of `SWARMS`, with `n_wolves` agents. Otherwise like `ARGWOSelector`."""

    swarm: str = "bpso"

    def _search(self, run: Run, problem: Problem) -> None:
        check_choice("swarm", self.swarm, tuple(SWARMS))
        SWARMS[self.swarm](run, self.n_wolves, self.n_iterations)
