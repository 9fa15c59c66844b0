"""Feature tables from files and DataFrames."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data
from enose.datasets.table import FeatureTable
from enose.datasets.table_file import write_table
from enose.errors import EnoseError
from support.made_up_logs import lines_of, readings, write

VALUES = readings(12)
LABELS = ["tea", "rum"] * 6


def table_text(header, form):
    rows = lines_of(VALUES, form).splitlines(True)
    return header + "".join(r.replace("@", label) for r, label in zip(rows, LABELS, strict=True))


@pytest.mark.parametrize(
    ("header", "form", "column"),
    [
        ("label,a,b,c\n", "@,{a},{b},{c}", None),
        ("a;b;c;Class \n", "{a};{b};{c}; @", None),
        ("a b c kind\n", "{a} {b} {c} @", "kind"),
        ("", "{a},{b},{c},@", "4"),
        ("", "{a},{b},{c},@", "-1"),
        ("", "{a},{b},{c},@", None),
        ("0,1,2,label\n", "{a},{b},{c},@", None),
        (",a,b,c,label\n", "{ms},{a},{b},{c},@", None),
        ("", "{a:.0f}{i}7,@,{a},{b},{c}", "2"),
        ("sample_id,name,batch,a,b,c,label\n", "{ms},run {i},3,{a},{b},{c},@", None),
        ("time,temp,S1.time,rise_time,temp.max,label\n", "{i},20,{a},{b},{c},@", None),
    ],
)
def test_only_features_become_features(tmp_path, header, form, column):
    table = load_data(write(tmp_path / "t.csv", table_text(header, form)), column)
    assert_array_equal(table.values, VALUES)
    assert table.labels.tolist() == LABELS
    assert table.groups is None


def test_missing_cells_labels_that_look_missing_and_groups(tmp_path, capsys):
    path = write(
        tmp_path / "t.csv", "label,day,a,b\nNA,1,?,2\nnone,1,3,\n?,2,5,6\n007,2,7,8\nTotal,,15,16\n"
    )
    table = load_data(path, group_column="day")
    assert_array_equal(table.values, [[np.nan, 2], [3, np.nan], [7, 8]])
    assert table.labels.tolist() == ["NA", "none", "007"]
    assert table.groups.tolist() == ["1", "1", "2"]
    assert "line 4" in capsys.readouterr().err
    assert len(load_data(path, need_labels=False).values) == 5


@pytest.mark.parametrize(
    ("content", "column", "said"),
    [
        ("label,a,b\nx,1,2\ny,about 3,4\nx,5,6\n", None, "line 3: 'about 3' in column a"),
        ("label,a\nx,1\ny,oops\nx,5\n", None, "line 3"),
        ("a,b,label\n1,2,x\nbad,worse,y\n5,6,x\n", None, "line 3"),
        ("label,a,b,c\nx,1,2,3\ny,3,4\nx,5,6,7\n", None, "line 3 is not a row of 4"),
        ("label,a,b\nx,1,2\nx,3,4\nx,3,5\ny,3\n", None, "line 5"),
        ("1,2,3\n4,5,6\n", None, "`label_column`"),
        ("a,b\n1,2\n", "c", "no column 'c'.*a, b"),
        ("label,group,a\nx,1,1\ny,,2\n", None, "line 3 has no group"),
        ("label\nx1\n", None, "no rows of numbers"),
        ("time,a,b,c,label\n" + lines_of(VALUES, "{t},{a},{b},{c},tea"), None, "is a log"),
        ("1 1:2 999999999:1\n", None, "limits"),
        ("1 1:2 2:3\n" * 3 + "2 1:2", None, "cut short"),
    ],
)
def test_faults_are_named(tmp_path, content, column, said):
    with pytest.raises(EnoseError, match=said):
        load_data(write(tmp_path / "t.csv", content), column)


def test_a_written_table_comes_back_exactly(tmp_path):
    values = np.array([[1 / 3, np.nan], [np.nan, np.nan], [1e-9, 5]])
    labels, groups = np.array(["=1+1", 'a, "b"', "-1"]), np.array(["2", "2", "10"])
    table = FeatureTable(values, ("@S.x", "time.max"), labels, groups, np.array([0, 0, 1]))
    write_table(table, tmp_path / "t.csv")
    for field, value in vars(load_data(tmp_path / "t.csv")).items():
        assert_array_equal(value, getattr(table, field))
    with pytest.raises(EnoseError, match="force"):
        write_table(table, tmp_path / "t.csv")


def test_a_dataframe():
    frame = pd.DataFrame(VALUES, columns=["S1.a", "S1.b", "S2.a"])
    frame = frame.assign(note="x", label=[1.0, 2.0] * 6, group=range(12))
    frame["S2.a"] = frame["S2.a"].astype(str)
    table = load_data(frame)
    assert_array_equal(table.values, VALUES)
    assert (table.labels[:2].tolist(), table.groups[11]) == (["1", "2"], "11")


def test_libsvm_and_matlab(tmp_path):
    scipy.io.savemat(tmp_path / "t.mat", {"X": [[2, 0, 4.5], [0, 1, 0]], "Y": [[1], [-1]]})
    for path in (tmp_path / "t.mat", write(tmp_path / "t.svm", "+1 1:2 3:4.5\n-1 2:1\n")):
        table = load_data(path)
        assert table.values.tolist() == [[2, 0, 4.5], [0, 1, 0]]
        assert table.labels.tolist() == ["1", "-1"]
    with pytest.raises(EnoseError, match="matrix X"):
        load_data(write(tmp_path / "bad.mat", "1,2,3"))


def test_tables_import_with_a_part_of_a_column_as_the_group(tmp_path):
    path = write(tmp_path / "t.csv", table_text("name,a,b,c,label\n", "S{t}_x,{a},{b},{c},@"))
    for added in (12, 0):
        facts = import_files(path, tmp_path / "out", group_column="name", group=r"S(\d)")
        assert (facts["added"], facts["recordings"]) == (added, 12)
    table = load_data(tmp_path / "out")
    assert_array_equal(table.values, VALUES)
    assert table.groups.tolist() == [str(row // 2) for row in range(12)]


def test_a_word_among_numbered_labels_is_a_label(tmp_path):
    path = write(tmp_path / "t.csv", "label,a,b\n10,1,2\nair,nan,nan\n20,5,6\nair,7,8\n10,1,1\n")
    assert load_data(path).labels.tolist() == ["10", "air", "20", "air", "10"]


def test_a_column_of_doses_is_no_feature(tmp_path):
    frame = pd.DataFrame(VALUES, columns=[*"abc"]).assign(label=LABELS, ppm=[10, 50, 200] * 4)
    path = write(tmp_path / "doses.csv", frame.to_csv(index=False))
    assert load_data(path).names == ("a", "b", "c")
    for name, options in {"smells": {}, "doses": {"label_column": "ppm"}}.items():
        notes = import_files(path, tmp_path / name, table=True, **options)["notes"]
        assert any("amount_column" in line for line in notes)


def test_a_sensors_reading_in_ppm_is_a_feature(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["a", "b", "ppm"]).assign(label=LABELS)
    assert "ppm" in load_data(write(tmp_path / "t.csv", frame.to_csv(index=False))).names
