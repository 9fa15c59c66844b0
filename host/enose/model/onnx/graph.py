"""What the stages build their pieces of an ONNX graph with.

Integers are held in doubles where they are exact there, because onnxruntime is faster and more
complete on those. Every tensor has a row for each input row, and at least two axes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

OPSET = 17
FLOAT, INT64, STRING, DOUBLE = 1, 7, 8, 11  # ONNX's numbers for these types


@dataclass
class Tensors:
    """What each stage hands on: the row, and the fields of `enose_shared.heads.Verdict`."""

    valid: str  # whether every feature is finite
    scaled: str
    point: str  # from the grid's middle
    nearest: str = ""
    margin_permille: str = ""
    square_distance: str = ""
    unknown: Any = False
    confidence_permille: Any = 0.0
    nearest_confidence_permille: Any = 0.0
    outputs: dict[str, str] = field(default_factory=dict)  # a head's own, each a column of floats


class Graph:
    """`graph.Add(x, 1.0)` adds a node and gives its output's name. Numbers become constants."""

    def __init__(self, prefix: str = "") -> None:
        self.nodes: list[tuple[str, list[str], list[str], dict[str, Any]]] = []
        self.constants: dict[str, np.ndarray] = {}
        self._prefix = prefix

    def __getattr__(self, op_type: str) -> Callable[..., str]:
        return lambda *inputs, **attributes: self.node(op_type, inputs, 1, **attributes)[0]

    def node(self, op_type: str, inputs: Any, outputs: int | list[str], **attributes: Any) -> Any:
        if isinstance(outputs, int):
            outputs = [f"{self._prefix}{op_type}_{len(self.nodes)}_{n}" for n in range(outputs)]
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append((op_type, names, outputs, attributes))
        return outputs

    def output(self, name: str, column: str) -> None:
        self.node("Squeeze", (column, [1]), [name])

    def whole_part(self, numerator: Any, denominator: Any) -> str:
        return self.Cast(self.Cast(self.Div(numerator, denominator), to=INT64), to=DOUBLE)

    def looked_up(self, table: np.ndarray, index: str) -> str:
        return self.Gather(table, self.Cast(index, to=INT64))

    def power_of_two(self, exponent: str) -> str:
        return self.Pow(2.0, exponent)

    def shifted_right(self, number: Any, bits: str) -> str:
        return self.Floor(self.Div(number, self.power_of_two(bits)))

    def bit_length(self, number: str) -> str:
        """Of a whole number with 30 significant bits at most."""
        return self.Floor(self.Add(self.Div(self.Log(self.Max(number, 0.5)), np.log(2)), 1 + 1e-11))

    def square_distances(self, points: str, vectors: np.ndarray, squares: np.ndarray) -> str:
        """From each point to each vector, on the vectors' axes, given their squared lengths."""
        points = self.Slice(points, [0], [vectors.shape[1]], [1])
        products = self.Gemm(points, -2 * vectors.T, squares)
        return self.Add(products, self.ReduceSumSquare(points, axes=[1]))

    def _constant(self, numbers: Any) -> str:
        name = f"{self._prefix}constant_{len(self.constants)}"
        array = np.asarray(numbers)
        self.constants[name] = array.astype(object) if array.dtype.kind == "U" else array
        return name
