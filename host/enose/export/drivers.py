"""The numba loop that runs the board's classifier over many rows."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from enose.features.compiled import driver, share
from enose_shared import classifier, kernels

share(kernels, classifier)


@intrinsic
def _pointer(typing_context: Any, array: Any) -> Any:
    """An array as viper has it. Indexing it skips the test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


pointer: Any = _pointer


@driver
def classify_rows(
    rows: NDArray[np.float64],
    sections: tuple[np.ndarray, ...],
    buffers: tuple[np.ndarray, ...],
    results: NDArray[np.int64],
) -> None:
    """Fill `results` with each row's class, margin, squared distance, and the confidence of its
    class and of the label shown. The result of a row that is not finite is left as it was.
    """
    shape, scaling, projection, vectors, tables, curve, centres, stretch = sections
    offsets, point, votes, closest, scratch = buffers
    beyond = shape[classifier.UNKNOWN_BEYOND]
    for row in range(len(rows)):
        if not classifier.embed(rows[row], scaling, projection, offsets, point):
            continue
        winner, margin, square_distance = classifier.vote(
            pointer(point),
            pointer(vectors),
            pointer(shape),
            pointer(tables),
            pointer(votes),
            pointer(closest),
            pointer(scratch),
        )
        if len(centres):
            square_distance = classifier.stretched(
                square_distance,
                winner,
                pointer(point),
                pointer(centres),
                pointer(shape),
                pointer(stretch),
                pointer(closest),
            )
        results[row, 0] = winner
        results[row, 1] = margin
        results[row, 2] = square_distance
        results[row, 3] = results[row, 4] = classifier.class_confidence(curve, margin)
        if square_distance > beyond:
            results[row, 4] = classifier.unknown_confidence(square_distance, beyond)
