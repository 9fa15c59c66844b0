"""From a row of features to a point on an integer grid, where the heads work.

It is all integers, from the bits of the single floats on. So it is viper, and every engine finds
the very same point.
"""

from enose_shared.model_file import new_array, require
from enose_shared.portable import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.portable import Ints, IntTable, Shorts, ShortTable

# A model's vectors lie within VECTOR_RADIUS of the grid's middle, and a point beyond POINT_RADIUS
# is drawn in along its ray, so that no squared distance reaches FAR.
MIDDLE = const(32768)
VECTOR_RADIUS = const(6000)
POINT_RADIUS = const(26400)
FAR = const(0x3FFFFFFF)  # where a board's small integers end
BIAS = const(1 << 29)  # added to signed numbers, since viper loads them unsigned

LOG_BITS = const(20)  # a log is to base 2, with this many bits after the point
LOG_KNOTS = const(129)
WEIGHT_BITS = const(17)  # a weight is in grid steps, with this many bits after the point
LARGEST_SCALED = const(1 << 28)

# The slots of a feature's scaling.
_EXPONENT = const(0)  # of a float whose mantissa is taken as it is
_KNEE = const(1)  # its mantissa at that exponent, or 0 for no log
_ZERO = const(2)  # the log that a value of 0 gives
_CENTRE = const(3)  # + BIAS
_SHIFT = const(4)  # to the left, + 32
SCALING_SIZE = const(5)


class Embedding:
    features: int
    dimensions: int
    projected: bool
    sum_shift: int  # of each product, so that their sum fits
    length_bits: int  # of each coordinate, so that the sum of their squares fits
    scaling: "IntTable"  # features x SCALING_SIZE
    logs: "IntTable"  # at LOG_KNOTS even steps from 1 to 2, if a feature has a knee
    weights: "ShortTable"  # + MIDDLE: features x dimensions if projected, or one a feature
    sums: "Ints"  # work space: one for each dimension, + BIAS


if TYPE_CHECKING:
    object: TypeAlias = Embedding  # the only name that viper takes for a record


def prepare(embedding: Embedding) -> None:
    features, dimensions = embedding.features, embedding.dimensions
    require(len(embedding.scaling) == SCALING_SIZE * features, "scaling")
    knees = range(_KNEE, len(embedding.scaling), SCALING_SIZE)
    logged = any(embedding.scaling[slot] for slot in knees)
    require(len(embedding.logs) == (LOG_KNOTS if logged else 0), "logs")
    require(embedding.projected or features == dimensions, "dimensions")
    require(
        len(embedding.weights) == features * (dimensions if embedding.projected else 1), "weights"
    )
    embedding.sums = new_array("i", dimensions)


@micropython.native
def embed(embedding: Embedding, bits: "Ints", scaled: "Ints", point: "Shorts") -> bool:
    """Fill `scaled` and `point` from the features' bits. False if a feature is not finite."""
    sizes = scale(bits, scaled, embedding)
    if sizes < 0:
        return False
    place(point, embedding, project(scaled, embedding, sizes))
    return True


@micropython.viper
def scale(bits: ptr32, scaled: ptr32, embedding: object) -> int:
    """Put each feature's offset from its centre, + BIAS, in `scaled`.

    Returns all their sizes or-ed together, or -1 if a feature is not finite.
    """
    scaling = ptr32(embedding.scaling)
    logs = ptr32(embedding.logs)
    sizes = 0
    slot = 0
    for feature in range(int(embedding.features)):
        word = bits[feature]
        exponent = (word >> 23) & 255
        if exponent == 255:
            return -1
        value = (word & 0x7FFFFF) | 0x800000 if exponent else 0
        exponent -= scaling[slot + _EXPONENT]
        if exponent < 0:
            value = value >> (0 - exponent) if exponent > -24 else 0
            exponent = 0
        knee = scaling[slot + _KNEE]
        if knee:  # log(knee + value), from a mantissa of 24 bits
            value += knee >> exponent if exponent < 24 else 0
            if value >> 24:
                value >>= 1
                exponent += 1
            knot = (value >> 16) & 127
            value = logs[knot] + (((logs[knot + 1] - logs[knot]) * (value & 0xFFFF)) >> 16)
            value += (exponent << LOG_BITS) - scaling[slot + _ZERO]
        else:
            value = value << exponent if exponent < 6 else BIAS
        if (word >> 31) & 1:
            value = 0 - value
        value -= scaling[slot + _CENTRE] - BIAS
        size = value if value > 0 else 0 - value
        shift = scaling[slot + _SHIFT] - 32
        if shift < 0:
            size >>= 0 - shift
            shift = 0
        size = size << shift if size < LARGEST_SCALED >> shift else LARGEST_SCALED
        scaled[feature] = BIAS + size if value > 0 else BIAS - size
        sizes |= size
        slot += SCALING_SIZE
    return sizes


@micropython.viper
def project(scaled: ptr32, embedding: object, sizes: int) -> int:
    """Work out the `sums`. Returns the shift to the left that makes them grid steps."""
    weights = ptr16(embedding.weights)
    sums = ptr32(embedding.sums)
    dimensions = int(embedding.dimensions)
    sum_shift = int(embedding.sum_shift)
    shift = 0  # leaves every feature 15 bits, so that a product has 30
    while sizes >> shift >= MIDDLE:
        shift += 1
    half = (1 << shift) >> 1
    for axis in range(dimensions):
        sums[axis] = BIAS
    weight = 0
    projected = bool(embedding.projected)
    for feature in range(int(embedding.features)):
        value = (scaled[feature] - BIAS + half) >> shift
        axis = 0 if projected else feature
        end = dimensions if projected else feature + 1
        while axis < end:
            sums[axis] += (value * (weights[weight] - MIDDLE)) >> sum_shift
            weight += 1
            axis += 1
    return shift + sum_shift - WEIGHT_BITS


@micropython.viper
def place(point: ptr16, embedding: object, shift: int) -> int:
    """Round the `sums` to the grid. Returns 1 if the point had to be drawn in."""
    sums = ptr32(embedding.sums)
    dimensions = int(embedding.dimensions)
    length_bits = int(embedding.length_bits)
    sizes = 0
    for axis in range(dimensions):
        offset = sums[axis] - BIAS
        sizes |= offset if offset > 0 else 0 - offset
    coarse = 0 - shift if shift < 0 else 0
    while (sizes >> coarse) >> length_bits:
        coarse += 1
    square = 0  # of the length in coarse steps, rounded up
    for axis in range(dimensions):
        offset = sums[axis] - BIAS
        offset = ((offset if offset > 0 else 0 - offset) >> coarse) + 1
        square += offset * offset
    radius = POINT_RADIUS >> (coarse + shift) if coarse + shift < 15 else 0
    if square <= radius * radius:
        for axis in range(dimensions):
            offset = sums[axis] - BIAS
            if shift < 0:
                point[axis] = MIDDLE + (((offset >> (-1 - shift)) + 1) >> 1)
            else:
                point[axis] = MIDDLE + offset * (1 << shift)
        return 0
    length = 0
    bit = MIDDLE >> 1
    while bit:
        if (length + bit) * (length + bit) <= square:
            length += bit
        bit >>= 1
    for axis in range(dimensions):
        point[axis] = MIDDLE + ((sums[axis] - BIAS) >> coarse) * POINT_RADIUS // (length + 1)
    return 1
