"""The layout that the fitness kernels read: training rows in leaves, stored feature by feature.

It is built once, in the full feature space, and serves every mask and every split.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from enose.selection.kernels.lanes import WIDTH, aligned_zeros
from enose.selection.splits import Indices

_ROWS_TO_JUDGE_SPREAD = 64


class Leaves(NamedTuple):
    """Up to WIDTH near rows to a leaf, class by class. A slot is leaf * WIDTH + lane."""

    values: NDArray[np.float32]  # leaves x features x lanes
    lows: NDArray[np.float32]  # leaves x features: the box around each leaf
    highs: NDArray[np.float32]
    rows: NDArray[np.int64]  # of each slot, rising within a leaf
    classes: NDArray[np.int64]  # of each slot
    class_ranges: NDArray[np.float32]  # of each leaf: its lowest and highest class
    members: NDArray[np.int64]  # splits x leaves: a bit for each lane that the split trains on
    first_leaves: NDArray[np.int64]  # of each class
    last_leaves: NDArray[np.int64]


def build_leaves(
    values: NDArray[np.float32], classes: NDArray[np.int64], training_sets: Sequence[Indices]
) -> Leaves:
    copies = np.zeros(len(values), np.int64)  # more than one where a split repeats a row
    for training in training_sets:
        np.maximum(copies, np.bincount(training, minlength=len(values)), out=copies)
    entry_rows = np.repeat(np.arange(len(values)), copies)
    leaves = list(_cut_by_class(values, entry_rows, classes[entry_rows]))

    # A short leaf is filled up with its last row, which leaves its box as it is.
    entries = np.empty((len(leaves), WIDTH), np.int64)
    for lanes, leaf in zip(entries, leaves, strict=True):
        lanes[: len(leaf)] = np.sort(leaf)
        lanes[len(leaf) :] = lanes[len(leaf) - 1]
    filled = np.arange(WIDTH) < np.array([len(leaf) for leaf in leaves])[:, None]
    rows = entry_rows[entries]
    copy_numbers = entries - (np.cumsum(copies) - copies)[rows]
    members = [
        np.packbits(
            filled & (copy_numbers < np.bincount(training, minlength=len(values))[rows]),
            bitorder="little",
        )
        for training in training_sets
    ]

    by_feature = aligned_zeros(len(leaves), values.shape[1])
    lows, highs = np.empty((2, *by_feature.shape[:2]), np.float32)
    for leaf_number, leaf_rows in enumerate(rows):
        block = values[leaf_rows]
        by_feature[leaf_number] = block.T
        lows[leaf_number], highs[leaf_number] = block.min(axis=0), block.max(axis=0)
    slot_classes = classes[rows]
    lowest, highest = slot_classes.min(axis=1), slot_classes.max(axis=1)
    every_class = np.arange(classes.max() + 1)
    return Leaves(
        by_feature,
        lows,
        highs,
        rows.ravel(),
        slot_classes.ravel(),
        np.column_stack([lowest, highest]).astype(np.float32),
        np.array(members).view("<i8"),
        np.searchsorted(highest, every_class),
        np.searchsorted(lowest, every_class, side="right") - 1,
    )


def _cut_by_class(
    values: NDArray[np.float32], rows: Indices, classes: Indices
) -> Iterator[Indices]:
    """Leaves of one class each, as positions in `rows`. Small classes share a leaf."""
    by_class = np.argsort(classes, kind="stable")
    shared = by_class[:0]
    for entries in np.split(by_class, np.flatnonzero(np.diff(classes[by_class])) + 1):
        if len(shared) and len(shared) + len(entries) > WIDTH:
            yield shared
            shared = by_class[:0]
        if len(entries) > WIDTH:
            yield from _cut_in_space(values, rows, entries)
        else:
            shared = np.concatenate([shared, entries])
    if len(shared):
        yield shared


def _cut_in_space(
    values: NDArray[np.float32], rows: Indices, entries: Indices
) -> Iterator[Indices]:
    """Cut again and again, where the two sides part best, as a k-d tree does.

    Each cut is across the most spread feature and those that move with it, so it narrows the
    boxes in all of them.
    """
    n_leaves = -(-len(entries) // WIDTH)
    if n_leaves == 1:
        yield entries
        return
    points = values[rows[entries]]
    sample = points[:: len(entries) // _ROWS_TO_JUDGE_SPREAD]
    sample = sample - sample.mean(axis=0)
    slopes = np.sign(sample[:, np.abs(sample).sum(axis=0).argmax()]) @ sample
    places = points @ (slopes / (np.abs(slopes).max() or 1)) ** 3  # chance slopes vanish
    order = places.argsort()
    margin = max(1, n_leaves // 8)  # keeps the tree shallow
    cuts = len(entries) * np.arange(margin, n_leaves - margin + 1) // n_leaves
    below = np.cumsum(places[order] - places.mean(), dtype=float)[cuts - 1]
    middle = cuts[np.argmax(below**2 / cuts / (len(entries) - cuts))]
    yield from _cut_in_space(values, rows, entries[order[:middle]])
    yield from _cut_in_space(values, rows, entries[order[middle:]])


class Queries(NamedTuple):
    """The rows to classify, split after split."""

    values: NDArray[np.float32]  # every row of the data x features
    rows: NDArray[np.int64]
    classes: NDArray[np.int64]
    splits: NDArray[np.int64]
    weights: NDArray[np.int64]  # what an error counts


def build_queries(
    values: NDArray[np.float32],
    classes: NDArray[np.int64],
    tests: Sequence[Indices],
    balanced: bool,
) -> Queries:
    rows = np.concatenate(tests)
    splits = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    weights = np.ones(len(rows), np.int64)
    if balanced:
        # Whole numbers, so that a sum is the same in any order of threads.
        weights = 2**40 // np.bincount(classes[rows])[classes[rows]]
    return Queries(values, rows, classes[rows], splits, weights)
