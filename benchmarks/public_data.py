"""The public data sets, through the project's own importer."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data
from enose.features.catalogue import PAPER_FEATURES
from enose.features.extraction import extract_features
from harness import data_folder

IMPORT_OPTIONS = {
    "wine": {"preset": "wine"},
    "drift": {"preset": "drift"},
    "kitchen_smells": {"label": r"([^/\\]+?)\.\d+\.csv", "group": r"^([^/\\]+)"},
    "coffee": {"rate_hz": 1},
    "vanilla": {"label": "^([AB])_"},
    "home_activity": {"group": r"(\d{4}-\d\d-\d\d)"},
    "beef": {"group": r"(TS\d)", "channels": "4-12", "label_column": "class"},
}


@cache
def imported(name: str):
    """A dataset of recordings or, for drift, a feature table."""
    with TemporaryDirectory() as folder:
        import_files([data_folder() / name], Path(folder, name), **IMPORT_OPTIONS[name])
        return load_data(Path(folder, name))


def paper_table(preset: str):
    """The ARGWO paper's features: 128 on drift, 96 on wine."""
    data = imported(preset)
    if preset == "drift":
        return data
    names = [f"{channel}.{feature}" for channel in data.channels for feature in PAPER_FEATURES]
    return extract_features(data, names=names)
