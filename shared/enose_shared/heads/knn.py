"""The class by the vote of the nearest prototypes."""

from enose_shared.heads.election import elect
from enose_shared.model_file import new_array, require
from enose_shared.portable import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.heads import Verdict
    from enose_shared.portable import Index, Ints, IntTable, Shorts, ShortTable

_FAR = const(0x3FFFFFFF)
_NO_MORE = const(1 << 16)  # more than any gap between keys
_RUN = const(10)  # prototypes that are taken from one side before the sides are compared again
_MIDDLE = const(32768)
_BIAS = const(1 << 29)


class Head:
    classes: "Index"
    dimensions: "Index"
    count: "Index"  # of prototypes
    k: "Index"
    margin_k: "Index"  # how many neighbours the margin is measured on: k or more
    prototypes: "ShortTable"  # for each its coordinates, class and key, in order of key
    direction: "IntTable"  # a key is the position along this, which is in 2**-14 and + 2**29
    votes: "Ints"  # work space: for each class its votes,
    closest: "Ints"  # its nearest prototype's squared distance,
    ties: "Ints"  # and how many more of it are as near as the last neighbour
    distances: "Ints"  # the neighbours' squared distances, in order,
    neighbours: "Ints"  # and their classes


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    stride = head.dimensions + 2
    require(0 < head.k <= head.margin_k <= head.count, "k")
    require(len(head.prototypes) == head.count * stride, "prototypes")
    require(len(head.direction) == head.dimensions, "direction")
    for slot in range(head.dimensions, len(head.prototypes), stride):
        require(head.prototypes[slot] < head.classes, "classes")
    head.votes, head.closest, head.ties = (new_array("i", head.classes) for _ in range(3))
    head.distances, head.neighbours = (new_array("i", head.margin_k) for _ in range(2))


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    verdict.square_distance = find_neighbours(point, 0, head)
    voters = count_votes(head.k, head)
    winner = elect(head.classes, head.votes, head.closest)
    if head.k < head.margin_k:
        voters = count_votes(head.margin_k, head)
    verdict.nearest = winner
    verdict.margin_permille = 1000 * head.votes[winner] // voters


@micropython.viper
def find_neighbours(point: ptr16, axis: int, head: object) -> int:
    """Fill the head's work space, and return the least squared distance.

    The search spreads both ways from the point's key, and ends where keys alone are too far apart.
    `axis` is only a counter, from 0: viper keeps the first two parameters in registers.
    """
    prototypes = ptr16(head.prototypes)
    direction = ptr32(head.direction)
    closest = ptr32(head.closest)
    ties = ptr32(head.ties)
    distances = ptr32(head.distances)
    neighbours = ptr32(head.neighbours)
    dimensions = int(head.dimensions)
    classes = int(head.classes)
    count = int(head.count)
    kept = int(head.margin_k)
    stride = dimensions + 2
    end = count * stride
    run: Index = _RUN * stride
    threes: Index = dimensions - dimensions % 3
    for slot in range(kept):
        distances[slot] = _FAR
    for slot in range(classes):
        closest[slot] = _FAR
        ties[slot] = 0
    key = 0
    while axis < dimensions:
        key += (direction[axis] - _BIAS) * (point[axis] - _MIDDLE)
        axis += 1
    key = (key >> 14) + _MIDDLE
    below: Index = 0
    above = count
    while below < above:
        middle = (below + above) >> 1
        if prototypes[middle * stride + stride - 1] < key:
            below = middle + 1
        else:
            above = middle
    above *= stride
    below = row = stop = above
    gap_above = prototypes[above + stride - 1] - key if above < end else _NO_MORE
    gap_below = key - prototypes[below - 1] if below > 0 else _NO_MORE

    bound = _FAR
    tied = 0
    free: Index = 0  # the first empty slot, or else the last
    while True:
        row += stride
        if row >= stop:
            gap = gap_above if gap_above < gap_below else gap_below
            # Keys are rounded, so a gap may be 1 too large.
            if gap == _NO_MORE or gap * (gap - 2) > bound:
                break
            if gap == gap_above:
                row = above
                above = stop = row + run if row + run < end else end
                gap_above = prototypes[above + stride - 1] - key if above < end else _NO_MORE
            else:
                stop = below
                below = row = stop - run if stop > run else 0
                gap_below = key - prototypes[below - 1] if below > 0 else _NO_MORE
        distance = 0
        axis = 0
        while axis < threes:  # three at a time, as a test costs viper more than a product
            gap = prototypes[row + axis] - point[axis]
            second = prototypes[row + axis + 1] - point[axis + 1]
            third = prototypes[row + axis + 2] - point[axis + 2]
            distance += gap * gap + second * second + third * third
            if distance > bound:
                break
            axis += 3
        if distance > bound:
            continue
        while axis < dimensions:
            gap = prototypes[row + axis] - point[axis]
            distance += gap * gap
            axis += 1
        if distance > bound:
            continue

        label: Index = prototypes[row + dimensions]
        if distance < closest[label]:
            closest[label] = distance
        dropped: Index = label
        if distance < bound:
            slot = free
            dropped = neighbours[slot]
            if free < kept - 1:
                free += 1
            while slot:
                before = slot - 1
                farther = distances[before]
                if farther <= distance:
                    break
                distances[slot] = farther
                neighbours[slot] = neighbours[before]
                slot = before
            distances[slot] = distance
            neighbours[slot] = label
        if distances[kept - 1] < bound:
            bound = distances[kept - 1]
            if tied:
                tied = 0
                for slot in range(classes):
                    ties[slot] = 0
        elif bound < _FAR:
            tied = 1
            ties[dropped] += 1
    return distances[0]


@micropython.viper
def count_votes(k: int, head: object) -> int:
    """One vote for each prototype as near as the k-th, ties included. Returns their number."""
    votes = ptr32(head.votes)
    ties = ptr32(head.ties)
    distances = ptr32(head.distances)
    neighbours = ptr32(head.neighbours)
    kept = int(head.margin_k)
    bound = distances[k - 1]
    total = 0
    for label in range(int(head.classes)):
        votes[label] = ties[label] if bound == distances[kept - 1] else 0
        total += votes[label]
    for slot in range(kept):
        if distances[slot] <= bound and distances[slot] < _FAR:
            votes[neighbours[slot]] += 1
            total += 1
    return total
