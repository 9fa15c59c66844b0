"""The dataset folder keeps what it was given, however the writing ends."""

import csv
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from enose.datasets.editing import edit_recordings, list_recordings, read_chosen
from enose.datasets.index import read_index
from enose.datasets.loading import load_data
from enose.datasets.recording import Recording
from enose.datasets.store import describe_dataset
from enose.datasets.writer import DatasetWriter
from enose.errors import EnoseError
from enose.formats.csv_text import as_text, from_text
from enose_shared.phases import STREAM
from support.made_up_logs import snapshot, write

CHANNELS = ("MQ-3", "=A1, \u00e9")
VALUES = np.array([[1 / 3, 1e-7], [np.nan, -2.5e12], [7.0, 1234.5]])
SNIFF = Recording("one", "=caf\u00e9", "day 1", np.arange(3) / 4, np.arange(3, dtype="u1"), VALUES)


@pytest.fixture
def folder(tmp_path):
    with DatasetWriter(tmp_path / "d", CHANNELS) as writer:
        writer.add(SNIFF)
    return tmp_path / "d"


def assert_holds_the_sniff(folder):
    dataset = load_data(folder)
    (recording,) = dataset.recordings
    assert dataset.channels == CHANNELS
    for field, value in vars(SNIFF).items():
        assert_array_equal(getattr(recording, field), value)


def test_a_recording_comes_back_exactly(folder):
    assert_holds_the_sniff(folder)
    facts = describe_dataset(folder)
    assert (facts["recordings"], facts["samples"], facts["labels"]) == (1, 3, {SNIFF.label: 1})


def test_no_cell_starts_a_formula(folder):
    for path in folder.rglob("*.csv"):
        rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        assert not any(cell.startswith("=") for row in rows for cell in row)


@given(st.text("'=+-@1a \t"))
def test_guarded_text_comes_back(text):
    assert from_text(as_text(text)) == text
    assert not as_text(text).startswith(("=", "@", "\t"))


@pytest.mark.parametrize(
    ("separator", "mark", "encoding"),
    [(";", ",", "cp1252"), (",", ".", "utf-8-sig"), ("\t", ",", "utf-16")],
)
def test_a_dataset_saved_again_by_a_spreadsheet_opens(folder, separator, mark, encoding):
    for path in folder.rglob("*.csv"):
        rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
        if path.name != "index.csv":
            rows[1:] = [
                [cell.replace(".", mark).replace("e-", "E-0") for cell in r] for r in rows[1:]
            ]
        with path.open("w", encoding=encoding, newline="") as file:
            saved = [[cell.lstrip("'") for cell in row] for row in rows]
            csv.writer(file, delimiter=separator).writerows([*saved, [""] * len(rows[0])])
    assert_holds_the_sniff(folder)


def test_samples_are_on_the_disk_as_they_arrive(folder):
    with DatasetWriter(folder, CHANNELS) as writer:
        part = writer.begin("tea", "day 2")
        part.append(0.0, 0, [1.5, 2.5])
        assert read_chosen(folder, [2]).recordings[0].values.tolist() == [[1.5, 2.5]]
        assert describe_dataset(folder)["cut"] == 1
        part.finish()
        assert describe_dataset(folder)["labels"] == {SNIFF.label: 1, "tea": 1}


def test_a_long_capture_is_checked_on_some_of_its_rows(tmp_path):
    noise = np.random.default_rng(0).integers(100, 200, (2000, 127))
    with DatasetWriter(tmp_path, [f"S{number}" for number in range(128)]) as writer:
        part = writer.begin("air")
        for sample, values in enumerate(noise.tolist()):
            part.append(sample / 4, STREAM, [7, *values])
        part.finish()
    assert [entry.faults for entry in read_index(tmp_path)] == ["S0: stuck"]
    assert describe_dataset(tmp_path)["rate_hz"] == 4
    assert list(load_data(tmp_path).recordings[0].faults) == ["S0"]


@pytest.mark.parametrize(("missed", "status"), [(1, "ok"), (9, "gaps")])
def test_a_recording_with_many_gaps_is_not_trained_on(folder, missed, status):
    with DatasetWriter(folder, CHANNELS) as writer:
        part = writer.begin("tea")
        for sample in range(50):
            part.append(sample, 1, [1, 2])
        assert part.finish(missed).status == status
    assert len(load_data(folder).recordings) == 1 + (status == "ok")
    assert describe_dataset(folder)["missed_samples"] == missed


def test_ctrl_c_keeps_captured_samples_and_drops_a_half_done_import(folder):
    with pytest.raises(KeyboardInterrupt), DatasetWriter(folder, CHANNELS) as writer:
        writer.add(replace(SNIFF, name="two"))
        writer.begin("tea").append(0, 0, [1, 2])
        raise KeyboardInterrupt
    assert_holds_the_sniff(folder)
    assert [(r["status"], r["samples"]) for r in list_recordings(folder)] == [("ok", 3), ("cut", 1)]


CAPTURE = """
import sys
from enose.datasets.writer import DatasetWriter
{prepare}
with DatasetWriter(sys.argv[1], ["a"]) as writer:
    for length in (5, 5, 1000):
        part = writer.begin("tea")
        for sample in range(length):
            part.append(sample, 0, [sample + 0.125])
        if length > 5:
            print(flush=True)
            sys.stdin.read()
        part.finish()
"""


def test_kill_leaves_the_finished_whole_and_frees_the_lock(tmp_path):
    command = [sys.executable, "-c", CAPTURE.format(prepare=""), tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        with pytest.raises(EnoseError, match="Another enose"), DatasetWriter(tmp_path, ["a"]):
            pass
        child.kill()
    listed = [(row["status"], row["samples"]) for row in list_recordings(tmp_path)]
    assert listed == [("ok", 5), ("ok", 5), ("cut", 1000)]
    with DatasetWriter(tmp_path, ["a"]) as writer:
        writer.add(replace(SNIFF, values=VALUES[:, :1]))
    assert len(load_data(tmp_path).recordings) == 3


def test_a_disk_that_takes_no_more_loses_nothing_finished(tmp_path):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    command = [sys.executable, "-B", "-c", CAPTURE.format(prepare=limit), tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, input="")
    assert "Make room on the disk" in result.stderr.splitlines()[-1]
    assert len(load_data(tmp_path).recordings) == 2
    cut = read_chosen(tmp_path, [3]).recordings[0]
    assert len(cut.time_s) > 50
    assert_array_equal(cut.values[:, 0], cut.time_s + 0.125)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((["x"],), "has the channels"),
        ((CHANNELS, True), "real data"),
        ((CHANNELS, False, "streams"), "sniffs"),
    ],
)
def test_other_data_is_not_mixed_in(folder, arguments, said):
    before = snapshot(folder)
    with pytest.raises(EnoseError, match=said), DatasetWriter(folder, *arguments):
        pass
    assert snapshot(folder) == before


def test_a_capture_goes_on_while_a_spreadsheet_holds_the_index(folder, monkeypatch, capsys):
    def refuse_index(source, target, replace=Path.replace):
        if target.name == "index.csv":  # as Windows does for a file that is open
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    index = folder / "index.csv"
    with monkeypatch.context() as patch, DatasetWriter(folder, CHANNELS) as writer:
        patch.setattr(Path, "replace", refuse_index)
        for label in ("tea", "rum"):
            part = writer.begin(label)
            part.append(0, 0, [1, 2])
            part.finish()
            index.write_bytes(index.read_bytes().replace(b"day 1", b"monday"))  # the user saves
    assert capsys.readouterr().err.count("open in another program") == 1
    recordings = load_data(folder).recordings
    assert ([each.label for each in recordings[1:]], recordings[0].group) == (
        ["tea", "rum"],
        "monday",
    )
    edit_recordings(folder, [1], exclude=True)
    assert [path.name for path in folder.glob("*.csv")] == ["index.csv"]
    assert [row["status"] for row in list_recordings(folder)] == ["excluded", "ok", "ok"]


def test_a_file_whose_row_was_removed_is_not_overwritten(folder):
    index = folder / "index.csv"
    index.write_bytes(index.read_bytes().splitlines(True)[0])
    with DatasetWriter(folder, CHANNELS) as writer:
        writer.add(SNIFF)
    assert len(list((folder / "data").iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("dataset.json", json.dumps({"version": 3}), "Upgrade enose"),
        ("dataset.json", '{"version": 1, "chan', "damaged"),
        ("index.csv", "file,name,label,status\na.csv,a,tea,fine\n", "line 2"),
        ("index.csv", "file,name,label\n../a.csv,a,tea\n", "line 2"),
        ("index.csv", "file,name,label\na.csv,a,tea\n", "a.csv is missing"),
        ("index.csv", "file,name,label\n00001_one.csv,one,\n", "no label for one"),
        ("data/00001_one.csv", "time_s,phase,MQ-3\n0,baseline,1\n", "lacks"),
        (
            "data/00001_one.csv",
            'time_s,phase,MQ-3,"=A1, \u00e9"\n0, Baseline ,1,2\n1,gas,3,4\n',
            '2 is "gas"',
        ),
        ("data/00001_one.csv", "", "no rows"),
    ],
)
def test_damage_is_named(folder, name, content, said):
    write(folder / name, content)
    with pytest.raises(EnoseError, match=said):
        load_data(folder)
