"""How much of a board's memory a model takes, and how many vectors fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from enose.features.costs import Part, state_bytes
from enose.features.plan import SniffPlan
from enose.model.axes import Axes
from enose.model.deployment.sketch_size import Sketch, part_size
from enose_shared.heads.svm import BASE, DIGITS

# Upper bounds on a 32-bit board; benchmarks/pico_model.py sets them beside the heap it measures.
FIXED_BYTES = 2560  # the objects, the table of logs, and each array's rounding to whole blocks
NAME_BYTES = 40  # beside the text of a label or a channel's name
FEATURE_BYTES = 30
DIMENSION_BYTES = 6
AMOUNT_BYTES = 640  # the amount head's objects
MOST_NEIGHBOURS = 32


@dataclass(frozen=True)
class Budget:
    """The memory that a model may take. With a plan, that includes its features' state."""

    ram_bytes: int
    plan: SniffPlan | None = None
    flash_bytes: int | None = None  # of an AVR, and then both sizes are the whole chip's


def heap_bytes(
    kind: str,
    features: Sequence[str],
    axes: Axes,
    labels: Sequence[str],
    plan: SniffPlan | None,
    vectors: int,
    projected: bool,
    with_amounts: bool = False,
) -> int:
    """The heap of a loaded model and its Sniff."""
    n_features, n_classes, dimensions = len(features), len(labels), axes.classifier
    size = FIXED_BYTES + FEATURE_BYTES * n_features + DIMENSION_BYTES * axes.total
    size += _text_bytes(labels) + (8 + 2 * dimensions) * n_classes
    if kind == "knn":
        size += 2 * (dimensions + 2) * vectors + 4 * (dimensions + 2 * MOST_NEIGHBOURS + n_classes)
    else:
        size += (2 * (dimensions + 1) + 4 * (n_classes - 1)) * vectors
        size += 4 * (DIGITS * BASE + n_classes * (n_classes - 1))
    if projected:
        size += 2 * n_features * axes.total
    if with_amounts:
        each_class = 2 * n_features + amount_units(n_classes) * (2 * axes.amount + 4) + 26
        size += AMOUNT_BYTES + 2 * n_features + n_classes * each_class
    return size + (_text_bytes(plan.channels) + state_bytes(features, plan) if plan else 0)


def max_vectors(
    kind: str,
    features: Sequence[str],
    axes: Axes,
    labels: Sequence[str],
    budget: Budget,
    with_amounts: bool = False,
) -> int:
    """The most prototypes or support vectors that fit the budget. It may be 0."""
    shape = kind, features, axes, labels, budget, with_amounts
    empty, with_one = spare_bytes(*shape, 0), spare_bytes(*shape, 1)
    if min(empty) < 0:
        return 0
    return min(
        room // (room - less) for room, less in zip(empty, with_one, strict=True) if less < room
    )


def spare_bytes(
    kind: str,
    features: Sequence[str],
    axes: Axes,
    labels: Sequence[str],
    budget: Budget,
    with_amounts: bool,
    vectors: int,
) -> tuple[int, ...]:
    """What a model leaves of each kind of memory in the budget. Below 0, it does not fit."""
    if budget.flash_bytes:
        units = amount_units(len(labels)) if with_amounts else None
        sketch = Sketch(kind, features, axes, labels, budget.plan, units)
        return sketch.spare_bytes(vectors, budget.ram_bytes, budget.flash_bytes)
    shape = kind, features, axes, labels, budget.plan
    return (budget.ram_bytes - heap_bytes(*shape, vectors, True, with_amounts),)


def part_bytes(part: Part, budget: Budget) -> tuple[int, ...]:
    """What a part of a feature takes of each kind of memory in `spare_bytes`."""
    if budget.flash_bytes and budget.plan:
        flash, ram, _ = part_size(part, budget.plan)
        return ram, ram, flash, 0
    return (part.heap_bytes,)


def amount_units(n_classes: int) -> int:
    """The most RBF units of each class in the amount head. Many share what six would have."""
    return 32 * 6 // max(n_classes, 6)


def _text_bytes(names: Sequence[str]) -> int:
    return sum(NAME_BYTES + len(name.encode()) for name in names)
