"""What is added to a dataset is neither lost, doubled, nor mixed with its unlike."""

import csv
import json
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from enose.datasets.editing import edit_recordings, list_recordings
from enose.datasets.importing.onset import timing_of
from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data, load_for_model
from enose.datasets.store import describe_dataset
from enose.datasets.table import FeatureTable, join_tables
from enose.datasets.table_file import write_table
from enose.errors import EnoseError
from support.made_up_logs import imported, lines_of, readings, snapshot, sniff, write, write_log


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def log(folder, name, values, header="t,A,B,C", form="{t},{a},{b},{c}"):
    return write(folder / name, f"{header}\n{lines_of(values, form)}")


def test_one_sitting_is_one_group_unless_the_user_names_another(tmp_path, out):
    starts = ["03-01 09:00", "03-01 12:30", "03-01 16:00", "03-02 09:00", "03-02 09:01"]
    for seed, start in enumerate(starts):
        form = f"2024-{start}:0{{i}},{{a}},{{b}},{{c}}"
        path = log(tmp_path, f"tea/{seed}.csv", readings(seed=seed), "time,A,B,C", form)
        import_files(path, out, set_group="mine" if seed == 4 else None)
    recordings = load_data(out).recordings
    days = ["session-20240301-090000"] * 3 + ["session-20240302-090000", "mine"]
    assert [each.group for each in recordings] == days
    assert recordings[1].made == datetime(2024, 3, 1, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize(("simulated", "groups"), [(False, 2), (True, 3)])
def test_the_sessions_of_version_1_are_joined_into_sittings(tmp_path, out, simulated, groups):
    header = {"version": 1, "channels": ["A"], "kind": "streams", "simulated": simulated}
    write(out / "dataset.json", json.dumps(header))
    rows = ["file,name,label,group"]
    for start in ("20240301-090000", "20240301-090020", "20240302-090000"):
        write(out / "data" / f"{start}.csv", "time_s,phase,A\n0,stream,1\n1,stream,2\n")
        rows.append(f"{start}.csv,{start},tea,session-{start}")
    write(out / "index.csv", "\n".join(rows))
    assert len({each.group for each in load_data(out).recordings}) == groups


def test_rows_with_no_group_are_one_group():
    bare = FeatureTable(readings(), ("a", "b", "c"), np.full(8, "tea"))
    grouped = FeatureTable(bare.values, bare.names, bare.labels, np.full(8, "monday"))
    assert {*join_tables([bare, grouped, bare]).groups} == {"ungrouped", "monday"}


@pytest.mark.parametrize(
    ("ohms", "kilohms"),
    [
        ("t,A,B,C\ns,Ohm,Ohm,Ohm", "t,A,B,C\ns,kOhm,kOhm,kOhm"),
        ("t,A (Ohm),B (Ohm),C (Ohm)", "t,a [kΩ],b [kΩ],c [kΩ]"),
        ("t,A_ohm,B_ohm,C_ohm", "t,A_kohm,B_kohm,C_kohm"),
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_kilohms_join_ohms_as_ohms(tmp_path, out, ohms, kilohms, together):
    paths = (
        log(tmp_path, "1.csv", readings(), ohms),
        log(tmp_path, "2.csv", readings(seed=1), kilohms),
    )
    for sources in [paths] if together else paths:
        import_files(sources, out)
    data = load_data(out)
    assert data.units == ("ohm",) * 3
    assert_allclose(data.recordings[1].values, 1000 * readings(seed=1))
    (for_model,) = load_for_model(paths[1], data.channels, units=data.units).recordings
    assert_allclose(for_model.values, 1000 * readings(seed=1))


def test_units_that_cannot_be_converted_are_refused(tmp_path, out):
    import_files(log(tmp_path, "1.csv", readings()), out, unit="ohms")
    before = snapshot(out)
    volts = log(tmp_path, "2.csv", readings(seed=1), "t,A,B,C\ns,V,V,V")
    with pytest.raises(EnoseError, match=r"A in V, and .* in ohm"):
        import_files(volts, out)
    with pytest.raises(EnoseError, match="A in V, and the model has it in ohm"):
        load_for_model(volts, ("A", "B", "C"), units=["ohm"] * 3)
    with pytest.raises(EnoseError, match='`unit="ohm"`'):
        import_files(log(tmp_path, "3.csv", readings(seed=2)), out)
    assert snapshot(out) == before


def test_a_faster_log_is_thinned_and_a_slower_one_refused(tmp_path, out):
    slow = write_log(tmp_path / "slow.csv", *sniff(rate_hz=2))
    time_s, values = sniff(rate_hz=20)
    fast = write_log(tmp_path / "fast.csv", time_s, values)
    import_files([fast, slow], out)
    thinned, _ = load_data(out).recordings
    assert_array_equal(thinned.time_s, time_s[::10])
    assert_array_equal(thinned.values, values[::10])
    import_files(fast, tmp_path / "other")
    with pytest.raises(EnoseError, match=r"2 Hz, and .* at 20 Hz"):
        import_files(slow, tmp_path / "other")
    with pytest.raises(EnoseError, match="2 Hz, and the model at 20 Hz"):
        load_for_model(out, ("A", "B", "C"), rate_hz=20)


def test_a_model_finds_its_channels_in_any_letter_case(tmp_path, out):
    path = log(tmp_path, "1.csv", readings(), "t,mq2,Mq3,mq4")
    import_files(path, out)
    for source in (path, out):
        assert load_for_model(source, ("MQ2", "MQ3", "MQ4")).channels == ("MQ2", "MQ3", "MQ4")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("rise_s", "sag"), [(1, 0), (5, 0), (3, 0.1), (60, 0)])
def test_the_exposure_ends_where_the_recovery_starts(tmp_path, out, rise_s, sag, seed):
    time_s, values = sniff(10, 80, seed=seed, length_s=150, rise_s=rise_s)
    values += (values[0] - values) * sag * np.clip((time_s[:, None] - 10) / 80, 0, 1)
    import_files(write_log(tmp_path / "1.csv", time_s, values), out)
    assert sum(timing_of(load_data(out).recordings[0])) == pytest.approx(90, abs=1)


@pytest.mark.parametrize("name", ["log.csv", "renamed.csv"])
@pytest.mark.parametrize("cut_characters", [0, 3])
def test_a_log_that_has_grown_takes_its_own_place(tmp_path, out, name, cut_characters):
    values = readings(200)
    early = log(tmp_path, "early/tea/log.csv", values[:180])
    write(early, early.read_text()[: -cut_characters or None])
    import_files(early, out)
    edit_recordings(out, [1], regroup="monday")
    import_files(log(tmp_path, f"late/tea/{name}", values), out)
    assert import_files(early, out)["added"] == 0
    (recording,) = load_data(out).recordings
    assert_array_equal(recording.values, values)
    assert recording.group == "monday"
    assert import_files([early, tmp_path / "late"], tmp_path / "both")["samples"] == 200


def test_a_log_of_several_labels_and_a_table_grow_too(tmp_path, out):
    rows = [f"{i},{a},{b},{'abc'[i // 70]}\n" for i, (a, b, _) in enumerate(readings(200))]
    for count in (100, 180, 200):
        import_files(write(tmp_path / "log.csv", "t,A,B,label\n" + "".join(rows[:count])), out)
        facts = import_files(tmp_path / "log.csv", tmp_path / "table", table=True)
    assert [len(each.time_s) for each in load_data(out).recordings] == [70, 70, 60]
    assert (facts["recordings"], facts["added"]) == (200, 20)


def test_another_log_of_the_same_name_is_added(tmp_path, out):
    for seed in range(2):
        import_files(log(tmp_path, "tea/1.csv", readings(seed=seed)), out)
    assert describe_dataset(out)["recordings"] == 2


def test_columns_that_a_user_adds_to_the_index_stay(tmp_path, out):
    import_files(log(tmp_path, "tea/1.csv", readings()), out)
    head, row = (out / "index.csv").read_text("utf-8-sig").splitlines()
    write(out / "index.csv", f'Notes,{head},empty\n"new jar, é",{row},\n')
    edit_recordings(out, [1], relabel="mint")
    import_files(log(tmp_path, "tea/2.csv", readings(seed=1)), out)
    rows = list(csv.DictReader((out / "index.csv").read_text("utf-8-sig").splitlines()))
    assert [(r["label"], r["Notes"], r["empty"]) for r in rows] == [
        ("mint", "new jar, é", ""),
        ("tea", "", ""),
    ]


@pytest.mark.parametrize("lost_bytes", [2, 60])
def test_a_data_file_that_is_cut_short_is_refused(tmp_path, out, lost_bytes):
    import_files(log(tmp_path, "tea/1.csv", readings()), out)
    (path,) = (out / "data").iterdir()
    whole = path.read_bytes()
    write(path, whole[:-1])
    assert_array_equal(load_data(out).recordings[0].values, readings())
    write(path, whole[:-lost_bytes])
    for read in (load_data, describe_dataset):
        with pytest.raises(EnoseError, match=path.name):
            read(out)
    assert list_recordings(out)[0]["status"] == "cut"


@pytest.mark.parametrize(
    "left",
    [
        {"index.csv": "file,name,label\n", ".incoming/00001_a.csv": "time_s"},
        {"dataset.json": '{"version": 2, "channels": ["X"], "kind": "table"}'},
    ],
)
def test_what_an_interrupted_first_import_left_blocks_no_retry(tmp_path, out, left):
    for name, content in left.items():
        write(out / name, content)
    assert import_files(log(tmp_path, "tea/1.csv", readings()), out)["recordings"] == 1


def test_a_label_in_another_letter_case_is_the_same_label(tmp_path, out):
    for seed, label in enumerate(["Coffee", "coffee "]):
        facts = import_files(log(tmp_path, "1.csv", readings(seed=seed)), out, set_label=label)
    assert facts["labels"] == {"Coffee": 2}
    assert 'Taken as the same name: "coffee" as "Coffee"' in facts["notes"]


def test_options_apply_to_a_dataset_as_the_source(tmp_path, out):
    import_files(log(tmp_path, "tea/1.csv", readings()), out)
    import_files(out, tmp_path / "part", channels="C,a", set_group="old")
    (recording,) = load_data(tmp_path / "part").recordings
    assert_array_equal(recording.values, readings()[:, [2, 0]])
    assert (recording.label, recording.group) == ("tea", "old")
    with pytest.raises(EnoseError, match="`rate_hz`"):
        import_files(out, tmp_path / "other", rate_hz=1)


@pytest.mark.parametrize(
    ("names", "cells", "climate"),
    [
        ("Humidity,Temperature", "40,20", [20, 40]),
        ("temp (°F),RH %", "68,40", [20, 40]),
        ("heater temp,pressure,temp_K", "90,1000,293.15", [20, np.nan]),
    ],
)
def test_temperature_and_humidity_are_kept_beside_the_channels(tmp_path, names, cells, climate):
    content = f"t,A,B,C,{names}\n" + lines_of(readings(), "{t},{a},{b},{c}," + cells)
    data, _ = imported(tmp_path, content)
    assert data.channels == ("A", "B", "C")
    assert_allclose(data.recordings[0].climate, np.tile(climate, (8, 1)))


def test_amounts_come_from_names_in_the_unit_of_the_first(tmp_path, out):
    for seed, name in enumerate(["a_2.5ppm", "b_500ppb", "c_clean"]):
        log(tmp_path, f"gas/{name}.csv", readings(seed=seed))
    import_files(tmp_path / "gas", out, amount=r"_([\d.]+pp.)")
    data = load_data(out)
    assert ([each.amount for each in data.recordings], data.amount_unit) == (
        [2.5, 0.5, None],
        "ppm",
    )
    with pytest.raises(EnoseError, match="amounts in %"):
        import_files(tmp_path / "gas", out, amount=r"_([\d.]+)", amount_unit="%")


def test_a_sniff_has_its_amount_under_gas_and_a_stream_one_for_each_sample(tmp_path):
    time_s, values = sniff()
    rows = (
        f"{t},{a},{b},{50 * (10 <= t < 30)}\n" for t, (a, b, _) in zip(time_s, values, strict=True)
    )
    data, _ = imported(tmp_path / "1", "t,A,B,ppm\n" + "".join(rows), amount_column="ppm")
    assert (data.channels, data.amount_unit, data.recordings[0].amount) == (("A", "B"), "ppm", 50)
    content = "t,A,B,TVC\n" + lines_of(readings(), "{t},{a},{b},{c}")
    data, _ = imported(tmp_path / "2", content, amount_column="tvc")
    assert_array_equal(data.recordings[0].sample_amounts, readings()[:, 2])


def test_a_table_keeps_amounts_with_or_without_labels(tmp_path, out):
    path = write(tmp_path / "t.csv", "x,y,dose (mg/L)\n" + lines_of(readings()))
    import_files(path, out, amount_column="3")
    write_table(load_data(path, amount_column="3"), tmp_path / "again.csv")
    for table in (load_data(out), load_data(tmp_path / "again.csv")):
        assert (table.names, table.amount_unit) == (("x", "y"), "mg/L")
        assert_array_equal(table.amounts, readings()[:, 2])
