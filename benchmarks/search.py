"""The search on drift and wine (7:3 split, 40 wolves, 30 iterations, warm, no polish).

Peers: mealpy's GWO over scikit-learn's KNN for the whole search, scikit-learn and faiss for
single masks, and `cross_val_score` for the SVM fitness. mealpy pins an old NumPy, so uv makes
it an environment of its own. With --quick, mealpy does one iteration on drift and its time is
scaled up, which checks the script but is no figure to publish.
"""

import json
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import sklearn
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.svm import SVC

from enose.selection.base import standardise
from enose.selection.fitness import KnnFitness, SvmFitness
from enose.selection.search import run_search
from enose.selection.searches.gwo import grey_wolves
from enose.selection.selectors import ARGWOSelector
from harness import Targets, best_time_s
from peers.knn import faiss_errors, scikit_learn_errors
from public_data import paper_table

MEALPY = [
    *("uv", "run", "--quiet", "--no-project", "--isolated", "--python", "3.11"),
    *("--with", "mealpy==3.0.3", "--with", f"scikit-learn=={sklearn.__version__}"),
    Path(__file__).parent / "peers" / "mealpy_gwo.py",
]
MASKS_PER_SIZE = 5


def prepared(preset: str) -> tuple:
    table = paper_table(preset)
    classes = np.unique(table.labels, return_inverse=True)[1]
    split = train_test_split(
        np.arange(len(classes)), test_size=0.3, stratify=classes, random_state=0
    )
    return standardise(table.values), classes, [split]


def our_search_s(name: str, values, classes, splits) -> float:
    """The mean over three seeds of a whole `fit`, index and all."""
    times_s = []
    for seed in range(3):
        selector = ARGWOSelector(cv=splits, polish=False, random_state=seed)
        times_s.append(best_time_s(partial(selector.fit, values, classes)))
        kept = selector.support_.sum()
        print(f"     {name}, seed {seed}: fitness {selector.fitness_:.4f}, {kept} features")
    return float(np.mean(times_s))


def mealpy_s(name: str, values, classes, splits, n_iterations: int) -> float:
    ((training, test),) = splits
    with TemporaryDirectory() as folder:
        data = Path(folder, "data.npz")
        np.savez(data, values=values, classes=classes, training=training, test=test)
        result = json.loads(subprocess.check_output([*MEALPY, data, str(n_iterations)]))
    print(f"     {name}, mealpy: fitness {result['fitness']:.4f}, {result['n_features']} features")
    return result["time_s"] * 31 / (n_iterations + 1)


def mean_time_s(count_errors, masks) -> tuple[float, list[int]]:
    """Each mask is new to the code that scores it. The first only warms up."""
    count_errors(masks[0])
    time.sleep(0.3)  # the last peer's threads spin for a while
    start_s = time.perf_counter()
    errors = [int(count_errors(mask)) for mask in masks[1:]]
    return (time.perf_counter() - start_s) / len(errors), errors


def single_masks(targets: Targets, values, classes, splits) -> None:
    rng = np.random.default_rng(0)
    fitness = KnnFitness(values, classes, splits)

    def our_errors(mask):
        fitness.forget()  # there is only one mask of 128
        return fitness.count_errors(mask)[0]

    for size in (8, 32, 128):
        masks = [rng.permutation(128) < size for _ in range(MASKS_PER_SIZE + 1)]
        ours_s, ours = mean_time_s(our_errors, masks)
        learn_s, learn = mean_time_s(partial(scikit_learn_errors, values, classes, splits), masks)
        singles = values.astype(np.float32)
        faiss_s, faiss = mean_time_s(partial(faiss_errors, singles, classes, splits), masks)
        name = (
            f"one mask of {size}: {ours_s * 1e3:.1f} ms; scikit-learn {learn_s * 1e3:.0f} ms, "
            f"faiss {faiss_s * 1e3:.0f} ms; speed-up"
        )
        targets.at_least(name, min(learn_s, faiss_s) / ours_s, 8, "x")
        targets.check(f"  errors {ours}; scikit-learn {learn}, faiss {faiss}", ours == learn)


class CrossValidated:
    """The SVM fitness as it is usually written. The folds are equal, so their mean is pooled."""

    def __init__(self, values, classes, splits):
        self.n_features = values.shape[1]
        self.values, self.classes, self.splits = values, classes, splits

    def scores(self, masks, *_, **__):
        svm = SVC(gamma="auto")
        accuracies = [
            cross_val_score(svm, self.values[:, mask], self.classes, cv=self.splits).mean()
            for mask in masks
        ]
        return 0.99 * (1 - np.array(accuracies)) + 0.01 * masks.mean(axis=1)


def svm_search(targets: Targets, name: str, values, classes, n_wolves, n_iterations) -> None:
    """One thread each, since libsvm has only one."""
    splits = list(KFold(10, shuffle=True, random_state=0).split(values))
    rule = partial(grey_wolves, n_wolves=n_wolves, n_iterations=n_iterations)
    SvmFitness(values, classes, splits).scores(np.arange(values.shape[1]) < 2)
    times_s, scores = [], []
    for kind in (partial(SvmFitness, n_jobs=1), CrossValidated):
        start_s = time.perf_counter()
        scores.append(run_search(rule, kind(values, classes, splits), seed=0).score)
        times_s.append(time.perf_counter() - start_s)
    claim = (
        f"SVM search on {name}, ten folds, {n_wolves} x {n_iterations}: {times_s[0]:.2f} s "
        f"(fitness {scores[0]:.5f}); cross_val_score {times_s[1]:.1f} s ({scores[1]:.5f}); speed-up"
    )
    targets.at_least(claim, times_s[1] / times_s[0], 5, "x")


if __name__ == "__main__":
    targets = Targets()
    data = {name: prepared(name) for name in ("drift", "wine")}
    ours_s = {name: our_search_s(name, *data[name]) for name in data}
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes / 1e6
    targets.at_most("peak memory of this process, after both searches", peak_mb, 1000, " MB")
    single_masks(targets, *data["drift"])
    for name, target in (("wine", 100), ("drift", 200)):
        n_iterations = 1 if name == "drift" and "--quick" in sys.argv else 30
        peer_s = mealpy_s(name, *data[name], n_iterations)
        claim = f"search on {name}: {ours_s[name]:.3f} s; mealpy {peer_s:.1f} s; speed-up"
        targets.at_least(claim, peer_s / ours_s[name], target, "x")
    svm_search(targets, "wine", *data["wine"][:2], 40, 10)
    values, classes, [(shuffled, _)] = data["drift"]
    svm_search(
        targets, "3,000 rows of drift", values[shuffled[:3000]], classes[shuffled[:3000]], 5, 2
    )
    targets.exit()
