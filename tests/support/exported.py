"""Models to export as C, and a program that feeds samples to the exported calls."""

import itertools
import json
import subprocess
from pathlib import Path

import numpy as np

from enose.backends.c.library import export_c
from enose.datasets.recording import Dataset, Recording
from enose.features.catalogue import feature_names
from enose.features.extraction import extract_features
from enose.features.limits import with_limits
from enose.features.plan import plan_for
from enose.model.pipeline import deploy
from enose_shared import health
from enose_shared.sniff import Sniff
from support.models import fit
from support.uno import STRICT

SANITIZED = [*STRICT, "-pedantic", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

_MAIN = r"""
#include <stdio.h>
#include "enose.h"

int main(void) {
    unsigned long time_us;
    int phase, was_ready = 0;
    float readings[ENOSE_CHANNELS], features[ENOSE_FEATURES];
    for (int sample = 0; scanf("%lu %d", &time_us, &phase) == 2; sample++) {
        for (int channel = 0; channel < ENOSE_CHANNELS; channel++) {
            if (scanf("%f", &readings[channel]) != 1) return 1;
        }
        int ready = phase < 0 ? enose_sample(readings, phase == -2)
                              : enose_add(time_us, (enose_phase)phase, readings);
        if (ready && !was_ready) {
            enose_verdict verdict;
            enose_judge(&verdict);
            enose_features(features);
            printf("{\"sample\": %d, \"label\": \"", sample);
            for (char *byte = verdict.label; *byte; byte++) printf("%02x", *byte & 255);
            printf("\", \"fault\": \"%s %s\", \"moved\": %d, \"features\": [",
                   verdict.fault_channel, verdict.fault, verdict.baseline_moved);
            for (int n = 0; n < ENOSE_FEATURES; n++) printf("%s\"%g\"", n ? "," : "", features[n]);
            puts("]}");
        }
        was_ready = ready;
    }
    return 0;
}
"""
NO_PHASE, PRESSED = -1, -2  # in place of a phase: `enose_sample` keeps the cycle


def model_of(dataset, names=None, kind="knn"):
    """By default it has every feature there is."""
    plan = with_limits(plan_for(dataset), dataset)
    names = names or feature_names(plan)
    table = extract_features(dataset, plan, names)
    options = {"names": names, "k": 3, "project": True, "log": True}
    return deploy(fit(table.values, table.labels, kind, **options), plan)


class Program:
    """The export of a model, built with every check."""

    def __init__(self, model, folder, start="onset"):
        source = export_c(model, Path(folder, "export"), start=start).folder / "src"
        Path(folder, "main.c").write_text(_MAIN, encoding="utf-8")
        build = ["cc", "-std=c99", *SANITIZED, f"-I{source}", "main.c", source / "enose.c", "-lm"]
        subprocess.run(build, cwd=folder, check=True)
        self._program = Path(folder, "a.out")

    def verdicts(self, times_us, phases, readings):
        samples = zip(times_us, phases, readings.tolist(), strict=True)
        lines = (" ".join(map(str, [time % 2**32, phase, *row])) for time, phase, row in samples)
        printed = subprocess.check_output(self._program, input="\n".join(lines).encode())
        verdicts = list(map(json.loads, printed.splitlines()))
        for verdict in verdicts:
            verdict["label"] = bytes.fromhex(verdict["label"]).decode()
            verdict["features"] = list(map(float, verdict["features"]))
        return verdicts


SMELLS = {"coffee": (0.9, 0.3, 0.5, 0.2), "tea": (0.3, 0.8, 0.4, 0.5), "wine": (0.5, 0.5, 0.9, 0.9)}


def counts_of(label, rng, lengths_s=(3, 4, 5)):
    """A made-up sniff on four MQ modules at 10 Hz: its phases, and what an Uno's ADC reads."""
    baseline_s, exposure_s, recovery_s = lengths_s
    time_s = np.arange(round(10 * sum(lengths_s))) / 10 - baseline_s + 0.01
    rise = 1 - np.exp(-time_s.clip(0, exposure_s)[:, None] / (exposure_s / np.array([3, 4, 5, 6])))
    fall = np.exp(-(time_s - exposure_s).clip(0)[:, None] / (recovery_s / 8))
    response = rise * fall * np.array(SMELLS.get(label, [0] * 4)) * rng.normal(1, 0.06, 4)
    counts = np.array([210, 330, 150, 270]) * (1 + response) + rng.normal(0, 0.7, response.shape)
    return np.digitize(time_s, [0, exposure_s]).astype(np.uint8), counts.round()


def uno_sniffs(repeats=8, lengths_s=(3, 4, 5), seed=0):
    rng, recordings = np.random.default_rng(seed), []
    for repeat, label in itertools.product(range(repeats), SMELLS):
        phases, counts = counts_of(label, rng, lengths_s)
        time_s = np.arange(len(counts)) / 10
        name = f"{label}-{repeat}"
        recordings.append(Recording(name, label, f"day{repeat % 4}", time_s, phases, counts))
    return Dataset(("MQ2", "MQ3", "MQ5", "MQ135"), tuple(recordings))


def board_verdicts(model, times_us, phases, readings):
    """What the shared Python gives, in the form of `Program.verdicts`."""
    sniff, verdicts, was_ready = Sniff(model.device), [], False
    for number, sample in enumerate(zip(times_us, phases, readings.tolist(), strict=True)):
        sniff.add(int(sample[0]), int(sample[1]), sample[2])
        if sniff.ready() and not was_ready:
            code, channel = sniff.fault() or (None, "")
            verdict = {"sample": number, "label": sniff.verdict()[0]}
            verdict["fault"] = f"{channel} {health.NAMES[code] if code else ''}"
            verdicts.append(
                verdict | {"moved": sniff.baseline_moved(), "features": sniff.features()}
            )
        was_ready = sniff.ready()
    return verdicts
