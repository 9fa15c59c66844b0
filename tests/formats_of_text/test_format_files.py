"""Saving a format, editing it and giving it back; advice; archives."""

import json
import os
import re
import shlex
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from enose.board.capture import capture
from enose.board.live import live_verdicts
from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data, load_for_model
from enose.errors import EnoseError
from enose.formats.description import parse_format
from support.made_up_logs import imported, lines_of, readings, write
from support.printed import blocks_of, from_port, sensors
from support.printing_board import PrintingBoard

VALUES = readings(24)
LOG = "ms,A,B,C,temp\n" + lines_of(VALUES, "{ms},{a},{b},{c},21.{i}")
BY_HAND = """
version = 1
fields = [
  { name = "ms", role = "time", unit = "ms" },
  { name = "méthane", role = "gas", unit = "ohm" },
  { name = "serial", role = "ignore" },
  { name = "CO", role = "gas" },
]
[layout]
kind = "lines"
lines = ["x{ms}x{méthane}", "{serial}y{CO}"]
"""
ODD_FORM = "x{ms}x{a}\n{c}y{b}"


def test_a_saved_format_is_shown_stored_edited_and_given_back(enose, tmp_path):
    log, saved = write(tmp_path / "tea" / "1.csv", LOG), tmp_path / "format.toml"
    said = enose("import", log, "--out", tmp_path / "first", "--save-format", saved).stdout
    assert "Row 1: ms = 0, A = {}, B = {}".format(*VALUES[0]) in said
    assert saved.read_text() == load_data(tmp_path / "first").text_format
    edited = saved.read_text().replace('"B", role = "gas"', '"B", role = "ignore"')
    saved.write_text(edited.replace('"C"', '"smoke"'))
    enose("import", log, "--out", tmp_path / "second", "--format", saved)
    assert (
        "exists already"
        in enose(
            "import", log, "--out", tmp_path / "third", "--save-format", saved, status=2
        ).stderr
    )

    # The dataset and its models read further logs in the same way.
    import_files(write(log.with_name("2.csv"), LOG.replace(",21.", "1,21.")), tmp_path / "second")
    dataset = load_data(tmp_path / "second")
    assert (dataset.channels, len(dataset.recordings)) == (("A", "smoke"), 2)
    data = load_for_model(log, dataset.channels, known_format=dataset.text_format)
    assert_array_equal(data.recordings[0].values, VALUES[:, [0, 2]])


@pytest.mark.parametrize(
    "content",
    [
        BY_HAND,
        BY_HAND.replace("\n", "\r\n").encode("cp1252"),
        BY_HAND.encode("utf-16"),
        "\ufeff" + BY_HAND.replace('role = "gas"', 'Role = "Gas"').replace("[layout]", "[Layout]"),
    ],
    ids=range(4),
)
def test_a_format_written_by_hand_however_it_was_saved(tmp_path, content):
    given = write(tmp_path / "format.toml", content)
    dataset, _ = imported(tmp_path, lines_of(VALUES, ODD_FORM), format=given)
    assert (dataset.channels, dataset.units) == (("méthane", "CO"), ("ohm", ""))
    assert_array_equal(dataset.recordings[0].values, VALUES[:, :2])
    assert_allclose(dataset.recordings[0].time_s, np.arange(24) / 2)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("version = 1", "version = 2", "version 2.*Upgrade"),
        ('"gas"', '"fume"', "fume.*one of the roles"),
        ('"lines"', '"prose"', "prose.*one of the kinds"),
        ("version", "colour", "unknown field `colour`"),
        ('"CO"', "“CO”", "not valid TOML.*line 7"),
        ('name = "CO"', 'name = "serial"', "two fields one name"),
        ('name = "CO"', 'name = "CO2", role = "gas" }, { name = "NO"', "Make them agree"),
        ("x{ms}", "z{ms}", "no rows of numbers in the layout of `format`"),
    ],
)
def test_a_wrong_format_is_refused_with_the_cause(tmp_path, old, new, said):
    given = write(tmp_path / "format.toml", BY_HAND.replace(old, new))
    with pytest.raises(EnoseError, match=said):
        imported(tmp_path, lines_of(VALUES, ODD_FORM), format=given)


def test_a_tables_format_says_which_columns_are_features(tmp_path):
    text = "id,A,B,C,label\n" + lines_of(VALUES, "{i},{a},{b},{c},tea{i}")
    saved = tmp_path / "format.toml"
    imported(tmp_path / "first", text, table=True, save_format=saved)
    saved.write_text(saved.read_text().replace('"B", role = "gas"', '"B", role = "ignore"'))
    table, _ = imported(tmp_path / "second", text, table=True, format=saved)
    assert (table.names, table.labels[1]) == (("A", "C"), "tea1")


def test_a_stored_format_that_does_not_fit_a_board_is_not_used(tmp_path):
    known = parse_format(imported(tmp_path, LOG)[0].text_format, "")
    values = sensors()
    names, rows = from_port("", blocks_of("{a},{b},{c},{x},{y}", values), known=known)
    assert_array_equal(rows.T, list(values.values()))
    names, rows = from_port("", blocks_of("{ms},{a},{b},{c},21", values), known=known)
    assert (names, rows.T.tolist()) == (["A", "B", "C"], [values[name] for name in "abc"])


@pytest.mark.skipif(os.name != "posix", reason="needs a pty")
def test_a_later_capture_reads_the_board_by_the_datasets_format(tmp_path):
    def script():
        for line in lines_of(readings(400), ODD_FORM.replace("{ms}", "{i}00")).splitlines(True):
            yield from (line.encode(), 0.01)

    with PrintingBoard(tmp_path / "tty", script, script) as board:
        given = write(tmp_path / "format.toml", BY_HAND)
        capture(board.port, tmp_path / "out", "air", seconds=1, format=given)
    with PrintingBoard(tmp_path / "tty", script) as board:
        capture(board.port, tmp_path / "out", "tea", seconds=1)
    for recording in load_data(tmp_path / "out").recordings:
        assert_array_equal(recording.values, readings(400)[:10, :2])


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("{label}_{n}.csv", ["bad", "good"]),
        ("{label}_oil-{n}B.csv", ["bad_oil", "good_oil"]),
        ("{label}.165774325993{n}.csv", ["bad", "good"]),
        ("2026-01-0{n} {label}.txt", ["bad", "good"]),
    ],
)
def test_the_suggested_label_gives_what_it_says(enose, tmp_path, name, labels):
    for seed in range(6):
        path = tmp_path / "logs" / name.format(label=["bad", "good"][seed % 2], n=seed)
        write(path, "t,A,B,C\n" + lines_of(readings(seed=seed), "{t},{a},{b},{c}"))
    said = enose("import", tmp_path / "logs", "--out", tmp_path / "first").stdout
    assert "{} (3), {} (3)".format(*labels) in said
    advice = shlex.split(re.search("--label .*", said)[0])
    enose("import", tmp_path / "logs", "--out", tmp_path / "second", *advice)
    assert sorted({each.label for each in load_data(tmp_path / "second").recordings}) == labels


def test_each_choice_that_is_offered_works(enose, tmp_path):
    log = write(tmp_path / "log.csv", "MQ3\n412,5\n413,25\n411,5\n")
    said = enose("import", log, "--out", tmp_path / "out", status=2).stderr
    choices = re.findall(r"(?m)^  (--.*) gives .* = ([\d.]+)", said)
    assert len(choices) == 2 and "--table" not in said
    for options, first in choices:
        enose("import", log, "--out", tmp_path / first, *options.replace(" with", "").split())
        assert float(first) in load_data(tmp_path / first).recordings[0].values[0]


def zipped(path, members, compression=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_an_archive_reads_as_its_folder(tmp_path):
    other = LOG.replace(",21.", "1,21.")
    members = {"tea/1.csv": LOG, "rum/1.csv": other, "README.md": "", "__MACOSX/tea/._1.csv": "\0"}
    facts = import_files(zipped(tmp_path / "all.zip", members), tmp_path / "one")
    assert facts["labels"] == {"rum": 1, "tea": 1}
    for label, content in {"tea": LOG, "rum": other}.items():
        zipped(tmp_path / "zips" / f"{label}.zip", {"1.csv": content})
    assert import_files(tmp_path / "zips", tmp_path / "two")["labels"] == facts["labels"]


@pytest.mark.parametrize("name", ["../../up.csv", "tea/../../../up.csv", "..\\up.csv", "{}/up.csv"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch, name):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    archive = zipped(tmp_path / "logs.zip", {name.format(tmp_path): LOG})
    with pytest.raises(EnoseError, match="outside its folder"):
        import_files(archive, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [archive]


def test_an_archive_cannot_unpack_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("enose.datasets.importing.sources.MAX_FILE_BYTES", 2 * len(LOG))
    archive = zipped(tmp_path / "logs.zip", dict.fromkeys("abc", LOG))
    with pytest.raises(EnoseError, match="the limit is"):
        import_files(archive, tmp_path / "out")
    # One that understates its size fails its checksum once that much is unpacked.
    content = zipped(archive, {"a": LOG * 3}).read_bytes()
    write(archive, content.replace((3 * len(LOG)).to_bytes(4, "little"), b"\x10\0\0\0"))
    with pytest.raises(EnoseError, match="cannot be unpacked"):
        import_files(archive, tmp_path / "out")


@pytest.mark.skipif(os.name != "posix", reason="needs a pty")
def test_a_model_reads_logs_and_a_board_by_the_format_of_its_data(enose, tmp_path):
    def log(scale, seed, rows=40):
        noise = readings(rows, seed=seed) / 100
        return lines_of(
            np.round(np.add(noise, [300 * scale, 500, 700]), 2), ODD_FORM.replace("{ms}", "{i}00")
        )

    for seed in range(12):
        write(tmp_path / "logs" / ["air", "tea"][seed % 2] / f"{seed}.txt", log(1 + seed % 2, seed))
    given = write(tmp_path / "format.toml", BY_HAND)
    import_files(tmp_path / "logs", tmp_path / "data", format=given, stream=True)
    enose("train", tmp_path / "data", "--out", tmp_path / "model", "--window", 2)
    new = write(tmp_path / "new.txt", log(2, 20))
    for options in ([], ["--format", given]):
        result = enose("predict", tmp_path / "model", new, "--no-unknown", "--json", *options)
        assert json.loads(result.stdout)["labels"] == ["tea"]

    def script():
        for line in log(2, 21, 2000).splitlines(True):
            yield from (line.encode(), 0.01)

    with PrintingBoard(tmp_path / "tty", script) as board:
        (verdict,) = live_verdicts(board.port, 1, tmp_path / "model")
    assert verdict["nearest"] == "tea"
