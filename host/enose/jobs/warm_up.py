"""The start of a command that writes a model, in its own process and in the side process."""

import sys
from importlib import import_module

_NEEDED_BESIDE = ("enose.jobs.training", "enose.report.model_figures", "sklearn.ensemble")


def import_sklearn_alone() -> None:
    """It imports pandas if it finds it, which takes 0.2 s, and a command has no DataFrame."""
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        try:
            import_module("sklearn.base")
        finally:
            del sys.modules["pandas"]


def warm_up() -> None:
    """Get ready for the jobs of the side process."""
    from threadpoolctl import threadpool_limits

    from enose.model.deployment.batch import compile_usual_loops

    compile_usual_loops()
    import_sklearn_alone()
    for name in _NEEDED_BESIDE:
        import_module(name)
    threadpool_limits(1, "blas")  # as in the command, or sums could be rounded otherwise
