from concurrent.futures import ThreadPoolExecutor

import joblib
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from enose.errors import EnoseError
from enose.selection import fitness as fitness_module
from enose.selection.fitness import KnnFitness, SvmFitness
from enose.selection.kernels import lanes, svm_solver


def clustered(n_rows, n_classes, n_masks=6, **options):
    values, classes = make_classification(
        n_rows, 12, n_informative=7, n_classes=n_classes, random_state=0, **options
    )
    splits = list(StratifiedKFold(4, shuffle=True, random_state=0).split(values, classes))
    masks = np.random.default_rng(0).random((n_masks, 12)) < 0.5
    masks[:, :2] = True
    return values, classes, splits, masks


def reference_errors(classifier, values, classes, splits, masks):
    predictions = [cross_val_predict(classifier, values[:, m], classes, cv=splits) for m in masks]
    return (np.array(predictions) != classes).sum(axis=1)


def slow_knn_errors(values, classes, splits, k, mask):
    errors = 0
    for training, test in splits:
        training = np.sort(training)
        for row in test:
            distances = ((values[training] - values[row])[:, mask] ** 2).sum(axis=1)
            nearest = training[np.argsort(distances, kind="stable")[:k]]
            errors += np.bincount(classes[nearest]).argmax() != classes[row]
    return errors


@pytest.fixture
def always_threaded(monkeypatch):
    monkeypatch.setattr(fitness_module, "_STEPS_WORTH_A_THREAD", 0)


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "k"), [(40, 2, 5), (900, 2, 5), (900, 3, 4), (1500, 6, 1), (700, 50, 7)]
)
def test_knn_errors_are_scikit_learns(n_rows, n_classes, k):
    *data, masks = clustered(n_rows, n_classes)
    expected = reference_errors(KNeighborsClassifier(k), *data, masks)
    assert KnnFitness(*data, k).count_errors(masks).tolist() == expected.tolist()


@pytest.mark.parametrize("separation", [0, 1])
def test_knn_errors_under_long_masks_with_and_without_pruning(separation):
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=500)
    values = rng.normal(size=(500, 400)) + separation * classes[:, None] * np.linspace(0, 8, 400)
    splits = list(StratifiedKFold(10).split(values, classes))
    masks = np.arange(400) < np.array([[49], [96], [150], [20], [400]])
    expected = reference_errors(KNeighborsClassifier(), values, classes, splits, masks)
    assert KnnFitness(values, classes, splits).count_errors(masks).tolist() == expected.tolist()


@given(
    seed=st.integers(0, 10**6),
    n_rows=st.integers(2, 400),
    n_classes=st.integers(1, 9),
    k=st.integers(1, 9),
    n_levels=st.sampled_from([1, 2, 5, 1000]),
)
def test_knn_with_ties_repeated_rows_and_missing_classes(seed, n_rows, n_classes, k, n_levels):
    rng = np.random.default_rng(seed)
    values = rng.integers(n_levels, size=(n_rows, 4)).astype(float)
    classes = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.ones(n_classes)))
    splits = [
        (rng.integers(n_rows, size=rng.integers(1, n_rows)), rng.integers(n_rows, size=40))
        for _ in range(2)
    ]
    masks = np.tril(np.ones((4, 4), bool))
    expected = [slow_knn_errors(values, classes, splits, k, mask) for mask in masks]
    assert KnnFitness(values, classes, splits, k).count_errors(masks).tolist() == expected


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "C", "gamma"),
    [(60, 2, 1, None), (400, 2, 100, 0.05), (400, 3, 0.01, 0.1), (300, 12, 8, 0.5)],
)
def test_svm_errors_are_scikit_learns(n_rows, n_classes, C, gamma):
    *data, masks = clustered(n_rows, n_classes)
    expected = reference_errors(SVC(C=C, gamma=gamma or "auto"), *data, masks)
    differences = SvmFitness(*data).with_settings(C, gamma).count_errors(masks) - expected
    # Both solvers stop at a tolerance, so a row on the boundary may fall on either side.
    assert np.abs(differences).sum() <= 2


def test_svm_with_a_class_missing_from_training_and_twin_rows():
    values, classes, _, masks = clustered(200, 4)
    values[100:] = values[:100]
    splits = [
        (np.flatnonzero(classes != 0), np.arange(200)),
        (np.flatnonzero(classes == 2), [0, 1]),
    ]
    training = splits[0][0]
    expected = [
        (SVC(gamma="auto").fit(values[training][:, m], classes[training]).predict(values[:, m]))
        != classes
        for m in masks
    ]
    found = SvmFitness(values, classes, splits).count_errors(masks) - (classes[:2] != 2).sum()
    assert np.abs(found - np.sum(expected, axis=1)).sum() <= 2


def test_the_kernels_exponential():
    @numba.njit
    def in_place(rows):
        for row in range(len(rows)):
            lanes.store(rows, row, svm_solver._exp(lanes.load(rows, row)))

    exponents = -np.append([0, 1e9], np.geomspace(1e-9, 99, 6398)).astype(np.float32)
    found = exponents.reshape(-1, lanes.WIDTH).copy()
    in_place(found)
    assert found[0, 0] == 1
    assert found.ravel() == pytest.approx(np.exp(exponents.astype(float)), abs=1e-7)


def test_svm_result_is_the_same_with_a_small_kernel_cache(monkeypatch):
    *data, masks = clustered(500, 3)
    roomy = SvmFitness(*data).count_errors(masks)
    monkeypatch.setattr(svm_solver, "_CACHE_BYTES", 0)
    assert SvmFitness(*data).count_errors(masks).tolist() == roomy.tolist()


def test_score_is_equation_10_and_an_empty_mask_has_none():
    *data, masks = clustered(200, 3)
    errors = reference_errors(KNeighborsClassifier(), *data, masks)
    fitness = KnnFitness(*data)
    assert fitness.scores(masks) == pytest.approx(0.99 * errors / 200 + 0.01 * masks.mean(axis=1))
    assert fitness.scores(np.zeros(12)).tolist() == [np.inf]


def test_balanced_error_is_one_less_balanced_accuracy():
    values, classes, splits, masks = clustered(300, 3, weights=[0.8, 0.15])
    predicted = cross_val_predict(KNeighborsClassifier(), values[:, masks[0]], classes, cv=splits)
    found = KnnFitness(values, classes, splits, balanced=True).error_rates(masks[0])
    assert found == pytest.approx([1 - balanced_accuracy_score(classes, predicted)])


@pytest.mark.parametrize("kind", [KnnFitness, SvmFitness])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_dropping_losers_changes_no_wanted_score(kind, n_jobs, always_threaded):
    *data, masks = clustered(300, 3, n_masks=150)
    exact = kind(*data).scores(masks)
    ranked = np.unique(exact)
    own_bounds = np.random.default_rng(1).permutation(exact)
    fitness = kind(*data, n_jobs=n_jobs)
    for options, wanted in [
        ({"bound": 0.0}, exact < 0),
        ({"bound": 0.0, "best": 3, "best_of_batch": True}, exact == ranked[0]),
        ({"bound": ranked[1], "best": 3}, exact <= ranked[1]),
        ({"best": 3}, exact <= ranked[2]),
        ({"bound": ranked[9], "best_of_batch": True}, exact <= ranked[9]),
        ({"bound": own_bounds, "best": 20}, exact <= np.minimum(own_bounds, ranked[19])),
        ({"bound": own_bounds}, exact <= own_bounds),
        ({}, exact > 0),  # what was stopped before must not be remembered as a score
    ]:
        assert fitness.scores(masks, **options).tolist() == np.where(wanted, exact, np.inf).tolist()


def test_of_a_batch_hardly_any_but_the_winner_is_scored_to_the_end():
    *data, masks = clustered(2000, 3, n_masks=30)
    worst_first = masks[np.argsort(-KnnFitness(*data).scores(masks))]
    fitness = KnnFitness(*data, n_jobs=1)
    fitness.scores(worst_first, best=1)
    assert len(fitness._scores) < 10


def test_a_loser_is_not_scored_to_the_end():
    *data, masks = clustered(2000, 3)
    fitness = KnnFitness(*data, n_jobs=1)
    fitness.scores(masks[0], bound=0.02)
    (dropped_at,) = fitness._floors.values()
    assert not fitness._scores
    assert dropped_at < fitness.scores(masks[0])[0] / 2


@pytest.mark.parametrize("kind", [KnnFitness, SvmFitness])
def test_threads_may_share_a_fitness(kind, always_threaded):
    *data, masks = clustered(300, 3, n_masks=24)
    shared = kind(*data, n_jobs=2)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(shared.scores, [masks, masks[::-1], masks, masks[::-1]]))
    expected = kind(*data, n_jobs=1).scores(masks).tolist()
    assert found[0].tolist() == found[3][::-1].tolist() == expected


def test_a_fitness_works_in_another_process():
    *data, masks = clustered(300, 3)
    fitness = KnnFitness(*data)
    (found,) = joblib.Parallel(2, max_nbytes=100)([joblib.delayed(fitness.scores)(masks)])
    assert found.tolist() == fitness.scores(masks).tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": np.full((4, 2), np.nan)}, "missing"),
        ({"values": np.full((4, 2), 1e30)}, "huge"),
        ({"classes": [0, 1]}, "one class for each row"),
        ({"splits": []}, "at least one split"),
        ({"splits": [([0, 9], [1])]}, "below 4"),
        ({"k": 0}, "`k` is 0"),
    ],
)
def test_bad_input_never_reaches_the_kernel(change, message):
    good = {"values": np.eye(4), "classes": [0, 1, 0, 1], "splits": [([0, 1], [2, 3])]}
    with pytest.raises(EnoseError, match=message):
        KnnFitness(**good | change)
