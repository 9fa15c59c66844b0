"""The classifiers and the features on an emulated Pico: time in its cycles at 125 MHz, and heap.

Needs ENOSE_PICO_FIRMWARE, and arm-none-eabi-gcc to build emlearn's C code as the peer.
"""

import json
import struct
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import m2cgen
import numpy as np
from sklearn.svm import SVC

from enose.board.flashing.sources import firmware_files
from enose.features.catalogue import channel_features
from enose.features.costs import sample_cost_us
from enose.features.extraction import extract_features, samples_of
from enose.features.plan import SniffPlan
from enose.model.pipeline import deploy
from enose_shared.embedding import MIDDLE
from enose_shared.phases import EXPOSURE
from harness import Targets
from peers import emlearn_knn
from pico_firmware import default_model
from public_data import imported

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.models import fit
from support.pico import Pico, cross_compile
from support.pico_firmware import precompiled

QUERIES = 20
PRELUDE = """
import gc, json, struct, sys, time
from array import array
from enose_shared.heads import Verdict
from enose_shared.model import load
from enose_shared.sniff import Sniff

def used_bytes():
    gc.collect()
    return gc.mem_alloc()

def timed(times_us, call, *arguments):
    start = time.ticks_us()
    result = call(*arguments)
    times_us.append(time.ticks_diff(time.ticks_us(), start))
    return result

def records(layout):
    with open("data", "rb") as file:
        while record := file.read(struct.calcsize(layout)):
            yield struct.unpack(layout, record)
"""
CLASSIFY = """
m = load("model")
name, head = m.heads[0]
judge = sys.modules["enose_shared.heads." + name].judge
scaled, point = array("i", range(10)), array("H", range(m.embedding.dimensions))
items = open("items", "rb").read()
out = {"labels": [], "whole": [], "vote": [], "peer": [], "peer_classes": []}
for row in records("<10f"):
    out["labels"].append(timed(out["whole"], m.classify, row)[1])
    m.embed(m.embedding, array("i", struct.pack("<10f", *row)), scaled, point)
    timed(out["vote"], judge, head, scaled, point, Verdict())
    if items:
        query = array("h", [step - 32768 for step in point])
        out["peer_classes"].append(timed(out["peer"], emlearn, items, query))
print(json.dumps(out))
"""
SNIFF = """
before = used_bytes()
first = Sniff(load("model"))  # which loads the code, so that the second takes only its own heap
with_code = used_bytes() - before
times = array("i", range(%d))
before = used_bytes()
sniff = Sniff(load("model"))
for number, sample in enumerate(records("<6fiB")):
    start = time.ticks_us()
    sniff.add(sample[6], sample[7], sample)
    times[number] = time.ticks_diff(time.ticks_us(), start)
heap = used_bytes() - before
out = {"times": list(times), "heap": heap, "code": with_code - heap, "verdict": [], "classify": []}
out["features"] = sniff.features()
timed(out["verdict"], sniff.verdict)
timed(out["classify"], sniff.model.classify, out["features"])
print(json.dumps(out))
"""


@cache
def firmware():
    """As `enose flash` sends it, but compiled here, since that is slow to emulate."""
    return precompiled(firmware_files({}))


def boot(deployed, data, **files):
    pico = Pico(firmware() | {"model": deployed.device_bytes, "data": data, **files})
    pico.run(PRELUDE)
    return pico


def mean_ms(times_us):
    return float(np.mean(times_us)) / 1000


def report_ms(targets, name, times_us, target_ms):
    if target_ms:
        targets.at_most(name, mean_ms(times_us), target_ms, " ms")
    else:
        print(f"     {name}: {mean_ms(times_us):.3g} ms")


def classify(targets, name, fitted, queries, target_ms=None):
    deployed = deploy(fitted)
    is_knn, head = deployed.kind == "knn", deployed.device.heads[0][1]
    rows = np.array(head.prototypes if is_knn else head.vectors, np.int64).reshape(head.count, -1)
    items = np.r_[rows[:, :10].ravel() - MIDDLE, rows[:, 10]].astype("<i2").tobytes()
    pico = boot(deployed, queries.astype("<f4").tobytes(), items=items if is_knn else b"")
    if is_knn:
        emlearn_knn.install(pico, deployed.n_vectors, deployed.dimensions, fitted.classifier.k)
    out = json.loads(pico.run(CLASSIFY))
    host = deployed.classify(queries).nearest
    same = sum(deployed.labels[of] == label for of, label in zip(host, out["labels"], strict=True))
    name = f"{name}, {deployed.n_vectors} x {deployed.dimensions}"
    whole = f"{name}, from raw features to label and confidence"
    report_ms(targets, whole, out["whole"], target_ms)
    print(
        f"     search and vote {mean_ms(out['vote']):.3g} ms, slowest {max(out['vote']) / 1000:.3g}"
    )
    if is_knn:
        agreed = np.count_nonzero(host == out["peer_classes"])
        print(
            f"     emlearn's C: {mean_ms(out['peer']):.3g} ms, same class {agreed} of {len(host)}"
        )
    targets.check(f"the host's class on {same} of {len(host)}", same == len(host))


def m2cgen_ms(fitted, values, labels, queries):
    """Its source does not fit the board's heap, so it is compiled ahead like ours."""
    svc = SVC(C=10, gamma=fitted.classifier.gamma).fit(fitted.embedding.apply(values), labels)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "peer.py")
        source.write_text(m2cgen.export_to_python(svc), encoding="utf-8")
        pico = Pico({"peer.mpy": cross_compile(source, "armv6m")})
    rows = fitted.embedding.apply(queries[:3]).tolist()
    timing = f"start = time.ticks_us()\nfor row in {rows}: peer.score(row)\n"
    return int(pico.run(f"import peer, time\n{timing}print(time.ticks_us() - start)")) / 3000


def classifiers(targets, drift):
    rng = np.random.default_rng(0)
    order = rng.permutation(len(drift.values))
    values = drift.values[order][:, rng.choice(drift.values.shape[1], 10, replace=False)]
    labels, queries = drift.labels[order], values[-QUERIES:]
    for name, log in ("KNN on drift", False), ("KNN on drift's logs", True):
        classify(targets, name, fit(values[:500], labels[:500], log=log), queries, 0.975)
    classify(targets, "KNN on drift, 15 voters", fit(values[:500], labels[:500], k=15), queries)
    noise = rng.normal(size=(500 + QUERIES, 10))
    classify(targets, "KNN on random points", fit(noise[:500], labels[:500]), noise[500:])
    for rows in range(100, 1000):
        svm = fit(values[:rows], labels[:rows], "svm", log=True)
        if len(svm.classifier.vectors) >= 100:
            break
    classify(targets, "SVM of 6 classes on drift's logs", svm, queries, 10)
    print(f"     m2cgen: {m2cgen_ms(svm, values[:rows], labels[:rows], queries):.3g} ms")


def model_of(wine, plan, names):
    table = extract_features(wine, plan, names)
    return deploy(fit(table.values, table.labels, names=names), plan)


def sniff(targets, name, wine, deployed, target_ms=None):
    plan, names = deployed.plan, deployed.features
    table = extract_features(wine, plan, names)
    first = samples_of(wine.recordings[0], plan)
    count = round(plan.rate_hz * (plan.baseline_s + plan.exposure_s + plan.recovery_s)) or 74
    samples = list(zip(*first, strict=True))[:count]
    count = len(samples)
    data = b"".join(struct.pack("<6fiB", *values, time, phase) for time, phase, values in samples)
    out = json.loads(boot(deployed, data).run(SNIFF % count))
    times_us = np.array(out["times"])[first.phases[:count] > 0]
    exposed_us = np.array(out["times"])[first.phases[:count] == EXPOSURE]
    report_ms(targets, f"{name}, a sample during exposure", exposed_us, target_ms)
    print(f"     the search's estimate {sample_cost_us(names, plan) / 1000:.3g} ms", end="; ")
    print(f"from gas-on to the end {mean_ms(times_us):.3g} ms")
    gap = np.abs(out["features"] - table.values[0]) / table.values.std(axis=0)
    print(f"     slowest {times_us.max() / 1000:.3g} ms, garbage collection included", end="; ")
    print(f"single floats move a feature by up to {gap.max():.1g} of its deviation")
    print(f"     a verdict from raw features {mean_ms(out['classify']):.3g} ms", end="; ")
    print(f"with the features and the sensors' checks {mean_ms(out['verdict']):.3g} ms")
    targets.at_most("heap of model and sniff, against its bound", out["heap"], deployed.heap_bytes)
    print(f"     and {out['code']} bytes for the code that it loads")


def shortened(wine):
    """Every tenth sample, so that a sniff takes seconds to emulate. A sample costs no less."""
    thin = slice(None, None, 10)
    recordings = [
        replace(each, time_s=each.time_s[thin], phase=each.phase[thin], values=each.values[thin])
        for each in wine.recordings
    ]
    return replace(wine, recordings=tuple(recordings))


def main():
    targets = Targets()
    classifiers(targets, imported("drift"))
    wine = shortened(imported("wine"))
    rng = np.random.default_rng(0)
    cycle = SniffPlan("cycle", wine.channels, 1.85, 10, 80, 90)
    window = SniffPlan("window", wine.channels, 1.85, window_s=40)
    for name, plan, ms in ("12 features of wine", cycle, 2.5), ("12 window features", window, 1.9):
        names = [
            f"{each}.{feature}" for each in wine.channels for feature in channel_features(plan)
        ]
        chosen = rng.choice(names, 12, replace=False).tolist()
        sniff(targets, name, wine, model_of(wine, plan, chosen), ms)
    costly = [
        f"{each}.{feature}" for each in wine.channels for feature in ("t90", "log_ema_fall_10")
    ]
    sniff(targets, "12 costly features that share nothing", wine, model_of(wine, cycle, costly), 2)
    default = default_model()
    name = f"the default wine model, {len(default.features)} features"
    sniff(targets, name, wine, default)
    targets.exit()


if __name__ == "__main__":
    main()
