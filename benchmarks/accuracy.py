"""Held-out accuracy of the default training as deployed on a Pico, beside four peers.

Name parts to run only those: `accuracy.py table unknown`. Figures are means over `--seeds`, by
default 0 to 4. Develop on other seeds, such as 100 and 101.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import enose
from accuracy_peers import PEERS, peer_labels
from accuracy_tasks import (
    BATCHES,
    TASKS,
    Task,
    between,
    from_previous_batches,
    judged,
    own_folds,
    prepared,
    some_bottles,
)
from enose.jobs.training import train_model
from harness import Targets
from public_data import imported

targets = Targets()


def scores(task, seeds):
    """For each seed, in percent: the nearest class is true; then right, unknown, wrong as shown."""
    rows = []
    for seed in seeds:
        splits, shares, models = task.splits(seed), [], {}
        for training, test in splits:
            if (key := training.tobytes()) not in models:
                models[key] = task.model(training, seed)
            true, found = judged(models[key], task.table.rows(test))
            named = ~found.unknown
            shares.append(np.mean([true, true & named, ~named, ~true & named], axis=1))
        rows.append(task.mean(shares, splits))
    return np.array(rows)


def peer_accuracy(peer, task, seeds):
    accuracies = []
    for splits in map(task.splits, seeds):
        if (named := peer_labels(peer, task, splits)) is None:
            return np.nan
        truths = [task.table.labels[test] for _, test in splits]
        accuracies.append(task.mean(list(map(np.mean, map(np.equal, named, truths))), splits))
    return np.mean(accuracies)


def print_row(name, cells):
    texts = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells)
    print(f"{name:26}" + "".join(f"{text:>11}" for text in texts), flush=True)


def table(seeds):
    print_row("", ["enose", "seed range", "right", "unknown", "wrong", *PEERS])
    ours, theirs = {}, {}
    for name, task in TASKS.items():
        by_seed = scores(task, seeds)
        ours[name] = by_seed.mean(axis=0)
        theirs[name] = [peer_accuracy(peer, task, seeds) for peer in PEERS]
        print_row(name, [ours[name][0], np.ptp(by_seed[:, 0]), *ours[name][1:], *theirs[name]])
    for name, (lda, *_) in theirs.items():
        targets.at_least(f"{name}, points above LDA", ours[name][0] - lda, -2)
    others = [name for name, task in TASKS.items() if task.data != "drift"]
    our_mean, means = (np.mean([each[name] for name in others], axis=0) for each in (ours, theirs))
    print_row("mean but for drift", [our_mean[0], "", *our_mean[1:], *means])
    targets.at_least("that mean, points above the best peer", our_mean[0] - np.nanmax(means), 2)
    floors = {"kitchen_smells": 52, "wine": 95.4, "drift, random 30%": 99.08}
    for name, floor in (floors | {"drift, K-1 to K": 84.4, "drift, 1 to K": 63.4}).items():
        targets.at_least(name, ours[name][0], floor, "%")
    bare = scores(replace(TASKS["drift, K-1 to K"], grouped=False), seeds).mean(axis=0)
    for name, shown in ("with groups", ours["drift, K-1 to K"]), ("with none", bare):
        targets.at_least(f"drift, K-1 to K {name}, right", shown[1], 75, "%")
        targets.at_most(f"drift, K-1 to K {name}, wrong", shown[3], 12, "%")


def caps(seeds):
    """Few features, as the ARGWO paper keeps, beside the yardsticks under the same cap."""
    random_rows = TASKS["drift, random 30%"]
    for name, task, cap, floor, yardsticks in [
        ("wine", TASKS["wine"], 12, 95.3, ("forward", "random")),
        ("drift, random 30%", random_rows, 10, 99.08, ("forward", "random")),
        ("the same with no groups", replace(random_rows, grouped=False), 10, 99.08, ()),
        ("drift, K-1 to K", TASKS["drift, K-1 to K"], 32, 84.4, ()),
        ("drift, 1 to K", TASKS["drift, 1 to K"], 32, 63.4, ()),
    ]:
        for selector in ("argwo", *yardsticks):
            capped = replace(task, options={"max_features": cap, "selector": selector})
            accuracy = scores(capped, seeds)[:, 0].mean()
            if selector == "argwo":
                targets.at_least(f"{name}, {cap} features", accuracy, floor, "%")
            else:
                print(f"     {selector}: {accuracy:.2f}%")
    masks = [set(train_model(imported("wine"), seed=seed).deployed.features) for seed in seeds]
    shared = set.intersection(*masks)
    print(f"     wine: every seed keeps {len(shared)} of {len(masks[0])} features")


def novelty_scores(task, seeds):
    """Each split leaves a class out in turn: the AUROC against the rest, and the share caught."""
    rows, labels = [], task.table.labels
    for seed in seeds:
        for turn, (training, test) in enumerate(task.splits(seed), seed):
            tested = np.unique(labels[test])
            left_out = tested[turn % len(tested)]
            known = training[labels[training] != left_out]
            if len(tested) > 1 and len(np.unique(labels[known])) > 1:
                found = judged(task.model(known, seed), task.table.rows(test))[1]
                is_novel = labels[test] == left_out
                auroc = roc_auc_score(is_novel, np.nan_to_num(found.distance))
                rows.append([auroc, found.unknown[is_novel].mean()])
    return 100 * np.mean(rows, axis=0) if rows else np.full(2, np.nan)


def novelty(seeds):
    print_row("a class left out", ["AUROC", "caught"])
    for name, task in TASKS.items():
        print_row(name, novelty_scores(task, seeds))


def unknown(seeds):
    """What `train` prints after three groups or more, and what other groups then get."""

    def three_bottles_a_class(table, seed):
        return [between(table, *some_bottles(table, 3, np.random.default_rng(seed)))]

    def earlier_days(table, _):
        return [between(table, *np.array_split(np.unique(table.groups), 2))]

    for name, task in {
        "drift, three batches to the next": Task("drift", partial(from_previous_batches, count=3)),
        "wine, three bottles a class": Task("wine", three_bottles_a_class),
        "kitchen_smells, three places": Task("kitchen_smells", own_folds),
        "beef, four series": Task("beef", own_folds),
        "home_activity, the first half": Task("home_activity", earlier_days),
    }.items():
        pairs = []
        for seed in seeds:
            for training, test in task.splits(seed):
                outcome = train_model(task.table.rows(training), seed=seed)
                got = judged(outcome.deployed, task.table.rows(test))[1].unknown.mean()
                pairs.append((100 * outcome.result.unknown_share, 100 * got))
        (printed, got), gaps = np.mean(pairs, axis=0), np.ptp(pairs, axis=1)
        claim = f"{name}: printed {printed:.1f}%, got {got:.1f}%, gap"
        targets.at_most(claim, abs(got - printed), 5)
        print(f"     {np.sum(gaps <= 5)} of {len(gaps)} models within 5; at worst {gaps.max():.1f}")


def recalibrated(seeds):
    drift, shares, doubted = prepared("drift").table, [], 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        with tempfile.TemporaryDirectory() as folder:
            old, new = Path(folder, "old"), Path(folder, "new")
            first, *later = (drift.rows(drift.groups == batch) for batch in BATCHES)
            enose.train(first, old, seed=seed)
            for batch in later:
                labelled = np.zeros(len(batch.labels), np.bool_)
                for gas in np.unique(batch.labels):
                    labelled[rng.permutation(np.flatnonzero(batch.labels == gas))[:5]] = True
                adapt = partial(enose.recalibrate, old, batch.rows(labelled), new, force=True)
                try:
                    adapt()
                except enose.EnoseError:
                    doubted += 1
                    adapt(trust_labels=True)
                true, found = judged(enose.read_model(new).deployed, batch.rows(~labelled))
                shares.append([true.mean(), found.unknown.mean()])
    accuracy, withheld = 100 * np.mean(shares, axis=0)
    targets.at_least("drift, batch 1 and 5 labels a gas from K", accuracy, 94, "%")
    print(f"     unknown {withheld:.1f}%; true labels were doubted in {doubted} of {len(shares)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, caps, novelty, unknown, recalibrated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    arguments = parser.parse_args()
    with threadpool_limits(1, "blas"):
        for part in arguments.parts:
            parts[part](arguments.seeds)
    targets.exit()
