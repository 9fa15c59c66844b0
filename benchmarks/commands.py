"""Each command's time as a user meets it, from a new process: cold, warm, small and large.

ENOSE_OTHER may name the `enose` command of release 0.2.0, to time `train` beside it.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import enose
from enose.datasets.table import FeatureTable
from enose.datasets.table_file import write_table
from harness import Targets, best_time_s, data_folder

ENOSE = Path(sys.executable).with_name("enose")
targets = Targets()
# Rows, features, classes, and the spread of the class centres: 0 is pure noise.
TABLES = (
    (60, 8, 2, 1.0),
    (200, 6000, 2, 0.2),
    (5000, 32, 50, 1.0),
    (5000, 64, 4, 0.0),
    (14_000, 32, 6, 0.5),
    (140_000, 32, 6, 0.5),
)


def run(*arguments, program=ENOSE, cache=None):
    """Seconds, and peak megabytes."""
    start_s = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | ({"NUMBA_CACHE_DIR": os.path.abspath(cache)} if cache else {})
    process = subprocess.Popen([program, *map(str, arguments)], env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"enose {' '.join(map(str, arguments))} failed")
    return time.perf_counter() - start_s, usage.ru_maxrss / 1000


def show(*arguments):
    time_s, peak_mb = run(*arguments)
    print(
        f"     {' '.join(map(str, arguments))[:60]}: {time_s:.1f} s, {peak_mb:.0f} MB", flush=True
    )
    return time_s, peak_mb


def start_up():
    for words in ("--help", "ports"):
        targets.at_most(words, best_time_s(lambda words=words: run(words), 5), 0.3, " s")
    targets.at_most("demo, first run", run("demo", "--out", "cold")[0], 60, " s")
    show("demo", "--out", "warm")
    show("info", "warm/dataset")
    show("info", "warm/model")
    show("recalibrate", "warm/model", "cold/dataset", "--out", "recalibrated")


def public_data():
    for preset, most_s in (("wine", 15), ("drift", 90)):
        show("import", data_folder() / preset, "--preset", preset, "--out", preset)
        targets.at_most(
            f"train {preset}", show("train", preset, "--out", f"{preset}-model")[0], most_s, " s"
        )
        for engine in ("host", "onnx", "device", "c"):
            show("predict", f"{preset}-model", preset, "--engine", engine)
    show("features", "wine", "--out", "wine.csv")
    for kind in "curves", "pca", "lda", "radar":
        show("plot", "wine", "--kind", kind)
    show("plot", "drift", "--kind", "lda")
    show("export", "wine-model", "--format", "arduino", "--out", "Nose")
    show("recordings", "wine")


def beside_release():
    if "ENOSE_OTHER" not in os.environ:
        return
    programs = {"ours": ENOSE, "other": os.environ["ENOSE_OTHER"]}
    for preset, least, repeats in ("wine", 1.4, 3), ("drift", 2, 1):
        cold_s, warm_s = {}, {}
        for name, program in programs.items():
            run(
                "import",
                data_folder() / preset,
                "--preset",
                preset,
                "--out",
                name + preset,
                program=program,
            )
            train = partial(
                run, "train", name + preset, "--out", "m", "--force", program=program, cache=name
            )
            cold_s[name], warm_s[name] = train()[0], best_time_s(train, repeats)
            print(f"     {name}, train {preset}: {warm_s[name]:.1f} s, first {cold_s[name]:.1f} s")
        targets.at_least(
            f"train {preset}", warm_s["other"] / warm_s["ours"], least, " times faster"
        )
        if preset == "wine":
            ours_s, other_s = (cold_s[name] - warm_s[name] for name in programs)
            targets.at_most(
                f"compiling {ours_s:.1f} s against {other_s:.1f}", ours_s / other_s, 0.5
            )


def made_up_tables():
    rng = np.random.default_rng(0)
    peaks_mb = []
    for rows, features, classes, spread in TABLES:
        labels = np.arange(rows) % classes
        values = spread * rng.normal(size=(classes, features))[labels]
        values += rng.normal(size=values.shape)
        names = tuple(f"s{column // 8}.f{column % 8}" for column in range(features))
        name = f"{rows}x{features}x{classes}"
        write_table(FeatureTable(values, names, labels.astype(str)), f"{name}.csv")
        peaks_mb.append(show("train", f"{name}.csv", "--out", name)[1])
        show("predict", name, f"{name}.csv")
    targets.at_most("memory of train for ten times the rows", peaks_mb[-1] / peaks_mb[-2], 10, "x")


def simulated_recordings():
    for count in (30, 3000):
        name = f"sniffs-{count}"
        with enose.SimulatedBoard() as board:
            labels = ("--label", "coffee", "--label", "mint", "--label", "orange")
            show("capture", "--cycles", count // 3, "--out", name, "--port", board.port, *labels)
            show("features", name, "--out", f"{name}.csv")
            show("train", name, "--out", f"{name}-model")
            show("flash", f"{name}-model", "--port", board.port)
            show("live", "--cycles", 10, "--port", board.port)


if __name__ == "__main__":
    parts = {
        f.__name__: f
        for f in (start_up, public_data, beside_release, made_up_tables, simulated_recordings)
    }
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = f"{folder}/kernels"  # so that the first run is cold
        os.environ["ENOSE_DATA"] = str(data_folder().resolve())
        os.chdir(folder)
        for part in sys.argv[1:] or parts:
            parts[part]()
    targets.exit()
