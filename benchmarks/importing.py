"""Import against pandas, growth with the size of the data, and how soon limits are refused."""

import shutil
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data
from enose.errors import EnoseError
from enose.formats.limits import MAX_CHANNELS, MAX_FILE_BYTES, MAX_LINE_BYTES
from harness import Targets, best_time_s, data_folder

MOST_GROWTH = 13  # for ten times the data, with room for noise
RANDOM = np.random.default_rng(0)
POOLS: list[pyarrow.MemoryPool] = []  # a pool must outlive what was taken from it


def import_afresh(source: Path, out: Path, **options: object) -> None:
    shutil.rmtree(out, ignore_errors=True)
    import_files(source, out, **options)


def copy_with_pandas(source: Path, out: Path) -> None:
    out.mkdir(exist_ok=True)
    for path in source.glob("*/*.txt"):
        pd.read_csv(path, sep="\t", header=None).to_csv(out / path.name, index=False)


def write_log(path: Path, rows: int, channels: int = 8) -> Path:
    values = np.round(RANDOM.normal(500, 5, (rows, channels)), 3)
    frame = pd.DataFrame(values).add_prefix("MQ")
    frame.insert(0, "time_s", np.arange(rows) / 10)
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)
    return path


def write_logs(folder: Path, files: int) -> Path:
    for number in range(files):
        write_log(folder / f"smell{number % 5}" / f"{number}.csv", 300)
    return folder


def write_features(path: Path, rows: int, features: int) -> Path:
    frame = pd.DataFrame(np.round(RANDOM.normal(0, 1, (rows, features)), 5)).add_prefix("S.f")
    frame.assign(label=RANDOM.choice(["tea", "rum"], rows)).to_csv(path, index=False)
    return path


def peak_mb(work: Callable[[], object]) -> float:
    """Python's and NumPy's peak plus Arrow's, which need not fall at the same moment."""
    usual = pyarrow.default_memory_pool()
    POOLS.append(pyarrow.proxy_memory_pool(usual))
    pyarrow.set_memory_pool(POOLS[-1])
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] + POOLS[-1].max_memory()
    tracemalloc.stop()
    pyarrow.set_memory_pool(usual)
    return peak / 1e6


def check_growth(targets: Targets, name: str, small: Callable, large: Callable) -> None:
    """By processor time, which other work on the machine disturbs least."""
    small_s, large_s = (
        min(timeit.repeat(work, timer=time.process_time, repeat=2, number=1))
        for work in (small, large)
    )
    targets.at_most(
        f"{name}, {small_s:.3g} s to {large_s:.3g} s", large_s / small_s, MOST_GROWTH, "x"
    )


def check_wine(targets: Targets, scratch: Path) -> None:
    wine, out = data_folder() / "wine", scratch / "wine"
    ours_s = best_time_s(partial(import_afresh, wine, out, preset="wine"), 2)
    pandas_s = best_time_s(partial(copy_with_pandas, wine, scratch / "pandas"), 2)
    name = f"wine import, {ours_s:.2f} s against {pandas_s:.2f} s for pandas to read and write"
    targets.at_least(name, pandas_s / ours_s, 1, "x")
    ours_s = best_time_s(partial(load_data, out))
    pandas_s = best_time_s(lambda: [pd.read_csv(path) for path in (out / "data").iterdir()])
    name = f"wine loading, {ours_s:.2f} s against {pandas_s:.2f} s for pandas"
    targets.at_least(name, pandas_s / ours_s, 1, "x")


def check_sizes(targets: Targets, scratch: Path) -> None:
    outs = [scratch / "small", scratch / "large"]
    shapes = {
        "300 to 3,000 files": [write_logs(scratch / f"files{n}", n) for n in (300, 3000)],
        "50,000 to 500,000 rows": [write_log(scratch / f"{n}.csv", n) for n in (50_000, 500_000)],
    }
    for name, sources in shapes.items():
        imports = [partial(import_afresh, *pair) for pair in zip(sources, outs, strict=True)]
        check_growth(targets, f"import of {name}", *imports)
        check_growth(targets, f"loading of {name}", *(partial(load_data, out) for out in outs))
    small_mb, large_mb = map(peak_mb, imports)
    name = f"memory for that import, {small_mb:.0f} MB to {large_mb:.0f} MB"
    targets.at_most(name, large_mb / small_mb, MOST_GROWTH, "x")
    for name, sizes in {
        "table of 14,000 to 140,000 rows x 32": [(14_000, 32), (140_000, 32)],
        "table of 100 rows x 600 to 6,000": [(100, 600), (100, 6000)],
    }.items():
        paths = [write_features(scratch / f"{r}x{f}.csv", r, f) for r, f in sizes]
        check_growth(targets, name, *(partial(load_data, path) for path in paths))


def check_limits(targets: Targets, scratch: Path) -> None:
    with (scratch / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    (scratch / "line.csv").write_text("1," * 10 * MAX_LINE_BYTES, encoding="utf-8")
    write_log(scratch / "wide.csv", 1000, 4 * MAX_CHANNELS)
    for name, file_name in {"file size": "huge", "line length": "line", "channels": "wide"}.items():
        start_s = time.perf_counter()
        try:
            import_files(scratch / f"{file_name}.csv", scratch / "refused")
            targets.check(f"the limit on {name} is enforced", False)
        except EnoseError:
            targets.at_most(
                f"refusal past the limit on {name}", time.perf_counter() - start_s, 1, " s"
            )


if __name__ == "__main__":
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        for check in (check_wine, check_sizes, check_limits):
            check(targets, Path(folder))
    targets.exit()
