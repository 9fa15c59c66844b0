"""Held-out accuracy of the default training, as deployed on a Pico: the mean of five seeds.

The method was fixed on drift batches 1 to 5 and on 19 of the 28 wine bottles. Figures for the rest
are printed beside the whole. Name parts to run only those: `accuracy.py wine unknown`.
"""

import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from enose.training.fitting import fit_model
from enose.training.options import TrainOptions
from enose.training.recipes import Target
from enose.training.rows import Rows
from enose.training.run import train_model
from enose.training.searches import Searches
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import enose
from enose.features.extraction import columns_of
from enose.hardware.chips import model_budget_bytes
from enose.model.pipeline import deploy
from harness import Targets
from public_data import imported

SEEDS = range(5)
MORE_SEEDS = range(5, 15)  # on wine, `random` varies by over a point from seed to seed
FIRST_UNTOUCHED_BATCH = 6
YARDSTICKS = ("forward", "random")
targets = Targets()
public = cache(imported)


def batch(number):
    return public("drift").rows(public("drift").groups == f"batch{number}")


def random_split(seed, grouped=True):
    table = public("drift") if grouped else replace(public("drift"), groups=None)
    rows = np.arange(len(table.labels))
    halves = train_test_split(rows, test_size=0.3, stratify=table.labels, random_state=seed)
    return [table.rows(np.sort(half)) for half in halves]


def fitted_to(table, **options):
    """The model that `train` deploys, but for its validation, which may widen `unknown`."""
    target = Target(model_budget_bytes("pico"))
    return deploy(fit_model(Rows.of(table), Searches(TrainOptions(**options)), target).fitted)


def score(model, table):
    """Percent right by the nearest class, and percent unknown."""
    verdicts = model.classify(table.values[:, columns_of(table.names, model.features)])
    right = np.array(model.labels)[verdicts.nearest] == table.labels
    return 100 * right.mean(), 100 * verdicts.unknown.mean()


def _compare(name, ours, selector, theirs):
    """The default must beat `random`, and may tie with `forward`."""
    lead = round(ours - theirs, 6)
    holds = lead > 0 if selector == "random" else lead >= 0
    targets.check(f"{name}: {ours:.2f}%, {selector} {theirs:.2f}%", holds)


def wine():
    def runs(seeds=SEEDS, **options):
        return [train_model(public("wine"), TrainOptions(seed=s, **options)).facts for s in seeds]

    def mean(facts, field="accuracy"):
        return 100 * np.mean([each[field] for each in facts])

    capped = runs(max_features=12)
    targets.at_least("wine, unseen bottles, 12 features", mean(capped), 95, "%")
    untouched = sorted(capped[0]["by_group"])[2::3]
    bottles = [facts["by_group"][bottle] for facts in capped for bottle in untouched]
    rest = np.average([b["accuracy"] for b in bottles], weights=[b["rows"] for b in bottles])
    print(f"     untouched bottles {rest:.1%}; unknown {mean(capped, 'unknown_share'):.1f}%")
    print(f"     baseline alone {mean(capped, 'baseline_accuracy'):.1f}%")
    for name, facts in {"defaults": runs(), "3 sensors": runs(max_sensors=3)}.items():
        print(f"     {name}: {mean(facts):.1f}%, unknown {mean(facts, 'unknown_share'):.1f}%")
    ours = capped + runs(MORE_SEEDS, max_features=12)
    for selector in YARDSTICKS:
        theirs = runs([*SEEDS, *MORE_SEEDS], max_features=12, selector=selector)
        for count in (len(SEEDS), len(ours)):
            name = f"wine, 12 features, {count} seeds"
            _compare(name, mean(ours[:count]), selector, mean(theirs[:count]))


def random_rows():
    def mean(grouped=True, **options):
        splits = [random_split(seed, grouped) for seed in SEEDS]
        models = [fitted_to(splits[s][0], max_features=10, seed=s, **options) for s in SEEDS]
        return np.mean([score(models[seed], splits[seed][1]) for seed in SEEDS], axis=0)

    for name, grouped in (("no groups", False), ("batches as groups", True)):
        right, unknown = mean(grouped)
        targets.at_least(f"drift, random 30%, 10 features, {name}", right, 99.3, "%")
        print(f"     unknown {unknown:.1f}%")
    for selector in YARDSTICKS:
        _compare("drift, random 30%, 10 features", right, selector, mean(selector=selector)[0])


def _report_batches(name, scores, target):
    """`scores` is seeds x batches 2 to 10 x (right, unknown)."""
    right, unknown = np.mean(scores, axis=0).T
    targets.at_least(name, right.mean(), target, "%")
    rest = right[FIRST_UNTOUCHED_BATCH - 2 :].mean()
    print(f"     by batch {right.round(1)}; untouched {rest:.1f}%; unknown {unknown.mean():.1f}%")


def later_batches():
    batches = {number: batch(number) for number in range(1, 11)}
    later = range(2, 11)
    models = [{k: fitted_to(batches[k - 1], max_features=32, seed=s) for k in later} for s in SEEDS]
    previous = [[score(own[k], batches[k]) for k in later] for own in models]
    _report_batches("drift, batch K-1 to K, 32 features", previous, 82)
    first = [[score(own[2], batches[k]) for k in later] for own in models]
    _report_batches("drift, batch 1 to K, 32 features", first, 60)


def recalibrated():
    scores = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        with tempfile.TemporaryDirectory() as folder:
            old, new = Path(folder, "old"), Path(folder, "new")
            enose.train(batch(1), old, seed=seed)
            scores.append([])
            for table in map(batch, range(2, 11)):
                labelled = np.zeros(len(table.labels), np.bool_)
                for gas in np.unique(table.labels):
                    labelled[rng.permutation(np.flatnonzero(table.labels == gas))[:5]] = True
                enose.recalibrate(old, table.rows(labelled), new, force=True)
                scores[-1].append(score(enose.read_model(new).deployed, table.rows(~labelled)))
    _report_batches("drift, batch 1 and 5 labels a gas from K", scores, 93)


def _left_out(grouped, seeds, **options):
    """Percent unknown of the gas that was left out, of the others, and in the validation."""
    shares = []
    for seed in seeds:
        training, test = random_split(seed, grouped)
        for gas in np.unique(test.labels):
            others = training.rows(training.labels != gas)
            outcome = train_model(others, TrainOptions(seed=seed, **options))
            parts = test.rows(test.labels == gas), test.rows(test.labels != gas)
            unknowns = [score(outcome.deployed, part)[1] for part in parts]
            shares.append([*unknowns, 100 * outcome.facts["unknown_share"]])
    return np.mean(shares, axis=0)


def _report_unknown(name, grouped):
    caught, known, held_out = _left_out(grouped, SEEDS)
    targets.at_least(f"drift, a gas left out is unknown, {name}", caught, 80, "%")
    targets.at_most(f"drift, known gases are unknown, {name}", known, 5, "%")
    print(f"     known gases from other times, as `train` reports: {held_out:.1f}%")


def unknown():
    _report_unknown("batches as groups", True)


def ungrouped_unknown():
    _report_unknown("no groups", False)


def lenient_unknown():
    caught, known, held_out = _left_out(True, SEEDS[:1], unknown_share=0.04)
    print(
        f"     batches as groups, --unknown-share 0.04: {caught:.1f}% caught, {known:.1f}% of "
        f"known gases, {held_out:.1f}% in unseen batches"
    )


if __name__ == "__main__":
    accuracies = wine, random_rows, later_batches, recalibrated
    parts = {f.__name__: f for f in (*accuracies, unknown, ungrouped_unknown, lenient_unknown)}
    with threadpool_limits(1, "blas"):
        for part in sys.argv[1:] or parts:
            parts[part]()
    targets.exit()
