"""A yardstick: random masks, as many as a pack of wolves would try."""

from enose.selection.search import Run


def random_search(run: Run, n_wolves: int = 40, n_iterations: int = 30) -> None:
    run.score(run.random_masks(n_wolves), best=1)
    for _ in run.iterations(n_iterations):
        run.score(run.random_masks(n_wolves), run.best_score, best=1)
