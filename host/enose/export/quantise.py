"""From a fitted classifier in floating point to the integer arrays of the device file."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from enose.errors import EnoseError
from enose.export.fitted import Fitted, Knn, Svm
from enose_shared import classifier as grid

MARGIN_NEIGHBOURS = 5  # fewer votes than this say little about how clear a win was
MOST_CORRECTED = 400  # vectors of one pair of classes; the time grows with their cube
KERNEL_ONE = 1 << 28
DIRECTION_ONE = 1 << 14
BIAS = 1 << 29

Sections = dict[str, np.ndarray]


def quantise(fitted: Fitted) -> tuple[Sections, float]:
    """The classifier's sections, and how many steps of the grid make one embedded unit."""
    classifier, embedding = fitted.classifier, fitted.embedding
    vectors = classifier.prototypes if isinstance(classifier, Knn) else classifier.vectors
    projection = embedding.projection
    parts = [vectors, embedding.log_knee, embedding.centre, embedding.scale]
    parts += [] if projection is None else [projection]
    if not (vectors.size and all(np.isfinite(part).all() for part in parts)):
        raise EnoseError("The fitted model is empty or not finite. Check the data for wild values.")

    # The grid's middle is the vectors' mean, which is folded into the features' centres.
    shift = origin = vectors.mean(axis=0)
    if projection is not None:
        shift = np.linalg.lstsq(projection.T, origin, rcond=1e-6)[0]
        origin = shift @ projection
    vectors = vectors - origin
    centres = vectors[:0] if fitted.centres is None else fitted.centres - origin
    radius = float(np.sqrt((np.r_[vectors, centres] ** 2).sum(axis=1).max()))
    if np.isfinite(fitted.unknown_distance):
        # A point that is drawn in stays unknown: it lies 3.4 radii off, stretched by 0.39 or more.
        radius = max(radius, fitted.unknown_distance / 1.3)
    steps_per_unit = grid.VECTOR_RADIUS / (radius or 1.0)

    points = _on_grid(vectors, steps_per_unit)
    gain = steps_per_unit / embedding.scale
    sections: Sections = {}
    if projection is not None:
        largest = np.abs(projection).max() or 1.0
        sections["projection"] = projection / largest
        gain = gain * largest
    single = np.finfo(np.float32)
    knee = np.where(embedding.log_knee > 0, np.maximum(embedding.log_knee, single.tiny), 0.0)
    scaling = np.column_stack([knee, embedding.centre + shift * embedding.scale, gain])
    sections["scaling"] = scaling.clip(-single.max, single.max)

    shape = np.zeros(grid.SHAPE_SIZE, np.int64)
    shape[grid.VECTORS], shape[grid.DIMENSIONS] = points.shape
    shape[grid.CLASSES] = len(fitted.labels)
    shape[grid.UNKNOWN_BEYOND] = min((fitted.unknown_distance * steps_per_unit) ** 2, grid.FAR)
    if isinstance(classifier, Knn):
        shape[grid.K] = min(classifier.k, len(points))
        shape[grid.NEIGHBOURS] = min(max(classifier.k, MARGIN_NEIGHBOURS), len(points))
        direction = _widest_direction(points.astype(np.float64) - grid.MIDDLE)
        keys = (points - grid.MIDDLE) @ direction // DIRECTION_ONE + grid.MIDDLE
        rows = np.column_stack([points, classifier.classes, keys])
        sections["vectors"] = rows[np.argsort(keys, kind="stable")]
        sections["tables"] = direction + BIAS
    else:
        classes = np.repeat(np.arange(len(fitted.labels)), classifier.vectors_per_class)
        sections["vectors"] = np.column_stack([points, classes])
        moved = _move_vectors(classifier, classes, (points - grid.MIDDLE) / steps_per_unit + origin)
        sections["tables"], shape[grid.DECISION_UNIT] = _svm_tables(moved, steps_per_unit)
    sections["shape"] = shape
    if len(centres):
        sections["centres"] = _on_grid(centres, steps_per_unit)
        sections["stretch"] = _stretch(centres, steps_per_unit)
    curve = np.resize(fitted.confidence_curve, max(2, len(fitted.confidence_curve)))
    sections["curve"] = np.rint(1000 * curve.clip(0, 1))
    return sections, steps_per_unit


def _on_grid(points: NDArray[np.float64], steps_per_unit: float) -> NDArray[np.int64]:
    return np.floor(points * steps_per_unit + grid.MIDDLE + 0.5).astype(np.int64)


def _stretch(centres: NDArray[np.float64], steps_per_unit: float) -> NDArray[np.int64]:
    """A class is taken to spread by one embedded unit along each axis."""
    spread = centres.shape[1]
    square_gap = 2 * centres.var(axis=0, ddof=1).sum()  # the mean over pairs of centres
    stretch = np.zeros(grid.STRETCH_SIZE)
    stretch[grid.SPREAD] = spread * steps_per_unit**2
    stretch[grid.CLARITY] = 1000 * (square_gap + 2 * spread) / (2 * spread)
    return np.rint(stretch.clip(1, grid.FAR)).astype(np.int64)


def _widest_direction(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """Roughly the first principal axis. Any direction no longer than 1 keeps the search exact."""
    direction = points[np.abs(points).sum(axis=1).argmax()]
    for _ in range(8):
        direction = points @ direction @ points
        direction /= np.linalg.norm(direction) or 1.0
    return np.trunc(direction * (DIRECTION_ONE - 1)).astype(np.int64)


def _move_vectors(svm: Svm, classes: NDArray[np.int64], vectors: NDArray[np.float64]) -> Svm:
    """The SVM with its vectors on the grid, and coefficients that make up for the move.

    Under a large C the terms are large and nearly cancel, so even half a step would show.
    """

    def kernel(rows: NDArray[np.float64], columns: NDArray[np.float64]) -> NDArray[np.float64]:
        squares = (rows**2).sum(axis=1)[:, None] + (columns**2).sum(axis=1)
        return np.exp(-svm.gamma * (squares - 2 * rows @ columns.T))

    coefficients = svm.coefficients.astype(np.float64)
    for first, second in combinations(range(len(svm.vectors_per_class)), 2):
        members = np.flatnonzero((classes == first) | (classes == second))
        rows = np.where(classes[members] == first, second - 1, first)
        some = slice(None, None, 1 + len(members) // MOST_CORRECTED)
        at = vectors[members[some]]
        change = kernel(at, svm.vectors[members]) - kernel(at, vectors[members])
        error = change @ coefficients[rows, members]
        if np.abs(error).max(initial=0) > 0.001:  # the margin's own step
            ridged = kernel(at, at) + 1e-4 * np.eye(len(at))
            coefficients[rows[some], members[some]] += np.linalg.solve(ridged, error)
    return replace(svm, vectors=vectors, coefficients=coefficients)


def _svm_tables(svm: Svm, steps_per_unit: float) -> tuple[NDArray[np.int64], int]:
    digits = np.outer(float(grid.BASE) ** np.arange(grid.DIGITS), np.arange(grid.BASE))
    factors = KERNEL_ONE * np.exp(-svm.gamma * digits / steps_per_unit**2)

    # As fine as can be while no pair's sum can overflow: it has the vectors of two classes.
    by_class = np.split(np.abs(svm.coefficients), np.cumsum(svm.vectors_per_class)[:-1], axis=1)
    heaviest = max(block.sum(axis=1).max() for block in by_class)
    unit = KERNEL_ONE / (2 * heaviest + np.abs(svm.intercepts).max() or 1.0)
    weights = BIAS + unit * np.r_[svm.intercepts, svm.coefficients.T.ravel()]
    tables = np.rint(np.r_[factors.ravel(), weights]).astype(np.int64)
    return tables, int(np.clip(round(unit), 1, grid.FAR))
