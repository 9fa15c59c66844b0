"""Batch loops that run the board's embedding and heads over many rows, under numba."""

from array import array
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from enose.features.compiled import STEP_OPTIONS, batch_loop, on_all_cores, share
from enose_shared import portable
from enose_shared.heads import Verdict, election
from enose_shared.model import Model

share(election)

_ROWS_PER_JOB = 2048
# Wide and signed, as the board's arithmetic is: numba would let unsigned gaps wrap.
_ARRAY_TYPES = {"f": np.float64, "i": np.int64, "H": np.int32}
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
    embed_rows = _embedding_loop(model.embed.__module__)
    loops = [(_head_loop(name), head) for name, head in model.heads]

    def judge(job: slice) -> None:
        bits = rows[job].view(np.int32).astype(np.int64)
        scaled = np.empty_like(bits)
        points = np.empty((len(bits), model.embedding.dimensions), np.int32)
        embed_rows(_as_tuple(model.embedding), bits, scaled, points, verdicts[job])
        for loop, head in loops:
            loop(_as_tuple(head), scaled, points, verdicts[job])

    on_all_cores(
        judge, [slice(at, at + _ROWS_PER_JOB) for at in range(0, len(rows), _ROWS_PER_JOB)]
    )
    return verdicts


@cache
def _embedding_loop(module_name: str) -> Callable[..., None]:
    module = import_module(module_name)
    share(module)
    embed = module.embed

    def loop(embedding: Any, bits: Any, scaled: Any, points: Any, verdicts: Any) -> None:
        for row in range(len(verdicts)):
            if embed(embedding, bits[row], scaled[row], points[row]):
                verdicts[row].nearest = 0
                verdicts[row].unknown = False

    loop.__qualname__ = f"{module_name}_loop"
    return batch_loop(loop)


@cache
def _head_loop(name: str) -> Callable[..., None]:
    """Each head is compiled apart, so a model pays only for those that it has."""
    module = import_module(f"enose_shared.heads.{name}")
    share(module)
    judge = module.judge

    def loop(head: Any, scaled: Any, points: Any, verdicts: Any) -> None:
        for row in range(len(verdicts)):
            if verdicts[row].nearest >= 0:
                judge(head, scaled[row], portable.ptr16(points[row]), verdicts[row])

    loop.__qualname__ = f"{name}_loop"
    return batch_loop(loop)


def _as_tuple(record: Any) -> tuple:
    """A record as numba takes it, with work space of its own."""
    tuple_type = _tuple_type(record.__class__)
    return tuple_type(*(_widened(getattr(record, name)) for name in tuple_type._fields))


def _widened(value: Any) -> Any:
    if isinstance(value, array):
        return np.array(value, _ARRAY_TYPES[value.typecode])
    return np.array(value) if isinstance(value, list) else value


@cache
def _tuple_type(record_type: type) -> Any:
    name = record_type.__module__.replace(".", "_")
    # numba's disk cache finds the type again by its name in this module.
    return globals().setdefault(name, namedtuple(name, record_type.__annotations__))
