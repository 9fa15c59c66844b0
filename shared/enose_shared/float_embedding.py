"""The embedding of model files of versions 1 and 2, which is in floats up to the point."""

from math import ldexp, log, sqrt

from enose_shared.model_file import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_shared.portable import Floats, FloatTable, Ints, Shorts

_POINT_RADIUS = 26400.0
_LARGEST_OFFSET = 1e12  # in grid steps; its square still fits a single float


class Embedding:
    features: int
    dimensions: int
    projected: bool
    scaling: "FloatTable"  # for each feature its log knee (0 for none), centre and gain
    projection: "FloatTable"  # features x dimensions, if projected
    offsets: "Floats"  # work space, one for each dimension


def prepare(embedding: Embedding) -> None:
    features, dimensions = embedding.features, embedding.dimensions
    require(len(embedding.scaling) == 3 * features, "scaling")
    embedding.projected = len(embedding.projection) > 0
    require(embedding.projected or features == dimensions, "dimensions")
    require(len(embedding.projection) in (0, features * dimensions), "projection")
    embedding.offsets = [0.0] * dimensions


def embed(embedding: Embedding, bits: "Ints", scaled: "Ints", point: "Shorts") -> bool:
    """Fill `point` from the features' bits. False if a feature is not finite."""
    dimensions = embedding.dimensions
    scaling = embedding.scaling
    offsets = embedding.offsets
    for axis in range(dimensions):
        offsets[axis] = 0.0
    for feature in range(embedding.features):
        exponent = (bits[feature] >> 23) & 255
        if exponent == 255:
            return False
        mantissa = (bits[feature] & 0x7FFFFF) | 0x800000 if exponent else 0
        value = ldexp(float(mantissa), exponent - 150)
        knee = scaling[3 * feature]
        if knee:
            value = log(1.0 + value / knee)
        if bits[feature] < 0:
            value = -value
        value = (value - scaling[3 * feature + 1]) * scaling[3 * feature + 2]
        value = max(-_LARGEST_OFFSET, min(value, _LARGEST_OFFSET))
        if embedding.projected:
            for axis in range(dimensions):
                offsets[axis] += value * embedding.projection[feature * dimensions + axis]
        else:
            offsets[feature] = value
    square = 0.0
    for axis in range(dimensions):
        square += offsets[axis] * offsets[axis]
    shrink = _POINT_RADIUS / max(sqrt(square), _POINT_RADIUS)
    for axis in range(dimensions):
        point[axis] = int(offsets[axis] * shrink + 32768.5)  # the middle, and a half to round
    return True
