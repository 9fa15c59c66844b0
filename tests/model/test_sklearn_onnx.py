import pytest
from skl2onnx import to_onnx
from sklearn.model_selection import GridSearchCV

import enose
from enose.backends.onnx import session
from support.tables import planted


@pytest.mark.parametrize("searched", [False, True])
def test_it_converts_in_a_grid_search_and_without_a_zipmap(searched):
    model = type(f"Unmet{searched}", (enose.EnoseClassifier,), {})()  # new to skl2onnx
    model = GridSearchCV(model, {"max_features": [2, 4]}, cv=2) if searched else model
    table = planted(gap=2, features=12)
    X = table.values.astype("f")
    model.fit(X, table.labels)
    for _ in "first", "again":
        graph = to_onnx(model, X[:1], options={"zipmap": False})
        labels = session(graph.SerializeToString()).run(None, {"X": X})[0]
        assert labels.tolist() == model.predict(X).tolist()
