"""The embedding in a board's integers: its section of the file, and its piece of the graph."""

from math import ceil, log, log2

import numpy as np
from numpy.typing import NDArray

from enose.model.deployment.grid import Grid, Section, ints, shorts
from enose.model.onnx.graph import DOUBLE, Graph, Tensors
from enose.model.training_set import Values
from enose_shared import embedding as shared
from enose_shared.embedding import BIAS, LARGEST_SCALED, LOG_BITS, LOG_KNOTS, MIDDLE, WEIGHT_BITS

LARGEST_WEIGHT = (MIDDLE - 1) / 2**WEIGHT_BITS  # in grid steps

_LOGS = ints(np.log2(np.linspace(1, 2, LOG_KNOTS)) * 2**LOG_BITS)
_LEAST_LOG_SD = 0.002  # below this, the log's tangent is closer to it than the table is
_WHOLE_EXPONENT = 150  # a single float with this exponent equals its mantissa
_MANTISSA_ONE = 1 << 23


def scaling_table(
    knee: Values, centre: Values, sd: Values, least_per_sd: Values
) -> tuple[NDArray[np.int32], Values]:
    """The table that `enose_shared.embedding.scale` reads, and what it makes of one `sd`."""
    logged = (knee > 0) & (sd >= _LEAST_LOG_SD)
    tangent = (knee > 0) & ~logged
    size = knee * np.expm1(np.abs(np.where(tangent, centre, 0)))
    centre = np.where(tangent, np.sign(centre) * size, centre)
    sd = np.where(tangent, sd * (knee + size), sd)

    # A plain feature is read in steps that leave room for its centre, and far beyond that.
    step = np.maximum(np.abs(centre) / LARGEST_SCALED, sd / least_per_sd / 2)
    powers = np.frexp(np.where(logged, knee / 2**24, step))[1]
    exponent = np.clip(_WHOLE_EXPONENT + powers, 1, 254)
    step = np.ldexp(1.0, exponent - _WHOLE_EXPONENT)
    mantissa = np.where(logged, (knee / step).clip(_MANTISSA_ONE, 2 * _MANTISSA_ONE - 1), 0)
    mantissa = np.floor(mantissa)
    zero = np.floor(np.interp(mantissa / _MANTISSA_ONE, np.linspace(1, 2, LOG_KNOTS), _LOGS))
    step = np.where(logged, log(2) / 2**LOG_BITS, step)
    shift = np.ceil(np.log2(least_per_sd * step / sd)).clip(-28, 28)
    whole_centre = (centre / step).clip(-LARGEST_SCALED, LARGEST_SCALED)
    table = ints(np.column_stack([exponent, mantissa, zero, whole_centre + BIAS, shift + 32]))
    return table, sd / step * 2**shift


def embedding_section(grid: Grid, weights: Values, projected: bool) -> Section:
    """`weights` are the grid steps that each scaled feature moves the point by."""
    features, dimensions = len(weights), weights.shape[1] if projected else len(weights)
    return {
        "stage": "embedding",
        "features": features,
        "dimensions": dimensions,
        "projected": projected,
        "sum_shift": 1 + ceil(log2(features if projected else 1)),
        "length_bits": (29 - ceil(log2(dimensions))) // 2,
        "scaling": grid.scaling,
        "logs": _LOGS if grid.scaling[:, 1].any() else _LOGS[:0],
        "weights": shorts(weights.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT) * 2**WEIGHT_BITS + MIDDLE),
    }


def add_to_graph(graph: Graph, embedding: shared.Embedding, features: str) -> Tensors:
    values = graph.Cast(features, to=DOUBLE)
    finite = graph.Less(graph.Abs(values), 1e39)  # false for NaN too
    valid = graph.Greater(graph.ReduceMin(graph.Cast(finite, to=DOUBLE), axes=[1]), 0.0)
    scaled = _scale(graph, embedding, graph.Where(finite, values, 0.0))
    return Tensors(valid, scaled, _place(graph, embedding, *_project(graph, embedding, scaled)))


def _scale(graph: Graph, embedding: shared.Embedding, values: str) -> str:
    table = np.array(embedding.scaling, float).reshape(-1, shared.SCALING_SIZE)
    exponent, knee, zero, centre, shift = table.T
    size = graph.Abs(values)
    size = graph.Where(graph.Less(size, float(np.finfo("f").tiny)), 0.0, size)
    whole = graph.Floor(graph.Mul(size, 2 ** (_WHOLE_EXPONENT - exponent)))
    size = graph.Min(whole, float(BIAS))
    if knee.any():
        over = graph.Max(graph.Sub(graph.bit_length(whole), 24.0), 0.0)
        mantissa = graph.Add(graph.shifted_right(whole, over), graph.shifted_right(knee, over))
        carry = graph.Floor(graph.Div(mantissa, 2.0**24))
        along = graph.Div(graph.Max(graph.shifted_right(mantissa, carry), 2.0**23), 2.0**16)
        knot = graph.Sub(graph.Floor(along), LOG_KNOTS - 1.0)
        logs = np.array(embedding.logs, float)
        rise = graph.Mul(graph.looked_up(np.diff(logs), knot), graph.Sub(along, graph.Floor(along)))
        fraction = graph.Add(graph.looked_up(logs, knot), graph.Floor(rise))
        octaves = graph.Mul(graph.Add(over, carry), 2.0**LOG_BITS)
        size = graph.Where(knee > 0, graph.Sub(graph.Add(octaves, fraction), zero), size)
    offset = graph.Sub(graph.Mul(graph.Sign(values), size), centre - BIAS)
    size = graph.Floor(graph.Mul(graph.Abs(offset), 2 ** (shift - 32)))
    return graph.Mul(graph.Sign(offset), graph.Min(size, float(LARGEST_SCALED)))


def _project(graph: Graph, embedding: shared.Embedding, scaled: str) -> tuple[str, str]:
    """The sums, and the shift to the left that makes them grid steps."""
    shift = graph.Max(graph.Sub(_largest_bit_length(graph, scaled), 15.0), 0.0)
    narrow = graph.Floor(graph.Add(graph.Div(scaled, graph.power_of_two(shift)), 0.5))
    weights = np.array(embedding.weights, float).reshape(embedding.features, -1) - MIDDLE
    products = graph.Floor(
        graph.Mul(graph.Unsqueeze(narrow, [2]), weights / 2**embedding.sum_shift)
    )
    sums = graph.ReduceSum(products, [1 if embedding.projected else 2], keepdims=0)
    return sums, graph.Add(shift, float(embedding.sum_shift - WEIGHT_BITS))


def _place(graph: Graph, embedding: shared.Embedding, sums: str, shift: str) -> str:
    too_long = graph.Sub(_largest_bit_length(graph, sums), float(embedding.length_bits))
    coarse = graph.Max(too_long, graph.Neg(shift), 0.0)
    sizes = graph.Add(graph.shifted_right(graph.Abs(sums), coarse), 1.0)
    square = graph.ReduceSumSquare(sizes, axes=[1])
    limit = float(shared.POINT_RADIUS)
    radius = graph.shifted_right(limit, graph.Add(coarse, shift))
    near = graph.Floor(graph.Add(graph.Mul(sums, graph.power_of_two(shift)), 0.5))
    length = graph.Add(graph.Floor(graph.Sqrt(square)), 1.0)
    drawn_in = graph.Floor(graph.Div(graph.Mul(graph.shifted_right(sums, coarse), limit), length))
    return graph.Where(graph.LessOrEqual(square, graph.Mul(radius, radius)), near, drawn_in)


def _largest_bit_length(graph: Graph, numbers: str) -> str:
    return graph.bit_length(graph.ReduceMax(graph.Abs(numbers), axes=[1]))
