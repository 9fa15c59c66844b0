"""How much of a board's heap a model takes, and how many vectors fit."""

from collections.abc import Sequence
from typing import Literal

from enose.features.catalogue import recipe_of
from enose.features.plan import SniffPlan
from enose_shared.classifier import row_size, scratch_size, tables_size

Kind = Literal["knn", "svm"]

# Upper bounds on a 32-bit board; benchmarks/pico_model.py sets them beside the heap it measures.
FIXED_BYTES = 2048  # the objects, their attributes, and each array's rounding to whole blocks
NAME_BYTES = 96  # a label or a channel's name
FEATURE_BYTES = 52
DIMENSION_BYTES = 22
TRACK_BYTES = {"cycle": 1120, "window": 560}
MOST_NEIGHBOURS = 32


def heap_bytes(
    kind: Kind,
    features: int | Sequence[str],
    dimensions: int,
    n_classes: int,
    plan: SniffPlan | None,
    vectors: int,
    projected: bool,
    with_centres: bool = True,
) -> int:
    """The heap of a loaded model and its Sniff. Names for `features` give a closer bound."""
    n_features = features if isinstance(features, int) else len(features)
    size = FIXED_BYTES + FEATURE_BYTES * n_features + DIMENSION_BYTES * dimensions
    is_knn = kind == "knn"
    size += (NAME_BYTES + 8) * n_classes + 2 * row_size(is_knn, dimensions) * vectors
    size += 4 * tables_size(is_knn, dimensions, n_classes, vectors)
    size += 4 * scratch_size(n_classes, MOST_NEIGHBOURS if is_knn else 0)
    if projected:
        size += 4 * n_features * dimensions
    if with_centres:
        size += 2 * n_classes * dimensions
    if plan is not None:
        if isinstance(features, int):
            tracks = min(features, 2 * len(plan.channels))
        else:
            tracks = len({recipe_of(name, plan)[:2] for name in features})
        size += NAME_BYTES * len(plan.channels) + TRACK_BYTES[plan.mode] * tracks
    return size


def max_vectors(
    kind: Kind,
    features: int | Sequence[str],
    dimensions: int,
    n_classes: int,
    plan: SniffPlan | None,
    budget_bytes: int,
    projected: bool = True,
) -> int:
    """The most prototypes or support vectors that fit the budget. It may be 0."""
    empty, with_one = (
        heap_bytes(kind, features, dimensions, n_classes, plan, n, projected) for n in (0, 1)
    )
    return max(0, (budget_bytes - empty) // (with_one - empty))
