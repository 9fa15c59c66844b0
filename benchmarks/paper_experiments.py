"""The experiments behind docs/papers.md, each one `enose compare` command.

    python benchmarks/paper_experiments.py [NAME...] [--runs N] [--jobs N]

runs those whose names start with a NAME (all by default) into results/, and resumes if stopped.
"""

import subprocess
import sys
from pathlib import Path

import click
import pandas as pd
from scipy.io import loadmat

from harness import data_folder

RESULTS = Path("results")
ENOSE = [sys.executable, "-c", "from enose.cli.main import main; main()"]

PAPERS = "--selectors mrmr,svm-rfe,ga,bpso,bgwo,argwo1,argwo2,all"
ABLATIONS = "--selectors bgwo,gwo1,argwo1,gwo2,argwo2,forward,random --classifiers knn"
WITH_YARDSTICKS = f"{PAPERS},forward,random"
HYBRIDS = (
    "--selectors mkmdigwo,mrmr-pso,mrmr-ga,mrmr-bat,mrmr-cuckoo,all --fitness svm --classifiers svm"
)

# The file, how pandas reads it, the label's column, and the columns that are no features.
TABULAR = {
    "dermatology": ("dermatology.data", {}, "Classification", []),
    "wdbc": ("wdbc.data", {"header": None}, 1, [0]),
    "wpbc": ("wpbc.data", {"header": None}, 1, [0, 2]),  # an id, and a time that gives it away
    "parkinsons": ("parkinsons.data", {}, "status", ["name"]),
    "heart": ("statlog_heart.dat", {"sep": r"\s+"}, "Class", []),
    "german": ("german.data-numeric", {"sep": r"\s+"}, "Target", []),
    "uci-wine": ("wine.csv", {"header": None}, 13, []),
    "sonar": ("sonar.csv", {"header": None}, 60, []),
}
TABULAR_NAMES = [*TABULAR, "prostate"]

# The data and the options.
EXPERIMENTS = {
    "wine-paper": ("wine", f"--protocol paper --runs 20 {PAPERS}"),
    "wine-ablations": ("wine", f"--protocol paper --runs 20 {ABLATIONS}"),
    "wine-held-out": ("wine", f"--runs 20 {WITH_YARDSTICKS}"),
    "drift-paper": ("drift", f"--protocol paper --runs 20 {PAPERS}"),
    "drift-ablations": ("drift", f"--protocol paper --runs 20 {ABLATIONS}"),
    "drift-held-out": ("drift", f"--runs 20 --max-queries 2000 {WITH_YARDSTICKS}"),
    "drift-random": ("drift", f"--runs 20 --max-queries 2000 --split random {WITH_YARDSTICKS}"),
    **{f"{name}-paper": (name, f"--protocol paper --runs 10 {HYBRIDS}") for name in TABULAR_NAMES},
    **{f"{name}-held-out": (name, f"--runs 10 {HYBRIDS}") for name in TABULAR_NAMES},
}


def read_tabular(name: str) -> pd.DataFrame:
    folder = data_folder() / "tabular"
    if name == "prostate":
        stored = loadmat(folder / "Prostate-GE.mat")
        return pd.DataFrame(stored["X"]).add_prefix("x").assign(label=stored["Y"].ravel())
    file, options, label, others = TABULAR[name]
    raw = pd.read_csv(folder / file, na_values="?", **options)
    table = raw.drop(columns=[label, *others]).add_prefix("x").assign(label=raw[label])
    return table.assign(group=raw["name"].str.rpartition("_")[0]) if "name" in raw else table


def prepared(name: str) -> Path:
    """The data as enose reads it, made on first use."""
    path = RESULTS / "data" / (f"{name}.csv" if name in TABULAR_NAMES else name)
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    if name in TABULAR_NAMES:
        read_tabular(name).to_csv(path, index=False)
    else:
        source = data_folder() / name
        subprocess.run([*ENOSE, "import", source, "--preset", name, "--out", path], check=True)
    return path


def run_experiment(name: str, *more_options: str) -> None:
    data, options = EXPERIMENTS[name]
    words = ["compare", str(prepared(data)), *options.split(), "--out", str(RESULTS / name)]
    print("enose", *words, *more_options, flush=True)
    subprocess.run([*ENOSE, *words, *more_options], check=True)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--runs", help="Runs of each selector, instead of the paper's number.")
@click.option("--jobs", help="Trials at once.")
def main(names: tuple[str, ...], **options: str | None) -> None:
    more_options = [f"--{option}={value}" for option, value in options.items() if value]
    for name in EXPERIMENTS:
        if name.startswith(names or ""):
            run_experiment(name, *more_options)


if __name__ == "__main__":
    main()
