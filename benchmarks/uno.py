"""Models of four sensors from `train --board uno`, in their example sketch on an emulated Uno.

The sizes are of the whole sketch, with the Arduino core and Serial. Needs Debian's AVR tools.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from enose.backends.c.library import export_c, sketch_size
from enose.jobs.training import train
from enose.model.folder import read_model
from harness import Targets
from public_data import imported

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.exported import uno_sniffs
from support.uno import Uno, sizes


def as_an_uno_reads(dataset):
    """The first four sensors over loads of their mean resistance, in counts at 10 Hz."""
    loads = np.mean([each.values[0, :4] for each in dataset.recordings], axis=0)
    recordings = []
    for each in dataset.recordings:
        time_s = np.arange(0, each.time_s[-1], 0.1)
        rows = np.searchsorted(each.time_s, time_s)
        counts = (1023 * loads / (loads + each.values[rows, :4])).round()
        recordings.append(replace(each, time_s=time_s, phase=each.phase[rows], values=counts))
    return replace(dataset, channels=dataset.channels[:4], recordings=tuple(recordings), units=())


def measure(targets, uno, folder, name, dataset, **options):
    unbounded = train(dataset, folder / "model", force=True, **options)
    result = train(dataset, folder / "model", force=True, board="uno", **options)
    model = read_model(folder / "model").deployed
    export_c(model, folder / "Nose", arduino=True, force=True)
    firmware = uno.build(folder / "Nose/examples/Classify/Classify.ino", folder / "Nose")
    counts = dataset.recordings[0].values
    run = uno.run(firmware, np.r_[np.tile(counts[:10], (15, 1)), counts, counts[-30:]], 0.1)
    flash_bytes, ram_bytes = sizes(firmware)
    print(f"{name}: {len(model.features)} features, {model.n_vectors} vectors")
    is_default = "classifier" not in options
    targets.at_most("flash", flash_bytes / 1000, 22 if is_default else 32.256, " kB")
    targets.at_most("static RAM", ram_bytes / 1000, 1.4, " kB")
    targets.at_most("the slowest sample, with its verdict", run.longest_busy_ms, 100, " ms")
    targets.check("it gave a verdict", any(not line.startswith("#") for line in run.lines))
    print(f"     stack {run.stack_bytes} bytes; estimated {sketch_size(model)}")
    print(f"     held-out accuracy {result['accuracy']:.1%}", end="; ")
    print(f"for a Pico {unbounded['accuracy']:.1%}, with {len(unbounded['features'])} features")


def main():
    targets, wine = Targets(), as_an_uno_reads(imported("wine"))
    with tempfile.TemporaryDirectory() as name:
        uno, folder = Uno(name), Path(name)
        measure(targets, uno, folder, "Wine", wine)
        measure(targets, uno, folder, "Wine, SVM", wine, classifier="svm")
        measure(targets, uno, folder, "Wine as a stream", wine, window_s=20)
        measure(targets, uno, folder, "Made-up sniffs", uno_sniffs(20, (10, 30, 60)))
    targets.exit()


if __name__ == "__main__":
    main()
