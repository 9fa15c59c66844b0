"""Amounts on drift and beef, by a model as deployed for a Pico, beside PLS and SVR.

The peers have all the features, on enose's log scales, and are told each row's true gas.
"""

import warnings
from dataclasses import replace
from itertools import pairwise
from tempfile import TemporaryDirectory

import numpy as np
from natsort import natsorted
from sklearn.cross_decomposition import PLSRegression
from sklearn.svm import SVR

from enose import EnoseClassifier, import_files, load_data
from enose.jobs.preparation import prepare
from enose.model.embedding import fit_scaling
from enose.model.training_set import TrainingSet
from harness import Targets, data_folder
from public_data import imported

PEERS = {
    "PLS": lambda rows: PLSRegression(min(10, rows // 2)),
    "SVR": lambda rows: SVR(C=10, epsilon=0.01),
}


def amounts_of(training, test, plan=None):
    """For each method the amount of each test row, and whether enose's interval held it."""
    rows = TrainingSet.of(training)
    model = EnoseClassifier().fit_set(rows, plan)
    verdicts = model.deployed_.classify(test.values[:, model.support_])
    found = {"true": test.amounts, "enose": verdicts.amount}
    low, high = verdicts.amount_interval.T
    found["held"] = (low <= test.amounts) & (test.amounts <= high)
    scaling = fit_scaling(rows)
    for name, make in PEERS.items():
        found[name] = np.full(len(test.labels), np.nan)
        for label in np.intersect1d(training.labels, test.labels):
            seen, asked = (training.labels == label) & (rows.amounts > 0), test.labels == label
            peer = make(seen.sum()).fit(scaling.apply(rows.X[seen]), np.log(rows.amounts[seen]))
            found[name][asked] = np.exp(peer.predict(scaling.apply(test.values[asked])).ravel())
    return found


def report(name, runs, error):
    """All methods are scored on the rows to which enose gave an amount."""
    found = {key: np.concatenate([run[key] for run in runs]) for key in runs[0]}
    given = np.isfinite(found["enose"]) & np.isfinite(found["SVR"])
    errors = {key: error(found[key][given], found["true"][given]) for key in ("enose", *PEERS)}
    coverage = found["held"][given].mean()
    print(
        f"     {name}: " + ", ".join(f"{key} {value:.3f}" for key, value in errors.items()), end=""
    )
    print(f"; the interval held {coverage:.1%}; {1 - given.mean():.1%} got no amount")
    return errors["enose"], coverage


def median_error(given, true):
    return float(np.median(np.abs(given / true - 1)))


def rmse(given, true):
    return float(np.sqrt(np.mean((given - true) ** 2)))


def beef():
    with TemporaryDirectory() as folder:
        options = {"group": r"(TS\d)", "channels": "4-12", "label_column": "class"}
        import_files([data_folder() / "beef"], folder, amount_column="TVC", **options)
        return load_data(folder)


def main():
    warnings.filterwarnings("ignore", "y residual is constant")  # PLS, on a gas of one amount
    targets, drift = Targets(), imported("drift")
    drift = drift.rows(np.isfinite(drift.amounts))
    bare, runs = replace(drift, groups=None), []
    for seed in range(5):
        tested = np.random.default_rng(seed).random(len(bare.labels)) < 0.3
        runs.append(amounts_of(bare.rows(~tested), bare.rows(tested)))
    error, coverage = report("drift, a random 30%", runs, median_error)
    targets.at_most("median error on a random 30%", error, 0.03)
    coverages = {"a random 30%": coverage}

    batches = natsorted(set(drift.groups.tolist()))
    pairs = [
        (drift.rows(drift.groups == a), drift.rows(drift.groups == b)) for a, b in pairwise(batches)
    ]
    runs = [amounts_of(old, new.rows(np.isin(new.labels, old.labels))) for old, new in pairs]
    error, coverages["the next batch"] = report("drift, the next batch", runs, median_error)
    targets.at_most("median error on the next batch", error, 0.22)

    place = np.array([batches.index(group) for group in drift.groups.tolist()])
    pairs = [(drift.rows(place < n), drift.rows(place == n)) for n in range(3, len(batches))]
    runs = [amounts_of(*pair) for pair in pairs]
    coverages["the batch after three or more"] = report(
        "drift, after all earlier batches", runs, median_error
    )[1]

    prepared = prepare(beef(), None, None)
    for name, labels in ("with its grades", prepared.table.labels), ("alone", None):
        table = replace(
            prepared.table,
            labels=np.full(len(prepared.table.labels), "") if labels is None else labels,
        )
        series = [table.groups == group for group in np.unique(table.groups)]
        runs = [amounts_of(table.rows(~of), table.rows(of), prepared.plan) for of in series]
        error, coverages[f"beef {name}"] = report(f"beef {name}, an unseen series", runs, rmse)
        targets.at_most(f"RMSE of the log count {name}", error, 0.5)
    for name, coverage in coverages.items():
        targets.check(f"the interval holds 85 to 95% on {name}", 0.85 <= coverage <= 0.95)
    targets.exit()


if __name__ == "__main__":
    main()
