"""The classifiers' inner loops, in integers: machine code under viper, and under numba too.

Viper checks no bounds, so model.py checks every size first. It loads from arrays unsigned, so no
array holds a negative number. Nothing reaches 2**30, where the board's small integers end.
Each function returns an integer, because viper refuses the annotation `-> None`.
A row of `vectors` is its coordinates, its class and, in a KNN, its key. classifier.py lays out
`shape`.
"""

from enose_shared.portable import const, micropython, ptr16, ptr32

_FAR = const(0x3FFFFFFF)
_NO_MORE = const(1 << 16)  # more than any gap between keys
_MIDDLE = const(32768)
_BIAS = const(1 << 29)  # added to every stored weight and decision value
_FACTORS = const(5 * 64)
_LOW_BITS = const((1 << 14) - 1)


@micropython.viper
def find_neighbours(
    point: ptr16, vectors: ptr16, shape: ptr32, tables: ptr32, closest: ptr32, scratch: ptr32
) -> int:
    """Put the nearest prototypes' squared distances in `scratch`, in order, then their classes,
    then how many more of each class tie with the last. Returns the first.

    Prototypes are sorted by a key: their position along the direction in `tables`. The search
    spreads both ways from the point's key, and ends where the keys alone are too far apart.
    """
    dimensions = shape[0]
    classes = shape[2]
    kept = shape[4]
    stride = dimensions + 2
    end = shape[1] * stride
    last_three = dimensions - 2
    ties = 2 * kept
    for slot in range(kept):
        scratch[slot] = _FAR
    for slot in range(classes):
        closest[slot] = _FAR
        scratch[ties + slot] = 0
    key = 0
    for axis in range(dimensions):
        key += (tables[axis] - _BIAS) * (point[axis] - _MIDDLE)
    key = (key >> 14) + _MIDDLE
    below = 0
    above = shape[1]
    while below < above:
        middle = (below + above) >> 1
        if vectors[middle * stride + stride - 1] < key:
            below = middle + 1
        else:
            above = middle
    above *= stride
    below = above - stride
    gap_above = vectors[above + stride - 1] - key if above < end else _NO_MORE
    gap_below = key - vectors[below + stride - 1] if below >= 0 else _NO_MORE

    bound = _FAR
    tied = 0
    free = 0  # the first empty slot, or else the last
    while True:
        if gap_above < gap_below:
            row = above
            gap = gap_above
            above += stride
            gap_above = vectors[above + stride - 1] - key if above < end else _NO_MORE
        elif gap_below < _NO_MORE:
            row = below
            gap = gap_below
            below -= stride
            gap_below = key - vectors[row - 1] if below >= 0 else _NO_MORE
        else:
            break
        if gap * (gap - 2) > bound:  # keys are rounded, so a gap may be 1 too large
            break
        distance = 0
        axis = 0
        while axis < last_three:  # three at a time, as a test costs viper more than a product
            gap = vectors[row + axis] - point[axis]
            second = vectors[row + axis + 1] - point[axis + 1]
            third = vectors[row + axis + 2] - point[axis + 2]
            distance += gap * gap + second * second + third * third
            if distance > bound:
                break
            axis += 3
        else:
            while axis < dimensions:
                gap = vectors[row + axis] - point[axis]
                distance += gap * gap
                axis += 1
        if distance > bound:
            continue

        label = vectors[row + dimensions]
        if distance < closest[label]:
            closest[label] = distance
        dropped = label
        if distance < bound:
            slot = free
            dropped = scratch[kept + slot]
            if free < kept - 1:
                free += 1
            while slot:
                before = slot - 1
                farther = scratch[before]
                if farther <= distance:
                    break
                scratch[slot] = farther
                scratch[kept + slot] = scratch[kept + before]
                slot = before
            scratch[slot] = distance
            scratch[kept + slot] = label
        if scratch[kept - 1] < bound:
            bound = scratch[kept - 1]
            if tied:
                tied = 0
                for slot in range(classes):
                    scratch[ties + slot] = 0
        elif bound < _FAR:
            tied = 1
            scratch[ties + dropped] += 1
    return scratch[0]


@micropython.viper
def count_neighbours(k: int, shape: ptr32, votes: ptr32, scratch: ptr32) -> int:
    """One vote for each prototype as near as the k-th, ties included. Returns their number."""
    kept = shape[4]
    bound = scratch[k - 1]
    total = 0
    for label in range(shape[2]):
        votes[label] = scratch[2 * kept + label] if bound == scratch[kept - 1] else 0
        total += votes[label]
    for slot in range(kept):
        if scratch[slot] <= bound and scratch[slot] < _FAR:
            votes[scratch[kept + slot]] += 1
            total += 1
    return total


@micropython.viper
def sum_decisions(
    point: ptr16, vectors: ptr16, shape: ptr32, tables: ptr32, closest: ptr32, scratch: ptr32
) -> int:
    """Put the decision value of each pair of classes in `scratch`. Returns the least distance.

    `tables` holds the RBF kernel's factor for each value of each base-64 digit of a squared
    distance, then the intercepts, then each vector's coefficient against each other class.
    A factor of 1 is 2**28. Products have 56 bits, so they are made from halves of 14.
    """
    dimensions = shape[0]
    classes = shape[2]
    pairs = (classes * (classes - 1)) >> 1
    for pair in range(pairs):
        scratch[pair] = tables[_FACTORS + pair]
    for label in range(classes):
        closest[label] = _FAR
    row = 0
    nearest = _FAR
    coefficients = _FACTORS + pairs
    for _ in range(shape[1]):
        distance = 0
        for axis in range(dimensions):
            gap = vectors[row + axis] - point[axis]
            distance += gap * gap
        label = vectors[row + dimensions]
        if distance < closest[label]:
            closest[label] = distance
            if distance < nearest:
                nearest = distance

        kernel = tables[distance & 63]
        for digit in range(1, 5):
            factor = tables[64 * digit + ((distance >> (6 * digit)) & 63)]
            high = kernel >> 14
            low = kernel & _LOW_BITS
            middle = high * (factor & _LOW_BITS) + low * (factor >> 14)
            middle += (low * (factor & _LOW_BITS)) >> 14
            kernel = high * (factor >> 14) + (middle >> 14)

        if kernel > 0:
            high = kernel >> 14
            low = kernel & _LOW_BITS
            pair = label - 1  # of class 0 and this one
            for other in range(classes - 1):
                if other == label:
                    pair += 1  # from here on, this class is the first of the pair
                factor = tables[coefficients + other] - _BIAS
                middle = high * (factor & _LOW_BITS) + low * (factor >> 14)
                middle += ((low * (factor & _LOW_BITS)) >> 14) + (1 << 13)
                scratch[pair] += high * (factor >> 14) + (middle >> 14)
                pair += classes - 2 - other if other < label else 1
        row += dimensions + 1
        coefficients += classes - 1
    return nearest


@micropython.viper
def count_decisions(classes: int, votes: ptr32, scratch: ptr32) -> int:
    """One vote for the winner of each pair. A decision value of exactly 0 is no one's."""
    for label in range(classes):
        votes[label] = 0
    pair = 0
    for first in range(classes):
        for second in range(first + 1, classes):
            if scratch[pair] > _BIAS:
                votes[first] += 1
            elif scratch[pair] < _BIAS:
                votes[second] += 1
            pair += 1
    return pair


@micropython.viper
def narrowest_win(winner: int, classes: int, scratch: ptr32) -> int:
    """The least of a class's decision values against the others."""
    narrowest = _FAR
    pair = 0
    for first in range(classes):
        for second in range(first + 1, classes):
            if first == winner and scratch[pair] - _BIAS < narrowest:
                narrowest = scratch[pair] - _BIAS
            elif second == winner and _BIAS - scratch[pair] < narrowest:
                narrowest = _BIAS - scratch[pair]
            pair += 1
    return narrowest


@micropython.viper
def elect(classes: int, votes: ptr32, closest: ptr32) -> int:
    """The tie rule: the most votes, and among those the class with the nearest vector."""
    winner = 0
    for label in range(1, classes):
        if votes[label] > votes[winner] or (
            votes[label] == votes[winner] and closest[label] < closest[winner]
        ):
            winner = label
    return winner


@micropython.viper
def measure_centres(point: ptr16, centres: ptr16, shape: ptr32, winner: int, squares: ptr32) -> int:
    """Put the squared distance to each class's centre in `squares`. Returns the losers' mean."""
    dimensions = shape[0]
    classes = shape[2]
    mean = 0
    row = 0
    for label in range(classes):
        distance = 0
        for axis in range(dimensions):
            gap = centres[row + axis] - point[axis]
            distance += gap * gap
        squares[label] = distance
        if label != winner:
            mean += distance // (classes - 1)
        row += dimensions
    return mean
