"""What the side process does while a command that writes a model is still starting."""

from importlib import import_module

_SLOW_TO_IMPORT = ("enose.model.onnx_graph", "enose.report.model_figures", "sklearn.ensemble")


def warm_up() -> None:
    from threadpoolctl import threadpool_limits

    from enose.model.batch import compile_usual_loops

    compile_usual_loops()
    for name in _SLOW_TO_IMPORT:
        import_module(name)
    threadpool_limits(1, "blas")  # as in the command, or sums could be rounded otherwise
