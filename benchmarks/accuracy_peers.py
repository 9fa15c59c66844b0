"""The peers' labels on a task's splits. PEER_CACHE names a folder that keeps them between runs."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from joblib import Memory
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from accuracy_tasks import prepared
from enose_shared.phases import BASELINE

CLASSIFIERS = {
    "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "SVM": SVC(C=10),
    "forest": RandomForestClassifier(random_state=0),
}
PEERS = (*CLASSIFIERS, "MiniRocket")
CURVE_POINTS = {"cycle": 128, "window": 16}
remembered = Memory(os.environ.get("PEER_CACHE"), verbose=0).cache


def peer_labels(peer, task, splits):
    """For each split. None for MiniRocket on a table, or with no AEON_PYTHON to run it."""
    table = task.table
    if peer in CLASSIFIERS:
        return _on_features(CLASSIFIERS[peer], table.values, table.labels, splits)
    if prepared(task.data).dataset and "AEON_PYTHON" in os.environ:
        return _minirocket(_curves(prepared(task.data)), table.labels, splits)
    return None


@remembered
def _on_features(classifier, values, labels, splits):
    model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), clone(classifier))
    return [model.fit(values[rows], labels[rows]).predict(values[test]) for rows, test in splits]


@remembered
def _minirocket(curves, labels, splits):
    roles = np.zeros((len(splits), len(labels)), np.int8)
    for row, (training, test) in zip(roles, splits, strict=True):
        row[training], row[test] = 1, 2
    with TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(given, curves=curves, labels=labels, roles=roles)
        script = Path(__file__).parent / "peers" / "minirocket.py"
        subprocess.run([os.environ["AEON_PYTHON"], "-I", script, given, found], check=True)
        with np.load(found) as predictions:
            return list(predictions.values())


def _curves(data):
    """Rows x channels x points: log readings less the baseline. A stream is cut into its rows."""
    curves = []
    for number, n_rows in zip(*np.unique(data.table.recordings, return_counts=True), strict=True):
        recording = data.dataset.recordings[number]
        whole = np.isfinite(recording.values).all(axis=1)
        logs, clean_air = np.log1p(recording.values[whole]), recording.phase[whole] == BASELINE
        if clean_air.any():
            logs -= logs[clean_air].mean(axis=0)
        for part in np.array_split(logs, n_rows):
            places = np.linspace(0, len(part) - 1, CURVE_POINTS[data.plan.mode])
            curves.append([np.interp(places, np.arange(len(part)), each) for each in part.T])
    return np.array(curves)
