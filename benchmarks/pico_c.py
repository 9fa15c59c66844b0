"""The exported C beside emlearn's and m2cgen's, on an emulated Pico, in its cycles at 125 MHz.

enose's time is that of `enose_classify`, from raw features to label and confidence. The peers are
given points that are already scaled. Needs ENOSE_PICO_FIRMWARE and arm-none-eabi-gcc.
"""

import json
import sys
import tempfile
from pathlib import Path

import m2cgen
import numpy as np
from sklearn.svm import SVC

from enose.backends.c.library import export_c
from enose.model.pipeline import deploy
from enose_shared.embedding import MIDDLE
from harness import Targets
from peers import emlearn_knn, thumb
from public_data import imported

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.models import fit
from support.pico import Pico

QUERIES = 20
TIMING = """
import time
classes = bytearray(%d)
start = time.ticks_us()
run(classes)
print([time.ticks_diff(time.ticks_us(), start), list(classes)])
"""


def table(kind, name, values):
    return f"static {kind} {name}[] = {{{', '.join(map(repr, np.ravel(values).tolist()))}}};\n"


def timed(source, classify, headers="."):
    """The mean microseconds, and the classes. `classify` is C that sets `classes[row]`."""
    pico = Pico()
    loop = f"for (int row = 0; row < {QUERIES}; row++) {{ {classify} }}"
    thumb.install(
        pico, "run", f"{source}{thumb.ENTRY}(char *classes) {{ {loop} return 0; }}", headers
    )
    time_us, classes = json.loads(pico.run(TIMING % QUERIES))
    return time_us / QUERIES, classes


def ours(deployed, queries):
    source = '#include "enose.c"\n' + table("float", "rows", deployed.as_singles(queries))
    classify = """
        enose_verdict verdict;
        enose_classify(rows + row * ENOSE_FEATURES, &verdict);
        classes[row] = verdict.nearest;
    """
    with tempfile.TemporaryDirectory() as folder:
        return timed(source, classify, export_c(deployed, folder).folder / "src")


def emlearns(fitted, queries):
    deployed = deploy(fitted)
    head = deployed.device.heads[0][1]
    rows = np.array(head.prototypes, np.int64).reshape(head.count, -1)[:, :-1]
    points = []
    for query in queries:
        deployed.device.judge(query)
        points.append(np.array(deployed.device._point[: head.dimensions], np.int64) - MIDDLE)
    source = emlearn_knn.SOURCE % (head.count, head.dimensions, head.k)
    source += table("int16_t", "items", np.r_[rows[:, :-1].ravel() - MIDDLE, rows[:, -1]])
    source += table("int16_t", "points", points)
    classify = "classes[row] = predict(items, points + row * DIMENSIONS);"
    return timed(source, classify, emlearn_knn.HEADERS)


def m2cgens(fitted, values, labels, queries):
    svc = SVC(C=10, gamma=fitted.classifier.gamma).fit(fitted.embedding.apply(values), labels)
    source = m2cgen.export_to_c(svc) + table("double", "points", fitted.embedding.apply(queries))
    classify = f"""
        enum {{ CLASSES = {len(svc.classes_)} }};
        double decisions[CLASSES * CLASSES], *next = decisions;
        int votes[CLASSES] = {{0}};
        score(points + row * {values.shape[1]}, decisions);
        for (int a = 0; a < CLASSES; a++)
            for (int b = a + 1; b < CLASSES; b++) votes[*next++ > 0 ? a : b]++;
        for (int a = 0; a < CLASSES; a++) if (votes[a] > votes[classes[row]]) classes[row] = a;
    """
    return timed(source, classify)


def compare(targets, name, fitted, queries, peer, peers_result, target):
    deployed = deploy(fitted)
    (time_us, classes), (peers_us, peers_classes) = ours(deployed, queries), peers_result
    name = f"{name}, {deployed.n_vectors} x {deployed.dimensions}"
    targets.at_least(f"{name}, against {peer}", peers_us / time_us, target, " times")
    same = np.count_nonzero(np.equal(classes, peers_classes))
    print(
        f"     {time_us / 1000:.3g} ms and {peers_us / 1000:.3g} ms; same class {same} of {QUERIES}"
    )
    targets.check("the host's classes", classes == deployed.classify(queries).nearest.tolist())


def main():
    targets, drift, rng = Targets(), imported("drift"), np.random.default_rng(0)
    order = rng.permutation(len(drift.values))
    values = drift.values[order][:, rng.choice(drift.values.shape[1], 10, replace=False)]
    labels, noise = drift.labels[order], rng.normal(size=(500 + QUERIES, 10))
    for name, points, log, target in (
        ("KNN on drift", values, False, 5),
        ("KNN on drift's logs", values, True, 5),
        ("KNN on random points", noise, False, 2),
    ):
        fitted, queries = fit(points[:500], labels[:500], log=log), points[-QUERIES:]
        compare(targets, name, fitted, queries, "emlearn", emlearns(fitted, queries), target)
    rows, queries = slice(110), values[-QUERIES:]
    fitted = fit(values[rows], labels[rows], "svm", log=True)
    peers_result = m2cgens(fitted, values[rows], labels[rows], queries)
    compare(targets, "SVM on drift's logs", fitted, queries, "m2cgen", peers_result, 5)
    targets.exit()


if __name__ == "__main__":
    main()
