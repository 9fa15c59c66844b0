"""The distances and the tie rule that the KNN's and the SVM's graphs share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from enose.model.onnx.graph import Graph, Tensors
from enose_shared.embedding import FAR, MIDDLE


class Election:
    """Vectors stand in order of class. A dummy too far to count ends each run, so none is empty."""

    def __init__(self, graph: Graph, head: Any, table: Any, tensors: Tensors) -> None:
        rows = np.array(table, np.int64).reshape(head.count, -1)
        class_of = np.r_[rows[:, head.dimensions], np.arange(head.classes)]
        vectors = np.pad(rows[:, : head.dimensions] - float(MIDDLE), ((0, head.classes), (0, 0)))
        squares = (vectors**2).sum(axis=1)
        squares[-head.classes :] = FAR + 1
        self._graph, self._sizes = graph, np.bincount(class_of).astype(np.int64)
        self.order = order = np.argsort(class_of, kind="stable")
        self.distances = graph.square_distances(tensors.point, vectors[order], squares[order])
        self._closest = self._by_class(lambda run: graph.ReduceMin(run, axes=[1]), self.distances)
        tensors.square_distance = graph.ReduceMin(self._closest, axes=[1])

    def sum_by_class(self, of_vectors: str) -> str:
        return self._by_class(lambda run: self._graph.ReduceSum(run, [1]), of_vectors)

    def winner(self, votes: str) -> str:
        graph = self._graph
        return graph.ArgMax(graph.Sub(graph.Mul(votes, 2.0**32), self._closest), axis=1)

    def _by_class(self, reduce: Callable[[str], str], of_vectors: str) -> str:
        runs = self._graph.node("Split", (of_vectors, self._sizes), len(self._sizes), axis=1)
        return self._graph.Concat(*map(reduce, runs), axis=1)
