from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from enose.backends import backends, host
from enose.backends import onnx as onnx_engine
from enose.backends.agreement import check_agreement
from enose.errors import EnoseError
from enose.model.axes import Axes
from enose.model.deployment.budget import Budget, heap_bytes, max_vectors
from enose.model.embedding import Embedding
from enose.model.heads.knn import Knn
from enose.model.heads.svm import Svm
from enose.model.onnx.stages import build_onnx
from enose.model.pipeline import deploy
from enose.model.stages import Hyperparameters, fit_stages
from enose.model.training_set import TrainingSet
from support.models import blobs, fit, pipeline_of, with_limit


def plain(classifier, labels, dimensions=1, **fields):
    embedding = Embedding(np.zeros(dimensions), np.zeros(dimensions), np.ones(dimensions))
    names = tuple(f"x{axis}" for axis in range(dimensions))
    return deploy(pipeline_of(tuple(labels), names, embedding, classifier, **fields))


def on_a_line(places, labels, k, **fields):
    names, classes = np.unique(list(labels), return_inverse=True)
    return plain(Knn(np.array(places, float)[:, None], classes, k), names.tolist(), **fields)


def agreed_answers(deployed, rows):
    expected = host.answers(deployed, rows)
    for engine in "onnx", "device":
        assert backends()[engine].answers(deployed, rows).tobytes() == expected.tobytes(), engine
    return expected


def slow_knn(distances, classes, k):
    voters = distances <= np.sort(distances)[k - 1]
    return min(
        set(classes[voters]),
        key=lambda of: (-np.sum(voters & (classes == of)), distances[classes == of].min(), of),
    )


@pytest.mark.usefixtures("micropython")
@pytest.mark.parametrize("kind", ["knn", "svm"])
@pytest.mark.parametrize(
    ("features", "classes", "options"),
    [
        (1, 2, {"k": 1}),
        (6, 2, {"project": True, "k": 2}),
        (11, 5, {"log": True, "project": True, "k": 7}),
        (4, 3, {"project": True, "k": 15}),
        (8, 50, {"log": True, "k": 3, "C": 1000}),
        (700, 3, {}),
    ],
)
def test_the_engines_agree_to_the_last_digit(kind, features, classes, options):
    values, labels = blobs(300, features, classes)
    curve = (0.1, 0.35, 0.4, 0.97)
    fitted = fit(values[:150], labels[:150], kind, confidence_curve=curve, **options)
    threshold = np.median(deploy(fitted).classify(values[150:]).distance)
    deployed = deploy(with_limit(fitted, threshold))
    answers = agreed_answers(deployed, np.r_[values, 4 * values[:20], -1e20 * values[:20]])
    assert 0 < answers["unknown"][150:300].mean() < 1


@settings(max_examples=150)
@given(st.integers(1, 8), st.integers(1, 9), st.integers(1, 60), st.integers(0, 999))
def test_the_pruned_search_is_exact_among_many_ties(dimensions, k, count, seed):
    rng = np.random.default_rng(seed)
    half = rng.integers(-2, 3, (count, dimensions))
    edge = 20 * np.eye(1, dimensions)  # with the mirror image, this puts whole numbers on the grid
    prototypes = np.r_[half, edge, -half, -edge]
    classes = rng.integers(0, 4, len(prototypes))
    deployed = plain(Knn(prototypes, classes, k), "abcd", dimensions)
    queries = rng.integers(-3, 4, (30, dimensions))
    distances = cdist(queries, prototypes)
    verdicts = deployed.classify(queries)
    k = min(k, len(classes))
    assert verdicts.nearest.tolist() == [slow_knn(row, classes, k) for row in distances]
    assert verdicts.distance == pytest.approx(distances.min(axis=1))


@pytest.mark.parametrize(("near", "far"), ["ab", "ba"])
def test_ties_do_not_favour_a_class(near, far):
    tied_vote = on_a_line([1, -2, 9, -8], [near, far, far, near], k=2)
    tied_last = on_a_line([1, -2, 2, -1.5, 30, -29.5], [far, near, near, "c", far, far], k=3)
    for deployed in tied_vote, tied_last:
        assert deployed.labels[agreed_answers(deployed, [[0.0]])["nearest"][0]] == near


def test_a_circular_svm_vote_goes_to_the_nearest_vector():
    vectors = np.array([[-1.0], [0.0], [1.0]])
    svm = Svm(vectors, np.arange(3), np.zeros((2, 3)), np.array([1.0, -1.0, 1.0]), 1.0)
    assert agreed_answers(plain(svm, "abc"), vectors)["nearest"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("cost", [0.1, 10])
def test_the_svm_is_scikit_learns(classes, cost):
    values, labels = blobs(900, 5, classes)
    fitted = fit(values[:300], labels[:300], "svm", C=cost)
    points = fitted.embedding.apply(values)
    svc = SVC(C=cost, gamma=fitted.classifier.gamma, decision_function_shape="ovo")
    decisions = svc.fit(points[:300], labels[:300]).decision_function(points).reshape(900, -1)
    verdicts = deploy(fitted).classify(values)
    clear = verdicts.margin > 0.03  # it won every pair, so no tie rule came into it
    assert clear.mean() > 0.8
    assert (verdicts.nearest == svc.predict(points))[clear].all()
    if classes == 2:
        assert verdicts.margin == pytest.approx(np.abs(decisions[:, 0]).clip(0, 1), abs=0.03)


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize("deviations", [0, 3, 8])
def test_rows_from_another_day_keep_the_float_models_class(project, deviations):
    values, labels = blobs(900, 10, 6, spread=0.5)
    fitted = fit(values[:300], labels[:300], project=project)
    shift = np.random.default_rng(0).choice([-1, 1], (600, 10)) * values.std(axis=0)
    moved = values[300:] + deviations * shift
    distances = cdist(fitted.embedding.apply(moved), fitted.classifier.vectors)
    expected = [slow_knn(row, labels[:300], 5) for row in distances]
    assert np.mean(deploy(fitted).classify(moved).nearest == expected) > 0.97


@pytest.mark.parametrize("kind", ["knn", "svm"])
@pytest.mark.parametrize("project", [False, True])
def test_far_and_not_finite_rows_are_unknown(kind, project):
    values, labels = blobs()
    deployed = deploy(fit(values, labels, kind, project=project, unknown_distance=40.0))
    rows = np.tile(values[0], (8, 1))
    rows[1:, 0] = 1e3, -1e15, 3e38, 1e300, np.nan, np.inf, -np.inf
    answers = agreed_answers(deployed, rows)
    assert answers["unknown"].tolist() == [0] + [1] * 7
    assert (answers["nearest"] >= 0).tolist() == [True] * 4 + [False] * 4


@pytest.mark.parametrize("kind", ["knn", "svm"])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_novelty_score_is_as_the_docs_say(kind, classes):
    values, labels = blobs(400, 6, classes, spread=0.3)
    fitted = fit(values[:200], labels[:200], kind, project=True)
    verdicts = deploy(fitted).classify(values[200:])
    expected = cdist(fitted.embedding.apply(values[200:]), fitted.classifier.vectors).min(axis=1)
    assert verdicts.distance == pytest.approx(expected, rel=0.01, abs=0.01)


@pytest.mark.usefixtures("micropython")
@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_axes_that_the_classifier_does_not_read_add_to_the_novelty_score(kind):
    values, labels = blobs(400, 12, 3)
    rows = TrainingSet.from_arrays(values[:200], tuple("abcdefghijkl"), labels[:200])
    fitted = with_limit(fit_stages(rows, Hyperparameters(kind, 0.3, 200, seed=0)), 1.5)
    points, vectors = fitted.embedding.apply(values[200:]), fitted.classifier.vectors
    assert vectors.shape[1] == 2 < points.shape[1]
    expected = cdist(points, np.pad(vectors, ((0, 0), (0, points.shape[1] - 2)))).min(axis=1)
    assert deploy(fitted).classify(values[200:]).distance == pytest.approx(expected, rel=0.01)
    assert 0 < agreed_answers(deploy(fitted), values[200:])["unknown"].mean() < 1


@pytest.mark.parametrize("gap", [1e-6, 1, 1e4])
@pytest.mark.parametrize("limit", [1e-3, 10, 1e5])
def test_the_novelty_score_overflows_nowhere_and_hides_no_far_row(gap, limit):
    deployed = on_a_line([0.0, gap, 3 * gap], "abc", 1, unknown_distance=limit)
    answers = agreed_answers(deployed, [[0.4 * gap], [2 * gap], [1e30], [-1e30]])
    assert answers["unknown"][2:].all()


def test_the_confidence_belongs_to_the_label_shown():
    curve = (0.0, 0.2, 1.0)
    deployed = on_a_line([0, 1, 2, 3, 4], "aaaab", 5, unknown_distance=2, confidence_curve=curve)
    verdicts = deployed.classify([[0], [8]])
    assert verdicts.margin.tolist() == [0.8, 0.8]
    assert verdicts.nearest_confidence.tolist() == [0.68, 0.68]
    assert verdicts.confidence.tolist() == [0.68, 0.875]
    assert deployed.device.classify([8]) == ("unknown", "a", 875)


def test_onnx_gives_any_label_as_text_with_standard_operators():
    labels = ["unknown", '<b>=1+1 "☕😀"']
    deployed = plain(Knn(np.array([[0.0], [1.0]]), np.arange(2), 1), labels, unknown_distance=1)
    onnx_bytes = build_onnx(deployed)
    graph = onnx.load_from_string(onnx_bytes)
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""}
    rows = np.array([[0], [1], [9], [np.nan]], np.float32)
    shown, nearest, *_ = onnx_engine.session(onnx_bytes).run(None, {"features": rows})
    assert shown.tolist() == [*labels, "unknown (no class)", "unknown (no class)"]
    assert nearest.tolist() == [*labels, labels[1], ""]
    agreed_answers(deployed, rows)


def test_the_agreement_check_notices_another_graph():
    values, labels = blobs()
    deployed, other = deploy(fit(values, labels)), deploy(fit(values, labels[::-1]))
    assert check_agreement(deployed, values).complete
    agreement = check_agreement(replace(deployed, read_onnx=lambda: build_onnx(other)), values)
    assert agreement.agreed["onnx"] < agreement.agreed["device"] == agreement.rows
    assert not agreement.complete


def test_the_id_follows_the_content():
    fitted = fit(*blobs())
    renamed = replace(fitted, features=fitted.features[::-1])
    others = [renamed, with_limit(fitted, 3), fit(*blobs(seed=1))]
    assert deploy(fitted).model_id == deploy(fit(*blobs())).model_id
    assert len({deploy(each).model_id for each in [fitted, *others]}) == 4


@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_max_vectors_fills_the_budget(kind):
    axes = Axes.of(12, 6)
    count = max_vectors(kind, 12 * ["x"], axes, "abcdef", Budget(30_000))
    sizes = [
        heap_bytes(kind, 12 * ["x"], axes, "abcdef", None, count + more, True) for more in (0, 1)
    ]
    assert sizes[0] <= 30_000 < sizes[1]
    assert max_vectors(kind, 6000 * ["x"], axes, "abcdef", Budget(30_000)) == 0


def test_rows_of_the_wrong_width_are_refused():
    with pytest.raises(EnoseError, match="rows of 6 features"):
        deploy(fit(*blobs())).classify(np.zeros((2, 5)))


@pytest.mark.parametrize("seed", range(8))
def test_the_integer_embedding_is_the_float_one_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    width, project = rng.integers(1, 40), bool(seed % 2)
    sizes, spreads = 10 ** rng.uniform(-20, 20, width), 10 ** rng.uniform(-3.5, 0.5, width)
    labels = np.arange(200) % 4
    noise = rng.normal(size=(4, width))[labels] + rng.normal(size=(200, width))
    values = (rng.choice([-1, 1], width) * sizes * np.exp(spreads * noise)).astype("f")
    values[:, ::5] = noise[:, ::5]
    fitted = fit(values[:100].astype(float), labels[:100], log=seed < 6, project=project)
    deployed, points = deploy(fitted), fitted.embedding.apply(values)
    expected = cdist(points, fitted.classifier.vectors).min(axis=1)
    inside = np.linalg.norm(points, axis=1) < 3 * np.linalg.norm(points[:100], axis=1).max()
    assert deployed.classify(values).distance[inside] == pytest.approx(expected[inside], abs=0.05)
    wild = values[:60] * 10 ** rng.uniform(-30, 12, (60, width)) * rng.integers(-1, 2, (60, width))
    agreed_answers(deployed, np.r_[values, wild])
