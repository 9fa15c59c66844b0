"""The exported ONNX KNN against skl2onnx's own, and the host's engine against scikit-learn."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from enose.backends.onnx import session as onnx_session
from enose.model.onnx.graph import OPSET
from enose.model.onnx.stages import build_onnx
from enose.model.pipeline import deploy
from harness import Targets, best_time_s

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.models import blobs, fit


def one_row_ms(onnx_bytes, rows):
    session = onnx_session(onnx_bytes)
    feeds = [{session.get_inputs()[0].name: row[None].astype(np.float32)} for row in rows]
    return 1e3 * best_time_s(lambda: [session.run(None, feed) for feed in feeds]) / len(rows)


def main():
    targets = Targets()
    for classes in 6, 50:
        values, labels = blobs(10_020, 10, classes)
        fitted = fit(values[20:], labels[20:])
        ours_ms = one_row_ms(build_onnx(deploy(fitted)), values[:20])
        targets.at_most(f"ONNX KNN, 10,000 x 10, {classes} classes, one row", ours_ms, 1, " ms")
        points = fitted.embedding.apply(values).astype(np.float32)
        stock = KNeighborsClassifier(5).fit(points[20:], labels[20:])
        graph = to_onnx(stock, points[:1], target_opset=OPSET, options={"zipmap": False})
        print(
            f"     skl2onnx's own graph: {one_row_ms(graph.SerializeToString(), points[:5]):.3g} ms"
        )

    values, labels = blobs(52_000, 10, 6)
    for kind in "knn", "svm":
        fitted = fit(values[:2000], labels[:2000], kind)
        deployed, points = deploy(fitted), fitted.embedding.apply(values)
        peer = (
            KNeighborsClassifier(5) if kind == "knn" else SVC(C=10, gamma=fitted.classifier.gamma)
        )
        peer.fit(points[:2000], labels[:2000])
        ours_s = best_time_s(partial(deployed.classify, values[2000:]))
        peer_s = best_time_s(partial(peer.predict, points[2000:]))
        name = f"host {kind}, {deployed.n_vectors} x 10, 50,000 rows in {ours_s:.2g} s"
        targets.at_least(f"{name}, against scikit-learn", peer_s / ours_s, 1, " times")
    targets.exit()


if __name__ == "__main__":
    main()
