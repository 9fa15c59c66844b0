"""Long files become recordings, and recordings get their phases."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from enose.datasets.importing.onset import timing_of
from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data
from enose.errors import EnoseError
from enose_shared.phases import STREAM
from support.made_up_logs import imported, lines_of, readings, sniff, write, write_log

VALUES = readings(24)
CYCLE = [0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2]


def with_column(name, cells):
    rows = lines_of(VALUES, "{t},{a},{b},{c}").splitlines()
    return f"time,A,B,C,{name}\n" + "".join(f"{r},{c}\n" for r, c in zip(rows, cells, strict=True))


def with_lines(above):
    rows = lines_of(VALUES, "{t},{a},{b},{c}").splitlines(True)
    return "time,A,B,C\n" + "".join(above.get(i, "") + row for i, row in enumerate(rows))


def assert_halves(dataset):
    first, second = dataset.recordings
    assert dataset.channels == ("A", "B", "C")
    assert_array_equal(first.values, VALUES[:12])
    assert_array_equal(second.values, VALUES[12:])
    assert_array_equal(second.time_s, np.arange(12) / 2)


@pytest.mark.parametrize(
    "content",
    [
        with_column("label", ["tea"] * 12 + ["rum"] * 12),
        with_lines({0: "# tea\n", 12: "rum\n"}),
        with_column("Aroma", ["tea"] * 12 + ["rum"] * 12),
        with_column("Class", ["tea", *[""] * 11, "rum", *[""] * 11]),
        with_lines({0: "# label: tea\n", 12: "# label: rum\n"}),
    ],
    ids=range(5),
)
def test_labels_inside_a_long_file(tmp_path, content):
    dataset, _ = imported(tmp_path, content)
    assert_halves(dataset)
    assert [recording.label for recording in dataset.recordings] == ["tea", "rum"]


@pytest.mark.parametrize(
    "content",
    [
        with_lines({12: "--- cycle 2 ---\n"}),
        with_lines({12: "START,2025-01-02,10:00:00\n"}),
        with_lines({12: "next,,,\n"}),
        with_lines({12: "==========\n"}),
        with_lines({12: "time,A,B,C\n"}),
        with_column("trial", [1] * 12 + [2] * 12),
        "time,A,B,C\n" + "".join(lines_of(v, "{t},{a},{b},{c}") for v in np.split(VALUES, 2)),
    ],
    ids=range(7),
)
def test_what_starts_a_new_recording(tmp_path, content):
    assert_halves(imported(tmp_path, content)[0])


@pytest.mark.parametrize(
    "content",
    [
        with_column("phase", 2 * CYCLE),
        with_column("Phase", np.array(["Baseline", "Sampling", "Purge"])[2 * CYCLE]),
        with_column("stage", np.array(["air", "gas", "air"])[2 * CYCLE]),
        with_column("valve", np.array([0, 1, 0])[2 * CYCLE]),
        with_lines({3: "GAS ON\n", 7: "GAS OFF\n", 15: "GAS ON\n", 19: "GAS OFF\n"}),
        with_lines(
            {
                start + row: f"# {name}\n"
                for start in (0, 12)
                for row, name in ((0, "baseline"), (3, "sampling"), (7, "purging"))
            }
        ),
    ],
    ids=range(6),
)
def test_phases_in_the_file(tmp_path, content):
    dataset, _ = imported(tmp_path, content)
    assert_halves(dataset)
    assert [recording.phase.tolist() for recording in dataset.recordings] == [CYCLE, CYCLE]


def test_a_sniff_has_the_label_of_its_exposure(tmp_path):
    cells = [f"{phase},{gas if phase == 1 else 'air'}" for gas in ("tea", "rum") for phase in CYCLE]
    dataset, _ = imported(tmp_path, with_column("phase,label", cells))
    assert [recording.label for recording in dataset.recordings] == ["tea", "rum"]


def test_an_unknown_phase_is_refused(tmp_path):
    with pytest.raises(EnoseError, match=r"line 14.*'zzz'.*no phase"):
        imported(tmp_path, with_column("phase", ["baseline"] * 12 + ["zzz"] * 12))


def test_given_times_set_the_phases(tmp_path):
    dataset, _ = imported(tmp_path, lines_of(VALUES[:12]), rate_hz=2, baseline_s=1.5, exposure_s=2)
    assert dataset.recordings[0].phase.tolist() == CYCLE
    with pytest.raises(EnoseError, match="`baseline_s`"):
        imported(tmp_path / "b", lines_of(VALUES), rate_hz=2, baseline_s=99, exposure_s=2)


def import_sniffs(folder, sniffs, **options):
    for seed, (label, shape) in enumerate(sniffs):
        write_log(folder / "logs" / label / f"{seed}.csv", *sniff(seed=seed, **shape))
    import_files(folder / "logs", folder / "out", **options)
    return load_data(folder / "out").recordings


def test_clean_air_gets_the_same_phases_as_the_smells(tmp_path):
    shapes = {"air": {"depth": 0}, "faint": {"depth": 0.05, "rise_s": 8}, "up": {"depth": -2}}
    recordings = import_sniffs(tmp_path, 4 * list(shapes.items()))
    assert len({recording.phase.tobytes() for recording in recordings}) == 1
    assert timing_of(recordings[0]) == pytest.approx((10, 20), abs=1)


def test_sniffs_by_hand_each_get_their_own_onset(tmp_path):
    onsets_s = [5, 9, 14, 20, 26]
    recordings = import_sniffs(tmp_path, [("tea", {"onset_s": s}) for s in onsets_s])
    assert [timing_of(r).baseline_s for r in recordings] == pytest.approx(onsets_s, abs=0.5)


def test_one_step_among_steady_logs_leaves_all_streams(tmp_path):
    sniffs = [("tea", {})] + 3 * [("tea", {"depth": 0}), ("rum", {"depth": 0})]
    assert all((r.phase == STREAM).all() for r in import_sniffs(tmp_path, sniffs))


def test_drift_is_no_onset(tmp_path):
    walks = 500 + np.random.default_rng(0).normal(0, 1, (12, 200, 3)).cumsum(axis=1)
    for number, walk in enumerate(walks):
        write_log(tmp_path / "logs" / "ab"[number % 2] / f"{number}.csv", range(200), walk)
    assert import_files(tmp_path / "logs", tmp_path / "out")["kind"] == "streams"


def test_later_clean_air_joins_a_dataset_of_sniffs(tmp_path):
    first = import_sniffs(tmp_path, 2 * [("tea", {})])[0]
    write_log(tmp_path / "air" / "1.csv", *sniff(depth=0))
    import_files(tmp_path / "air", tmp_path / "out")
    assert_array_equal(load_data(tmp_path / "out").recordings[-1].phase, first.phase)


def test_an_unmarked_log_of_several_sniffs_is_split(tmp_path):
    depths = [0.5, 0.2, 0.6, 0.3]
    values = np.vstack([sniff(depth=d, seed=n, length_s=90)[1] for n, d in enumerate(depths)])
    write_log(tmp_path / "tea" / "day.csv", np.arange(len(values)) / 4, values)
    import_files(tmp_path / "tea", tmp_path / "out")
    recordings = load_data(tmp_path / "out").recordings
    assert_array_equal(np.vstack([recording.values for recording in recordings]), values)
    assert [timing_of(recording) for recording in recordings] == [
        pytest.approx((10, 20), abs=1)
    ] * 4


def test_a_class_number_in_each_file_is_no_channel(tmp_path):
    for number in range(2):
        content = lines_of(readings(100, seed=number), "{t},{a},{b},{c}," + str(number))
        write(tmp_path / "logs" / f"{number}.csv", content)
    assert import_files(tmp_path / "logs", tmp_path / "out")["channels"] == ["ch2", "ch3", "ch4"]
