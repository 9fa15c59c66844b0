"""From features to a verdict: a point on an integer grid, and then integers all the way."""

from math import isfinite, log, sqrt

from enose_shared.portable import const, import_viper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_shared import kernels
    from enose_shared.portable import Numbers
else:
    kernels = import_viper("kernels")

# The grid. A model's vectors lie within VECTOR_RADIUS of its middle, and a point beyond
# POINT_RADIUS is drawn in along its ray, so that no squared distance reaches 2**30.
MIDDLE = const(32768)
VECTOR_RADIUS = const(6000)
POINT_RADIUS = const(26400)
FAR = const(0x3FFFFFFF)
LARGEST_OFFSET = 1e12  # in grid steps; its square still fits a single float

# An SVM's kernel is a product of one factor for each digit of a squared distance.
DIGITS = const(5)
BASE = const(64)

# The slots of `shape`. The kernels know the first five by number.
DIMENSIONS = const(0)
VECTORS = const(1)
CLASSES = const(2)
K = const(3)  # 0 for an SVM
NEIGHBOURS = const(4)  # how many a KNN's margin is measured on: k or more
DECISION_UNIT = const(5)  # what an SVM's decision value of 1 is stored as
UNKNOWN_BEYOND = const(6)  # a squared distance
SHAPE_SIZE = const(7)

# The slots of `stretch`.
SPREAD = const(0)  # the squared distance of a typical row from its class's centre
CLARITY = const(1)  # in thousandths: what gives that row a stretch of 1
STRETCH_SIZE = const(2)


def embed(
    values: "Numbers",
    scaling: "Numbers",
    projection: "Numbers",
    offsets: "Numbers",
    point: "Numbers",
) -> bool:
    """Fill `point` from the features. False if one of them is not finite.

    `scaling` has each feature's log knee, centre and gain. `projection` may be empty.
    """
    dimensions = len(point)
    projected = len(projection) > 0
    if projected:
        for axis in range(dimensions):
            offsets[axis] = 0.0
    for feature in range(len(values)):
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
        if projected:
            row = feature * dimensions
            for axis in range(dimensions):
                offsets[axis] += value * projection[row + axis]
        else:
            offsets[feature] = value
    square = 0.0
    for offset in offsets:
        square += offset * offset
    if square > POINT_RADIUS * POINT_RADIUS:
        shrink = POINT_RADIUS / sqrt(square)
        for axis in range(dimensions):
            offsets[axis] *= shrink
    for axis in range(dimensions):
        point[axis] = int(offsets[axis] + 32768.5)  # MIDDLE, and a half to round
    return True


def vote(
    point: "Numbers",
    vectors: "Numbers",
    shape: "Numbers",
    tables: "Numbers",
    votes: "Numbers",
    closest: "Numbers",
    scratch: "Numbers",
) -> "tuple[int, int, int]":
    """The winning class, its margin in thousandths, and the nearest vector's squared distance."""
    classes = shape[CLASSES]
    if shape[K]:
        nearest = kernels.find_neighbours(point, vectors, shape, tables, closest, scratch)
        voters = kernels.count_neighbours(shape[K], shape, votes, scratch)
        winner = kernels.elect(classes, votes, closest)
        if shape[K] < shape[NEIGHBOURS]:
            voters = kernels.count_neighbours(shape[NEIGHBOURS], shape, votes, scratch)
        return winner, 1000 * votes[winner] // voters, nearest
    nearest = kernels.sum_decisions(point, vectors, shape, tables, closest, scratch)
    kernels.count_decisions(classes, votes, scratch)
    winner = kernels.elect(classes, votes, closest)
    decision = min(max(kernels.narrowest_win(winner, classes, scratch), 0), shape[DECISION_UNIT])
    return winner, 1000 * decision // shape[DECISION_UNIT], nearest


def stretched(
    square_distance: int,
    winner: int,
    point: "Numbers",
    centres: "Numbers",
    shape: "Numbers",
    stretch: "Numbers",
    squares: "Numbers",
) -> int:
    """The squared distance, made longer for a point that is hardly nearer its class than the rest.

    A known smell that has drifted still lies clearly toward its own class. A stranger seldom does.
    """
    others = kernels.measure_centres(point, centres, shape, winner, squares)
    spread = stretch[SPREAD]
    permille = min(stretch[CLARITY] * (squares[winner] + spread) // (others + spread), FAR)
    once = min(square_distance * permille // 1000, FAR)
    return min(once * permille // 1000, FAR)


def class_confidence(curve: "Numbers", margin: int) -> int:
    """The calibration curve at a margin, both in thousandths."""
    position = margin * (len(curve) - 1)
    knot = min(position // 1000, len(curve) - 2)
    along = position - 1000 * knot
    return (curve[knot] * (1000 - along) + curve[knot + 1] * along + 500) // 1000


def unknown_confidence(square_distance: int, unknown_beyond: int) -> int:
    """In thousandths: a half at the threshold, and rising toward 1 with distance."""
    return 1000 - 500 * unknown_beyond // square_distance


def row_size(is_knn: bool, dimensions: int) -> int:
    return dimensions + (2 if is_knn else 1)


def tables_size(is_knn: bool, dimensions: int, classes: int, vectors: int) -> int:
    return (
        dimensions if is_knn else DIGITS * BASE + scratch_size(classes, 0) + vectors * (classes - 1)
    )


def scratch_size(classes: int, neighbours: int) -> int:
    return 2 * neighbours + classes if neighbours else classes * (classes - 1) // 2
