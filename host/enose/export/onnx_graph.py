"""The device file as an ONNX graph of standard operators, by a converter for skl2onnx.

It follows enose_shared/classifier.py step for step. Integers are held in doubles where they are
small enough to be exact there, because onnxruntime is faster and more complete on those.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import convert_sklearn, update_registered_converter
from skl2onnx.common.data_types import FloatTensorType, StringTensorType

from enose.export.quantise import BIAS, KERNEL_ONE
from enose.model.deployed import DeployedModel
from enose_shared import classifier as grid
from enose_shared.model import Model

OPSET = 17
INPUT = "features"
OUTPUTS = {
    "label": StringTensorType,
    "nearest": StringTensorType,
    "confidence": FloatTensorType,
    "nearest_confidence": FloatTensorType,
}
DOUBLE, INT64 = TensorProto.DOUBLE, TensorProto.INT64


def build_onnx(deployed: DeployedModel) -> bytes:
    update_registered_converter(
        DeployedModel, "EnoseModel", lambda operator: None, _convert, parser=_declare_outputs
    )
    inputs = [(INPUT, FloatTensorType([None, len(deployed.features)]))]
    model = convert_sklearn(deployed, "enose", inputs, target_opset={"": OPSET})
    facts = {"model_id": deployed.model_id, "features": json.dumps(deployed.features)}
    helper.set_model_props(model, facts)
    return model.SerializeToString()


def _declare_outputs(scope: Any, model: DeployedModel, inputs: Any, **_: Any) -> Any:
    operator = scope.declare_local_operator("EnoseModel", model)
    operator.inputs = inputs
    for name, tensor_type in OUTPUTS.items():
        operator.outputs.append(scope.declare_local_variable(name, tensor_type([None])))
    return operator.outputs


class _Graph:
    """`graph.Add(x, 1.0)` adds a node and gives its output's name. Numbers become constants."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def __getattr__(self, op_type: str) -> Callable[..., str]:
        return lambda *inputs, **attributes: self.node(op_type, inputs, 1, **attributes)[0]

    def node(self, op_type: str, inputs: Any, outputs: int | list[str], **attributes: Any) -> Any:
        if isinstance(outputs, int):
            outputs = [self._scope.get_unique_variable_name(op_type) for _ in range(outputs)]
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = self._scope.get_unique_operator_name(op_type)
        self._container.add_node(op_type, names, outputs, name=name, op_version=OPSET, **attributes)
        return outputs

    def whole_part(self, numerator: Any, denominator: Any) -> str:
        return self.Cast(self.Cast(self.Div(numerator, denominator), to=INT64), to=DOUBLE)

    def square_distances(self, points: str, vectors: np.ndarray, squares: np.ndarray) -> str:
        """From each point to each vector, given the vectors' squared lengths."""
        products = self.Gemm(points, -2 * vectors.T, squares)
        return self.Add(products, self.ReduceSumSquare(points, axes=[1]))

    def by_class(self, reduce: Callable[[str], str], tensor: str, sizes: np.ndarray) -> str:
        """Reduce each class's run of vectors along axis 1."""
        runs = self.node("Split", (tensor, sizes), len(sizes), axis=1)
        return self.Concat(*map(reduce, runs), axis=1)

    def _constant(self, numbers: Any) -> str:
        array = np.asarray(numbers)
        name = self._scope.get_unique_variable_name("constant")
        if array.dtype.kind == "U":
            texts = [text.encode() for text in numbers]
            self._container.add_initializer(name, TensorProto.STRING, array.shape, texts)
        else:
            tensor = numpy_helper.from_array(array, name)
            self._container.add_initializer(name, tensor.data_type, array.shape, tensor)
        return name


def _convert(scope: Any, operator: Any, container: Any) -> None:
    graph, model = _Graph(scope, container), operator.raw_operator.device
    classes = len(model.labels)
    point, valid = _embed(graph, model, operator.inputs[0].full_name)

    # Vectors in order of class. A dummy too far to count ends each run, so that none is empty.
    rows = np.array(model.vectors, np.int64).reshape(model.shape[grid.VECTORS], -1)
    dimensions = model.shape[grid.DIMENSIONS]
    class_of = np.r_[rows[:, dimensions], np.arange(classes)]
    order, sizes = np.argsort(class_of, kind="stable"), np.bincount(class_of).astype(np.int64)
    vectors = np.pad(rows[:, :dimensions] - float(grid.MIDDLE), ((0, classes), (0, 0)))
    squares = (vectors**2).sum(axis=1)
    squares[-classes:] = grid.FAR + 1
    distances = graph.square_distances(point, vectors[order], squares[order])
    closest = graph.by_class(lambda run: graph.ReduceMin(run, axes=[1]), distances, sizes)

    def elect(votes: str) -> str:
        return graph.ArgMax(graph.Sub(graph.Mul(votes, 2.0**32), closest), axis=1)

    if model.shape[grid.K]:
        winner, margin = _knn(graph, model, distances, sizes, elect)
    else:
        winner, margin = _svm(graph, model, distances, order, sizes, elect)
    square_distance = graph.ReduceMin(closest, axes=[1])
    if len(model.centres):
        square_distance = _stretched(graph, model, square_distance, winner, point)
    results = _verdict(graph, model, valid, winner, margin, square_distance)
    for result, output in zip(results, operator.outputs, strict=True):
        graph.node("Squeeze", (result, [1]), [output.full_name])


def _embed(graph: _Graph, model: Model, features: str) -> tuple[str, str]:
    """Each row's point, measured from the grid's middle, and whether the row is finite."""
    knee, centre, gain = np.array(model.scaling, np.float64).reshape(-1, 3).T
    values = graph.Cast(features, to=DOUBLE)
    finite = graph.Less(graph.Abs(values), 1e39)  # false for NaN too
    valid = graph.Greater(graph.ReduceMin(graph.Cast(finite, to=DOUBLE), axes=[1]), 0.0)
    values = graph.Where(finite, values, 0.0)
    if knee.any():
        logs = graph.Log(graph.Add(graph.Div(graph.Abs(values), np.where(knee, knee, 1.0)), 1.0))
        values = graph.Where(knee > 0, graph.Mul(graph.Sign(values), logs), values)
    offsets = graph.Mul(graph.Sub(values, centre), gain)
    offsets = graph.Clip(offsets, -grid.LARGEST_OFFSET, grid.LARGEST_OFFSET)
    if len(model.projection):
        offsets = graph.MatMul(offsets, np.array(model.projection, float).reshape(len(knee), -1))
    radius = float(grid.POINT_RADIUS)
    length = graph.Sqrt(graph.ReduceSumSquare(offsets, axes=[1]))
    offsets = graph.Mul(offsets, graph.Div(radius, graph.Max(length, radius)))
    point = graph.Cast(graph.Cast(graph.Add(offsets, grid.MIDDLE + 0.5), to=INT64), to=DOUBLE)
    return graph.Sub(point, float(grid.MIDDLE)), valid


def _knn(
    graph: _Graph, model: Model, distances: str, sizes: np.ndarray, elect: Callable[[str], str]
) -> tuple[str, str]:
    k, neighbours = model.shape[grid.K], model.shape[grid.NEIGHBOURS]
    smallest, _ = graph.node("TopK", (distances, [neighbours]), 2, axis=1, largest=0)

    def votes_within(rank: int) -> str:
        near = graph.LessOrEqual(distances, graph.Gather(smallest, [rank - 1], axis=1))
        voters = graph.Cast(near, to=DOUBLE)
        return graph.by_class(lambda run: graph.ReduceSum(run, [1]), voters, sizes)

    votes = votes_within(k)
    winner = elect(votes)
    if k < neighbours:
        votes = votes_within(neighbours)
    support = graph.Mul(graph.GatherElements(votes, winner, axis=1), 1000.0)
    return winner, graph.whole_part(support, graph.ReduceSum(votes, [1]))


def _svm(
    graph: _Graph,
    model: Model,
    distances: str,
    order: np.ndarray,
    sizes: np.ndarray,
    elect: Callable[[str], str],
) -> tuple[str, str]:
    classes = len(model.labels)
    first, second = np.triu_indices(classes, 1)
    ends = np.cumsum([grid.DIGITS * grid.BASE, len(first)])
    factors, intercepts, coefficients = np.split(np.array(model.tables, np.int64), ends)
    whole = graph.Cast(distances, to=INT64)
    kernel: Any = KERNEL_ONE
    for digit, its_factors in enumerate(factors.reshape(grid.DIGITS, -1)):
        value = graph.Mod(graph.Div(whole, grid.BASE**digit), grid.BASE)
        kernel = graph.Div(graph.Mul(kernel, graph.Gather(its_factors, value)), KERNEL_ONE)

    # Div rounds toward 0 where the board rounds down, so each term is lifted by BIAS first.
    weights = np.pad(coefficients.reshape(-1, classes - 1) - BIAS, ((0, classes), (0, 0)))[order]
    products = graph.Mul(graph.Unsqueeze(kernel, [2]), weights)
    terms = graph.Div(graph.Add(products, KERNEL_ONE * BIAS + KERNEL_ONE // 2), KERNEL_ONE)
    terms = graph.Sub(graph.Cast(terms, to=DOUBLE), float(BIAS))
    sums = graph.Flatten(graph.by_class(lambda run: graph.ReduceSum(run, [1]), terms, sizes))

    # leads[i, j] is class i's decision value against j. Against itself it is too large to matter.
    slots = np.zeros((classes, classes), np.int64)
    slots[first, second] = first * (classes - 1) + second - 1
    slots[second, first] = second * (classes - 1) + first
    signs, offsets = np.zeros((classes, classes)), np.eye(classes) * grid.FAR
    signs[first, second], signs[second, first] = 1, -1
    offsets[first, second], offsets[second, first] = intercepts - BIAS, BIAS - intercepts
    both = graph.Add(graph.Gather(sums, slots, axis=1), graph.Gather(sums, slots.T, axis=1))
    leads = graph.Add(graph.Mul(both, signs), offsets)
    winner = elect(
        graph.ReduceSum(graph.Cast(graph.Greater(leads, 0.0), to=DOUBLE), [2], keepdims=0)
    )
    narrowest = graph.GatherElements(graph.ReduceMin(leads, axes=[2], keepdims=0), winner, axis=1)
    unit = float(model.shape[grid.DECISION_UNIT])
    return winner, graph.whole_part(graph.Mul(graph.Clip(narrowest, 0.0, unit), 1000.0), unit)


def _stretched(graph: _Graph, model: Model, square_distance: str, winner: str, point: str) -> str:
    classes = len(model.labels)
    centres = np.array(model.centres, float).reshape(classes, -1) - grid.MIDDLE
    squares = graph.square_distances(point, centres, (centres**2).sum(axis=1))
    shares = graph.whole_part(squares, classes - 1.0)
    others = graph.Sub(graph.ReduceSum(shares, [1]), graph.GatherElements(shares, winner, axis=1))
    spread = float(model.stretch[grid.SPREAD])

    def scaled(number: str, numerator: int | str, denominator: int | str) -> str:
        """In integers, since the product is too large for a double."""
        product = graph.Mul(graph.Cast(number, to=INT64), numerator)
        return graph.Min(graph.Cast(graph.Div(product, denominator), to=DOUBLE), float(grid.FAR))

    permille = scaled(
        graph.Add(graph.GatherElements(squares, winner, axis=1), spread),
        model.stretch[grid.CLARITY],
        graph.Cast(graph.Add(others, spread), to=INT64),
    )
    permille = graph.Cast(permille, to=INT64)
    return scaled(scaled(square_distance, permille, 1000), permille, 1000)


def _verdict(
    graph: _Graph, model: Model, valid: str, winner: str, margin: str, square_distance: str
) -> tuple[str, ...]:
    """The outputs, in order, each as a column."""
    beyond = float(model.shape[grid.UNKNOWN_BEYOND])
    far = graph.Greater(square_distance, beyond)
    no_class = len(model.labels)
    nearest = graph.Where(valid, winner, no_class)
    curve = np.array([grid.class_confidence(model.curve, step) for step in range(1001)], float)
    of_class = graph.Gather(curve, graph.Cast(margin, to=INT64))
    doubt = graph.whole_part(500 * beyond, graph.Max(square_distance, 1.0))
    of_label = graph.Where(far, graph.Sub(1000.0, doubt), of_class)
    return (
        graph.Gather([*model.labels, model.unknown_label], graph.Where(far, no_class, nearest)),
        graph.Gather([*model.labels, ""], nearest),
        *(
            graph.Cast(graph.Div(graph.Where(valid, permille, 0.0), 1000.0), to=TensorProto.FLOAT)
            for permille in (of_label, of_class)
        ),
    )
