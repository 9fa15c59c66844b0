"""From a row of features to a point on an integer grid, where the heads work in integers."""

from math import isfinite, log, sqrt

from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_shared.portable import Floats, FloatTable, Shorts

# A model's vectors lie within VECTOR_RADIUS of the grid's middle, and a point beyond POINT_RADIUS
# is drawn in along its ray, so that no squared distance reaches FAR.
MIDDLE = const(32768)
VECTOR_RADIUS = const(6000)
POINT_RADIUS = const(26400)
FAR = const(0x3FFFFFFF)  # where a board's small integers end
LARGEST_OFFSET = 1e12  # in grid steps; its square still fits a single float


class Embedding:
    features: int
    dimensions: int
    projected: bool
    scaling: "FloatTable"  # for each feature its log knee (0 for none), centre and gain
    projection: "FloatTable"  # features x dimensions, if projected
    offsets: "Floats"  # work space, one for each dimension


def embed(embedding: Embedding, values: "Floats", point: "Shorts") -> bool:
    """Fill `point` from the features, and scale those in place. False if one is not finite."""
    dimensions = embedding.dimensions
    projected = embedding.projected
    scaling = embedding.scaling
    projection = embedding.projection
    offsets = embedding.offsets
    if projected:
        for axis in range(dimensions):
            offsets[axis] = 0.0
    for feature in range(embedding.features):
        value = values[feature]
        slot = 3 * feature
        knee = scaling[slot]
        if knee:
            value = log(1.0 + value / knee) if value >= 0.0 else -log(1.0 - value / knee)
        value = (value - scaling[slot + 1]) * scaling[slot + 2]
        if not abs(value) <= LARGEST_OFFSET:
            if not isfinite(values[feature]):
                return False
            value = LARGEST_OFFSET if value > 0.0 else -LARGEST_OFFSET
        values[feature] = value
        if projected:
            row = feature * dimensions
            for axis in range(dimensions):
                offsets[axis] += value * projection[row + axis]
        else:
            offsets[feature] = value
    square = 0.0
    for axis in range(dimensions):
        square += offsets[axis] * offsets[axis]
    if square > POINT_RADIUS * POINT_RADIUS:
        shrink = POINT_RADIUS / sqrt(square)
        for axis in range(dimensions):
            offsets[axis] *= shrink
    for axis in range(dimensions):
        point[axis] = int(offsets[axis] + 32768.5)  # MIDDLE, and a half to round
    return True
