"""A yardstick: random masks, as many as a pack of wolves would try."""

from enose.selection.search import Run


def search(run: Run, n_agents: int, n_iterations: int) -> None:
    run.score(run.random_masks(n_agents), best=1)
    for _ in run.iterations(n_iterations):
        run.score(run.random_masks(n_agents), run.best_score, best=1)
