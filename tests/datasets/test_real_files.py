"""Other people's files import to what an independent read of them gives."""

import csv
import json
import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
from natsort import natsorted
from numpy.testing import assert_allclose, assert_array_equal

from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data


def frame(path, **options):
    return pd.read_csv(path, engine="python", **options)


def quoted_serial(path):
    with path.open(newline="") as file:
        rows = [line.strip().split(",") for _, line in csv.reader(file)]
    return np.array([row for row in rows if len(row) == 10], float)


def json_in_csv(path):
    with path.open(newline="") as file:
        rows = [json.loads(text.replace("inf", "NaN")) for _, text in csv.reader(file)]
    return pd.DataFrame(rows).iloc[:, 3:]


def bosch(rows):
    """A row for each whole scan, and a column for each sensor and heater step."""
    keys = ["sensor_index", "heater_profile_step_index"]
    rows = rows.assign(scan=rows.groupby(keys).cumcount())
    table = rows.pivot(index="scan", columns=keys, values="resistance_gassensor")
    return table.sort_index(axis=1).dropna()


def bosch_json(path):
    if path.suffix != ".bmerawdata" or not path.stat().st_size:
        return np.empty((0, 80))
    body = json.loads(path.read_text())["rawDataBody"]
    return bosch(pd.DataFrame(body["dataBlock"], columns=[c["key"] for c in body["dataColumns"]]))


FOLDERS = {
    "logs/bme688_csv": ({}, lambda p: bosch(frame(p))),
    "logs/bme688_ai_studio": ({"label": "^([^/]+)"}, bosch_json),
    "logs/edge_impulse_json": ({}, lambda p: json.loads(p.read_text())["payload"]["values"]),
    "logs/drinks": ({"time_unit": "s"}, lambda p: frame(p, header=None).iloc[:, 1:]),
    "logs/quoted_serial": ({}, quoted_serial),
    "logs/spices": ({"label": "(.+)-"}, lambda p: frame(p).filter(like="sensor")),
    "logs/json_in_csv": ({}, json_in_csv),
    "logs/label_per_row": ({"rate_hz": 1}, lambda p: frame(p).iloc[:, :4]),
    "logs/fixed_width": ({}, lambda p: np.loadtxt(p, skiprows=1)[:, 1:]),
    "logs/bom_iso_time": ({}, lambda p: frame(p).iloc[:, [*range(2, 12), 15, 16, 17]]),
    "logs/date_and_time": ({}, lambda p: frame(p).iloc[:, 4:]),
    "kitchen_smells": ({}, lambda p: np.loadtxt(p, delimiter=",", skiprows=1)[:, 4:]),
    "wine": ({"preset": "wine"}, lambda p: np.loadtxt(p)[:, 2:] * 1000),
}


@pytest.mark.parametrize("name", FOLDERS)
def test_logs(real_data, tmp_path, name):
    options, read = FOLDERS[name]
    import_files(real_data / name, tmp_path / "d", **options)
    files = natsorted((p for p in (real_data / name).rglob("*") if p.is_file()), key=str)
    values = np.vstack([recording.values for recording in load_data(tmp_path / "d").recordings])
    assert_allclose(values, np.vstack([read(path) for path in files]), rtol=1e-15)


def test_the_onset_of_wine_is_found(real_data, tmp_path):
    files = sorted((real_data / "wine").glob("*/*_R01.txt"))
    import_files(files, tmp_path / "d", rate_hz=18.5, channels="3-8")
    for recording in load_data(tmp_path / "d").recordings:
        assert np.bincount(recording.phase) / 18.5 == pytest.approx([10, 80, 90], abs=3)


def test_drift(real_data, tmp_path):
    facts = import_files(real_data / "drift", tmp_path / "d", preset="drift")
    assert list(facts["labels"].values()) == [1936, 3009, 1641, 2565, 2926, 1833]
    assert list(facts["groups"]) == [f"batch{number}" for number in range(1, 11)]
    text = "".join(path.read_text() for path in natsorted((real_data / "drift").iterdir()))
    expected = np.array(re.findall(r":(\S+)", text), float).reshape(-1, 128)
    assert_array_equal(load_data(tmp_path / "d").values, expected)


@pytest.mark.parametrize(
    ("name", "given", "header", "label", "others"),
    [
        ("dermatology.data", "35", 0, 34, []),
        ("german.data-numeric", None, 0, 24, []),
        ("parkinsons.data", "status", 0, 17, [0]),
        ("sonar.csv", None, None, 60, []),
        ("statlog_heart.dat", None, 0, 13, []),
        ("wdbc.data", "2", None, 1, [0]),
        ("wpbc.data", "2", None, 1, [0]),
        ("wine.csv", "last", None, 13, []),
    ],
)
def test_tables(real_data, name, given, header, label, others):
    path = real_data / "tabular" / name
    separator = "," if "," in path.read_text() else r"\s+"
    expected = frame(path, header=header, sep=separator, na_values="?")
    table = load_data(path, given)
    assert_array_equal(table.values, expected.drop(columns=expected.columns[[label, *others]]))
    assert table.labels.tolist() == expected.iloc[:, label].astype(str).tolist()


def test_matlab(real_data):
    path = real_data / "tabular" / "Prostate-GE.mat"
    assert_array_equal(load_data(path).values, scipy.io.loadmat(path)["X"])
