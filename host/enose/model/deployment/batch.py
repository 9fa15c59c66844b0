"""Batch loops that run the board's embedding and heads over many rows, under numba."""

from collections import namedtuple
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from enose.features.compiled import STEP_OPTIONS, batch_loop, on_all_cores, share
from enose_shared import embedding, portable
from enose_shared.heads import Verdict, confidence, election, knn, novelty
from enose_shared.model import Model

share(election)

_ROWS_PER_JOB = 2048
# Wide and signed, as the board's arithmetic is: numba would let unsigned gaps wrap.
_ARRAY_TYPES = {"Float": np.float64, "Int": np.int64, "Short": np.int32}
_NUMBER_TYPES = {"bool": bool, "float": float}
_VERDICT_FIELDS = Verdict.__annotations__
_NO_VERDICT = np.array(
    tuple(getattr(Verdict, name) for name in _VERDICT_FIELDS),
    np.dtype(list(_VERDICT_FIELDS.items()), align=True),
)


@intrinsic
def _pointer(typing_context: Any, numbers: Any) -> Any:
    """An array as viper has it. Indexing it skips the test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(numbers)(context, builder, arguments[0]).data

    return types.CPointer(numbers.dtype)(numbers), generate


@overload(portable.ptr32, jit_options=STEP_OPTIONS, strict=False)
def _cast_to_pointer(numbers: Any) -> Any:
    return lambda numbers: _pointer(numbers)  # type: ignore[call-arg]


def judge_rows(model: Model, rows: NDArray[np.float32]) -> np.ndarray:
    """A structured array with the fields of `Verdict`, an entry for each row."""
    verdicts = np.full(len(rows), _NO_VERDICT)
    stages = [model.embedding, *(head for _, head in model.heads)]

    def judge(start: int) -> None:
        job = slice(start, start + _ROWS_PER_JOB)
        arrays = _work_space(rows[job], model.embedding.dimensions)
        for stage in stages:
            _loop(stage.__module__)(_as_tuple(stage), *arrays, verdicts[job])

    on_all_cores(judge, range(0, len(rows), _ROWS_PER_JOB))
    return verdicts


def compile_usual_loops() -> None:
    """Fill numba's disk cache for the default model, last stage first, ahead of another process."""
    arrays = _work_space(np.empty((0, 0), np.float32), 0)
    for blank in confidence.Head(), novelty.Head(), knn.Head(), embedding.Embedding():
        loop = _loop(blank.__module__)
        if not any(Path(loop.stats.cache_path or "").glob(f"*{loop.__qualname__}*.nbc")):
            loop(_as_tuple(blank), *arrays, np.full(0, _NO_VERDICT))


def _work_space(rows: NDArray[np.float32], dimensions: int) -> tuple[np.ndarray, ...]:
    """The rows' bits, and room for their scaled features and their points."""
    bits = rows.view(np.int32).astype(np.int64)
    return bits, np.empty_like(bits), np.empty((len(bits), dimensions), np.int32)


@cache
def _loop(module_name: str) -> Any:
    """Each stage is compiled apart, so a model pays only for those that it has."""
    module = import_module(module_name)
    share(module)
    run = module.embed if hasattr(module, "embed") else module.judge

    def embed_rows(stage: Any, bits: Any, scaled: Any, points: Any, verdicts: Any) -> None:
        for row in range(len(verdicts)):
            if run(stage, bits[row], scaled[row], points[row]):
                verdicts[row].nearest = 0
                verdicts[row].unknown = False

    def judge_rows(stage: Any, bits: Any, scaled: Any, points: Any, verdicts: Any) -> None:
        for row in range(len(verdicts)):
            if verdicts[row].nearest >= 0:
                run(stage, scaled[row], portable.ptr16(points[row]), verdicts[row])

    loop = embed_rows if hasattr(module, "embed") else judge_rows
    loop.__qualname__ = f"{module_name}_loop"
    return batch_loop(loop)


def _as_tuple(record: Any) -> tuple:
    """A record as numba takes it, with work space of its own. A field that is unset is blank."""
    fields: list[Any] = []
    for name, hint in record.__annotations__.items():
        kind = getattr(hint, "__name__", hint)
        if dtype := _ARRAY_TYPES.get(kind.removesuffix("Table").removesuffix("s")):
            fields.append(np.array(getattr(record, name, ()), dtype))
        else:
            fields.append(_NUMBER_TYPES.get(kind, int)(getattr(record, name, 0)))
    return _tuple_type(record.__class__)(*fields)


@cache
def _tuple_type(record_type: type) -> Any:
    name = record_type.__module__.replace(".", "_")
    # numba's disk cache finds the type again by its name in this module.
    return globals().setdefault(name, namedtuple(name, record_type.__annotations__))
