"""Cells and columns that look like something they are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from enose.datasets.loading import load_data, load_for_model
from enose.errors import EnoseError
from support.made_up_logs import imported, write


def only_recording(folder, content, **options):
    (recording,) = imported(folder, content, stream=True, **options)[0].recordings
    return recording


@pytest.mark.parametrize(
    ("content", "decimal", "values"),
    [
        ("MQ3\n412,05\n413\n415,5\n411,25\n", None, [[412.05], [413], [415.5], [411.25]]),
        ("MQ3\n412,5\n413,25\n410,5\n", "comma", [[412.5], [413.25], [410.5]]),
        ("Ready\n412,55\n413,25\n410,51\n", "point", [[412, 55], [413, 25], [410, 51]]),
        ("412,55\n413,25\n410,51\n", None, [[412, 55], [413, 25], [410, 51]]),
        ("A,B\n412,05\n413,25\n410,01\n", None, [[412, 5], [413, 25], [410, 1]]),
    ],
)
def test_one_column_with_decimal_commas_or_two(tmp_path, content, decimal, values):
    assert only_recording(tmp_path, content, rate_hz=1, decimal=decimal).values.tolist() == values


@pytest.mark.parametrize("content", ["MQ3\n412,5\n413,25\n", "41,5\n43,2\n42,7\n41,1\n44,9\n"])
def test_a_comma_that_could_be_either_is_asked_about(tmp_path, content):
    with pytest.raises(EnoseError, match=r'(?s)one number or two.*decimal="comma"'):
        imported(tmp_path, content, rate_hz=1)


def log_at(stamps):
    return "time,A\n" + "".join(f"{stamp},{500 + row % 7}\n" for row, stamp in enumerate(stamps))


@pytest.mark.parametrize("form", ["%H%M%S", "%Y%m%d%H%M%S", "%y%m%d%H%M%S", "%Y%m%d_%H%M%S"])
@pytest.mark.parametrize("step_s", [1, 10, 60])
@pytest.mark.parametrize("start", ["09:58:40", "23:58:40"])
def test_a_clock_without_colons(tmp_path, form, step_s, start):
    stamps = pd.date_range(f"2026-01-31 {start}", periods=150, freq=f"{step_s}s").strftime(form)
    assert_allclose(only_recording(tmp_path, log_at(stamps)).time_s, step_s * np.arange(150))


@pytest.mark.parametrize(
    ("stamps", "unit", "scale"),
    [([*range(30), *range(100, 130)], None, 1), (range(0, 5000, 50), "ms", 1e-3)],
)
def test_plain_times_that_could_be_such_a_clock(tmp_path, stamps, unit, scale):
    time_s = only_recording(tmp_path, log_at(stamps), time_unit=unit).time_s
    assert_allclose(time_s, np.array(stamps) * scale)


def test_a_clock_in_three_columns(tmp_path):
    stamps = pd.date_range("23:58:40", periods=90, freq="2s").strftime("%H,%M,%S")
    content = log_at(stamps).replace("time", "hour,minute,second")
    assert_allclose(only_recording(tmp_path, content).time_s, 2 * np.arange(90))


def test_rows_in_no_order_of_time_are_refused(tmp_path):
    with pytest.raises(EnoseError, match="Sort the rows"):
        imported(tmp_path, log_at(np.random.default_rng(0).permutation(99)), time_unit="s")


def test_full_width_digits(tmp_path):
    recording = only_recording(tmp_path, log_at([0, 1, "\uff12\uff0e\uff15", 3]))
    assert recording.time_s.tolist() == [0, 1, 2.5, 3]


@pytest.mark.parametrize(
    "names", [["400.5", "410", "420"], ["f0", "f1", "mode"], ["f0", "time_to_peak", "f1"]]
)
def test_features_with_misleading_names_and_values(tmp_path, names):
    values = np.column_stack([np.arange(40), np.linspace(1, 9, 40), np.sqrt(np.arange(40))])
    frame = pd.DataFrame(values, columns=names).assign(label=["tea"] * 20 + ["rum"] * 20)
    table = load_data(write(tmp_path / "table.csv", frame.to_csv(index=False)))
    assert table.names == tuple(names)
    assert table.values.tolist() == values.tolist()


def test_na_among_numbered_labels_is_no_label(tmp_path):
    table = load_data(write(tmp_path / "table.csv", "a,b,label\n5,7,1\n6,9,NA\n2,4,2\n"))
    assert table.labels.tolist() == ["1", "2"]


def test_labels_spelled_in_two_ways_are_one(tmp_path, capsys):
    table = load_data(write(tmp_path / "table.csv", "a,b,label\n5,7,Tea\n6,9,rum\n2,4,tea\n"))
    assert table.labels.tolist() == ["Tea", "rum", "Tea"]
    assert '"tea" as "Tea"' in capsys.readouterr().err


def test_a_label_in_another_case_does_not_cut_a_recording(tmp_path):
    labels = ["TEA", "tea", "tea", "Tea", "\uff54ea", "tea."]
    rows = [f"{row},{400 + row**2},{label}\n" for row, label in enumerate(labels)]
    recording = only_recording(tmp_path, "time,MQ3,label\n" + "".join(rows))
    assert (recording.label, len(recording.values)) == ("tea", 6)


def test_a_model_knows_its_numbered_features_in_a_table_with_no_label(tmp_path):
    path = write(tmp_path / "table.csv", "1,2,3\n5,9,4\n7,1,8\n")
    table = load_for_model(path, None, features=["1", "3"])
    assert (table.names, table.values.tolist()) == (("1", "2", "3"), [[5, 9, 4], [7, 1, 8]])
