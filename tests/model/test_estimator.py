import numpy as np
import pandas as pd
import pytest
import sklearn
from skl2onnx import to_onnx
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import enose
from enose.backends.onnx import session
from support.tables import planted


def frame_of(table):
    return pd.DataFrame(table.values, columns=table.names)


@parametrize_with_checks([enose.EnoseClassifier()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_it_is_the_model_that_train_writes(tmp_path):
    table, fresh = planted(gap=2, groups=4), planted(gap=2, seed=1)
    summary = enose.train(table, tmp_path / "model", seed=3)
    classifier = enose.EnoseClassifier(random_state=3).fit(
        frame_of(table), table.labels, table.groups
    )
    assert classifier.feature_names_in_[classifier.support_].tolist() == summary["features"]
    nearest = enose.predict(tmp_path / "model", fresh).nearest
    assert classifier.predict(frame_of(fresh)).tolist() == nearest


def test_groups_reach_it_in_cross_validation_and_a_grid_search():
    table = planted(groups=4)
    X, y, groups = frame_of(table), table.labels, table.groups
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(
            enose.EnoseClassifier(), X, y, cv=GroupKFold(2), params={"groups": groups}
        )
    assert scores.min() > 0.9
    search = GridSearchCV(enose.EnoseClassifier(), {"max_sensors": [1, 3]}, cv=GroupKFold(2))
    assert search.fit(X, y, groups=groups).best_params_ == {"max_sensors": 3}


@pytest.mark.parametrize("classifier", ["knn", "svm"])
@pytest.mark.parametrize("given", ["numbers", "frame", "pipeline"])
def test_skl2onnx_converts_it(classifier, given):
    table, fresh = planted(gap=2, features=12), planted(gap=2, features=12, seed=1)
    X, rows, y = table.values.astype("f"), fresh.values.astype("f"), table.labels
    model, feed = enose.EnoseClassifier(classifier=classifier), {"X": rows}
    if given == "frame":
        X, rows = (pd.DataFrame(of).add_prefix("f") for of in (X, rows))
        feed = {name: rows[[name]].to_numpy() for name in rows}
    elif given == "numbers":
        y, rows[0] = 7 - np.unique(y, return_inverse=True)[1], np.nan
    else:
        model = make_pipeline(StandardScaler(), model)
    graph = to_onnx(model.fit(X, y), X[:1])
    labels, unknown, _ = session(graph.SerializeToString()).run(None, feed)
    assert labels.tolist() == model.predict(rows).tolist()
    if given != "pipeline":
        assert unknown[1:].tolist() == model.verdicts(rows).unknown[1:].tolist()


def test_errors_name_parameters_and_not_flags():
    table = planted()
    with pytest.raises(enose.EnoseError, match="max_features") as error:
        enose.EnoseClassifier(max_features=0).fit(table.values, table.labels)
    assert "--" not in str(error.value)


def test_a_random_state_may_be_an_instance_or_none():
    table = planted()
    first, second, _ = (
        enose.EnoseClassifier(random_state=state).fit(table.values, table.labels).deployed_.model_id
        for state in (np.random.RandomState(3), np.random.RandomState(3), None)
    )
    assert first == second
