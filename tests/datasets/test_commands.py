"""import, recordings and plot as a user runs them; the presets; raw logs for a model."""

import json
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from enose.datasets import writer
from enose.datasets.importing.onset import timing_of
from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data, load_for_model
from enose.errors import EnoseError
from enose.hardware.board_file import load_board
from enose.report.curves import draw_curves
from support.made_up_logs import lines_of, readings, snapshot, sniff, write, write_log


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "mes données [1]"
    for seed, name in enumerate(["thé/day1_2", "thé/day2_10", "thé/day2_9", "_$rum$/day1_1"]):
        write_log(folder / f"{name}.csv", *sniff(seed=seed, length_s=50 + seed))
    write(folder / "README.txt", "Logged at 4 Hz\n")
    write(folder / "thé" / "empty.csv", "")
    return folder


@pytest.fixture
def dataset(logs):
    import_files(logs, logs.parent / "jeu d'essai", group=r"(day\d)")
    return logs.parent / "jeu d'essai"


def test_import_says_what_it_did(enose, logs, tmp_path):
    result = enose("import", logs, "--out", tmp_path / "d", "--group", r"(day\d)", "--json")
    facts = json.loads(result.stdout)
    assert (facts["recordings"], facts["samples"]) == (4, 4 * (50 + 51 + 52 + 53))
    assert (facts["channels"], facts["labels"]) == (["A", "B", "C"], {"_$rum$": 1, "thé": 3})
    assert facts["groups"] == {"day1": 2, "day2": 2}
    for said in ("README.txt", "empty.csv", "Found the onset in 4 of 4", "Next:"):
        assert said in result.stderr
    names = [recording.name for recording in load_data(tmp_path / "d").recordings]
    assert names == ["_$rum$/day1_1", "thé/day1_2", "thé/day2_9", "thé/day2_10"]


def test_the_same_readings_are_added_once(logs, dataset, tmp_path):
    before = snapshot(dataset)
    moved = shutil.copytree(logs, tmp_path / "moved")
    assert import_files([logs, moved], dataset, set_label="other")["added"] == 0
    assert snapshot(dataset) == before
    write_log(moved / "thé" / "new.csv", *sniff(seed=9))
    assert import_files(moved, dataset)["added"] == 1
    assert import_files([logs, moved], tmp_path / "both")["added"] == 5


def test_datasets_merge(dataset, tmp_path):
    import_files(dataset, tmp_path / "merged")
    copies = zip(
        load_data(dataset).recordings, load_data(tmp_path / "merged").recordings, strict=True
    )
    for original, copy in copies:
        for field, value in vars(original).items():
            assert_array_equal(getattr(copy, field), value)


def test_columns_are_matched_by_name(tmp_path):
    write(tmp_path / "x" / "1.csv", "A,B,C\n" + lines_of(readings()))
    write(tmp_path / "x" / "2.csv", "C,A,B\n" + lines_of(readings(seed=1), "{c},{a},{b}"))
    import_files(tmp_path / "x", tmp_path / "d", rate_hz=1)
    assert_array_equal(load_data(tmp_path / "d").recordings[1].values, readings(seed=1))


def test_a_failed_import_leaves_the_dataset_as_it_was(enose, dataset, tmp_path, monkeypatch):
    before = snapshot(dataset)
    for seed in (7, 8):
        write_log(tmp_path / "more" / f"{seed}.csv", *sniff(seed=seed))
    odd = write(tmp_path / "more" / "9.csv", "time,X\n0,1\n1,2\n")
    assert "9.csv" in enose("import", odd.parent, "--out", dataset, status=2).stderr
    odd.unlink()

    def no_room(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(writer.index, "write_index", no_room)
    assert "No space" in enose("import", odd.parent, "--out", dataset, status=2).stderr
    assert snapshot(dataset) == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--label", "("], "no regular expression"),
        (["--label", "(zzz)"], "finds nothing in"),
        (["--rate", "0"], "above 0"),
        (["--rate", "nan"], "above 0"),
        (["--channels", "3-9"], "columns 1 to 4"),
        (["--channels", "Z"], "no column 'Z'"),
        (["--preset", "wine"], "--preset"),
        (["--stream", "--baseline", "3"], "exclude each other"),
    ],
)
def test_wrong_options(enose, logs, tmp_path, options, said):
    assert said in enose("import", logs, "--out", tmp_path / "d", *options, status=2).stderr
    assert not (tmp_path / "d").exists()


def test_an_empty_source_and_an_occupied_destination(enose, logs, tmp_path):
    (tmp_path / "none").mkdir()
    result = enose("import", tmp_path / "none", "--out", tmp_path / "d", status=2)
    assert "no data files" in result.stderr
    before = snapshot(logs)
    assert "not a dataset" in enose("import", logs, "--out", logs, status=2).stderr
    assert snapshot(logs) == before
    for command in ("plot", "recordings"):
        assert "not a dataset" in enose(command, tmp_path / "none", status=2).stderr


def test_relabel_exclude_and_include(enose, dataset):
    enose("recordings", dataset, "--label", "thé", "--group", "day2", "--relabel", "=tea")
    enose("recordings", dataset, "1", "*_9", "--exclude")
    assert [r.label for r in load_data(dataset).recordings] == ["thé", "=tea"]
    rows = json.loads(enose("recordings", dataset, "--json").stdout)["recordings"]
    assert [row["status"] for row in rows] == ["excluded", "ok", "excluded", "ok"]
    enose("recordings", dataset, "1-4", "--include", "--regroup", "all")
    assert [r.group for r in load_data(dataset).recordings] == ["all"] * 4
    assert "Say which" in enose("recordings", dataset, "--exclude", status=2).stderr
    assert "1 to 4" in enose("recordings", dataset, "5", "--exclude", status=2).stderr


def test_plot_overwrites_nothing(enose, dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = {json.loads(enose("plot", dataset, "--json").stdout)["path"] for _ in range(2)}
    assert [(tmp_path / path).read_bytes()[:4] for path in paths] == [b"\x89PNG"] * 2
    assert "--force" in enose("plot", dataset, "--out", paths.pop(), status=2).stderr


def test_curves_show_labels_phases_and_the_response(dataset):
    axes = Figure().add_subplot()
    draw_curves(axes, load_data(dataset), "A")
    legend = [text.strip() for text in axes.get_legend_handles_labels()[1]]
    assert legend == ["_$rum$", "thé", "baseline", "exposure", "recovery"]
    time_s, ratio = axes.lines[0].get_data()
    assert_allclose(ratio[time_s < 0], 1, atol=0.01)
    assert ratio.min() == pytest.approx(0.5, abs=0.01)


def test_a_board_file_turns_counts_into_ohms(tmp_path):
    board = load_board("reference")
    counts = np.random.default_rng(0).integers(5_000, 15_000, (6, len(board.channels)))
    np.savetxt(write(tmp_path / "tea" / "1.txt", ""), counts, "%d")
    import_files(tmp_path / "tea", tmp_path / "d", rate_hz=1, board="reference")
    data = load_data(tmp_path / "d")
    assert data.channels == tuple(board.channel_names)
    assert_allclose(data.recordings[0].values, board.channel_values(counts))


def test_wine_preset(tmp_path):
    kilohms = readings(200, 8)
    np.savetxt(write(tmp_path / "w/HQ/HQ_Wine1-B1_R03.txt", ""), kilohms, "%.2f", "\t")
    import_files(tmp_path / "w", tmp_path / "d", preset="wine")
    (recording,) = load_data(tmp_path / "d").recordings
    assert (recording.label, recording.group) == ("HQ", "HQ_Wine1-B1")
    assert_allclose(recording.values, 1000 * kilohms[:, 2:])
    assert np.bincount(recording.phase).tolist() == [185, 15]


def test_drift_preset(tmp_path):
    values = readings(2, 128)
    for row, (batch, start) in zip(values, [(2, "3;50.000000"), (10, "6")], strict=True):
        pairs = " ".join(f"{number}:{value}" for number, value in enumerate(row, 1))
        write(tmp_path / "drift" / f"batch{batch}.dat", f"{start} {pairs} \n")
    import_files(tmp_path / "drift", tmp_path / "d", preset="drift")
    table = load_data(tmp_path / "d")
    assert_array_equal(table.values, values)
    assert table.labels.tolist() == ["ammonia", "toluene"]
    assert table.groups.tolist() == ["batch2", "batch10"]
    assert_array_equal(table.amounts, [50, np.nan])
    assert table.names[8:10] == ("S2.dR", "S2.dR_norm")


def test_turbulent_preset(tmp_path):
    for seed, name in enumerate(["000_Et_H_CO_n", "001_Et_L_Me_H"]):
        rows = np.column_stack([np.arange(30) * 10, readings(30, 10, seed)])
        np.savetxt(write(tmp_path / "t" / name, ""), rows, "%.2f", ",")
    import_files(tmp_path / "t", tmp_path / "d", preset="turbulent")
    first, second = load_data(tmp_path / "d").recordings
    assert (first.label, second.label, second.group) == ("CO", "methane", "Et_L_Me_H")
    assert_array_equal(second.values, readings(30, 10, 1)[:, 2:])
    assert timing_of(second) == (60, 180)


@pytest.mark.parametrize(
    ("onset_s", "depth", "found_s"), [(10.5, 0.5, 10), (25, 0.5, 25), (25, 0, 10)]
)
def test_a_raw_log_gets_the_phases_of_the_model(tmp_path, onset_s, depth, found_s):
    time_s, values = sniff(onset_s, depth=depth)
    path = write_log(tmp_path / "log.csv", time_s, values)
    (recording,) = load_for_model(path, ("C", "A"), phases_s=(10, 20)).recordings
    assert_array_equal(recording.values, values[:, [2, 0]])
    assert recording.label == ""
    assert timing_of(recording) == pytest.approx((found_s, 20), abs=0.3)


def test_a_bare_log_takes_the_rate_and_names_of_the_model(tmp_path):
    path = write(tmp_path / "log.txt", lines_of(readings()))
    data = load_for_model(path, ("X", "Y", "Z"), rate_hz=5)
    assert (data.channels, data.recordings[0].time_s[5]) == (("X", "Y", "Z"), 1)
    with pytest.raises(EnoseError, match="trained on X, Y"):
        load_for_model(path, ("X", "Y"), rate_hz=5)
    table = write(tmp_path / "t.csv", "X.a,X.b,Y.a\n" + lines_of(readings()))
    assert_array_equal(load_for_model(table, ("X", "Y"), rate_hz=5).values, readings())
