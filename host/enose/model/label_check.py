"""Whether the labels of a few new sniffs can be believed, given where their classes lay."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from enose.model.axes import Axes
from enose.model.embedding import fit_scaling
from enose.model.scatter import ClassScatter, class_variance, drift_variance
from enose.model.training_set import Indices, TrainingSet, Values

# How many times nearer to another class, in squared distance, is more than drift explains.
_BOTH_WAYS = 2
_ONE_WAY = 8


class Doubt(NamedTuple):
    given: int  # the class that the rows are labelled as
    likely: int
    rows: Indices


def doubts(old: TrainingSet, X: Values, y: Indices) -> Iterator[Doubt]:
    """Classes, and then single rows, that lie where another class should. `y` counts as `old.y`.

    Drift moves all classes much alike, so each class is first moved back as the others have moved.
    """
    scaling = fit_scaling(old)
    scatter = ClassScatter.of(scaling.apply(old.X), old.y, drift_variance(old))
    projection = scatter.projection(
        old.features, Axes.of(len(old.features), len(old.labels)).amount
    )
    centres, points = scatter.means @ projection, scaling.apply(X) @ projection
    members = {number: np.flatnonzero(y == number) for number in np.unique(y).tolist()}
    places = {number: np.median(points[rows], axis=0) for number, rows in members.items()}

    def squares(point: Values, to: Values) -> Values:
        return cdist(point[None], to, "sqeuclidean")[0] + 1  # so that no ratio is endless

    def expected(number: int) -> Values:
        moves = [place - centres[other] for other, place in places.items() if other != number]
        return centres + np.median([np.zeros(centres.shape[1]), *moves], axis=0)

    leads = np.zeros((len(centres), len(centres)))
    for number, place in places.items():
        distances = squares(place, expected(number))
        leads[number] = distances[number] / distances
    moved = (leads > _ONE_WAY) | (np.minimum(leads, leads.T) > _BOTH_WAYS)
    for number in np.flatnonzero(moved.any(axis=1)).tolist():
        yield Doubt(number, int((leads * moved)[number].argmax()), members[number])

    for number, rows in members.items():
        if moved.any():
            return
        before = expected(number)
        today = np.array([places.get(other, centre) for other, centre in enumerate(before)])
        for row in rows:
            then, now = squares(points[row], before), squares(points[row], today)
            lead = np.minimum(then[number] / then, now[number] / now)
            likely = int(lead.argmax())
            # A row that is far from every class is odd, but takes no other's name.
            if lead[likely] > _ONE_WAY and now[likely] < 2 * class_variance(*centres.T.shape):
                yield Doubt(number, likely, np.array([row]))
