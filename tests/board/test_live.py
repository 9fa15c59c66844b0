"""Live verdicts: from the simulated board, and from the host for a foreign one."""

import csv
import itertools
import json
import os
import threading
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

import enose as api
from enose.backends.agreement import export_model
from enose.board import source
from enose.board.capture import capture
from enose.board.flash import flash
from enose.board.live import line_text, live_verdicts, verdict_text
from enose.board.simulator import SMELLS, SimulatedBoard
from enose.datasets.store import open_dataset
from enose.model.folder import read_model
from enose.model.pipeline import deploy
from support.flashable import model_folder
from support.models import blobs, fit, sniffs
from support.printing_board import UNPLUG, PrintingBoard

needs_pty = pytest.mark.skipif(os.name != "posix", reason="needs a pty")
AIR = np.full(3, 20_000.0)
SMELL_ORDER = ["coffee", "tea", "café ☕"]


def make_model(path, dataset, feature, **fields):
    names = [f"{name}.{feature}" for name in dataset.channels]
    return model_folder(path, dataset, names, **fields).path


@pytest.fixture(scope="module")
def cycle_model(tmp_path_factory):
    limits = np.array([[15_000.0, 25_000.0]] * 3)
    path = tmp_path_factory.mktemp("cycle") / "model"
    return make_model(
        path,
        replace(sniffs(), units=("ohm",) * 3),
        "log_dr",
        baseline_range=limits,
        unknown_distance=1.0,
    )


@pytest.fixture(scope="module")
def sim_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    with SimulatedBoard() as board:
        capture(board.port, folder / "data", SMELLS, 2, seed=0)
    return make_model(folder / "model", open_dataset(folder / "data"), "log_dr")


def printed(rows, step_ms=200, names="MQ-3,v1.2 ü,TGS"):
    """A script that prints these rows, with the board's own time, faster than real time."""

    def script():
        yield f"millis,{names}\n".encode()
        for number, row in enumerate(rows):
            yield ",".join(map(str, [number * step_ms, *row])).encode() + b"\n"
            yield 0.004

    return script


def session(*responses):
    """Clean air, and each response with time to recover."""
    rows = [AIR] * 40
    for response in responses:
        rows += [*response, *(AIR + (response[-1] - AIR) * 0.8**step for step in range(1, 60))]
    return rows


@needs_pty
def test_a_foreign_board_is_classified_from_each_onset(enose, cycle_model, tmp_path):
    new = sniffs(1, seed=5).recordings
    with PrintingBoard(tmp_path / "tty", printed(session(*(r.values for r in new)))) as board:
        result = enose(
            "live", "--port", board.port, "--model", cycle_model, "--cycles", 3, "--json"
        )
    verdicts = list(map(json.loads, result.stdout.splitlines()))
    assert [verdict["label"] for verdict in verdicts] == SMELL_ORDER
    assert all(0 < each["confidence"] <= 1 and not each["baseline_moved"] for each in verdicts)
    assert board.received == b""


@needs_pty
def test_unknown_comes_with_the_nearest_class_and_a_moved_baseline_is_told(
    enose, cycle_model, tmp_path
):
    strong_tea = AIR + 1.5 * (sniffs(1).recordings[1].values - AIR)
    with PrintingBoard(tmp_path / "tty", printed(2 * np.array(session(strong_tea)))) as board:
        result = enose("live", "--port", board.port, "--model", cycle_model, "--cycles", 1)
    assert "unknown" in result.stdout and "%" not in result.stdout
    assert "nearest is tea" in result.stdout and "baseline moved" in result.stdout
    assert "baseline has moved far" in result.stderr


@needs_pty
def test_other_units_are_converted_and_names_match_in_any_case(cycle_model, tmp_path):
    tea = sniffs(1, seed=5).recordings[1].values
    names = "mq-3 (kOhm),V1.2 Ü (kOhm),tgs (kOhm)"
    with PrintingBoard(
        tmp_path / "tty", printed(np.array(session(tea)) / 1e3, names=names)
    ) as board:
        (verdict,) = live_verdicts(board.port, 1, cycle_model)
    assert verdict["label"] == "tea" and "fault" not in verdict


@pytest.mark.parametrize("on_host", [False, True])
@pytest.mark.parametrize("fault", ["stuck", "out_of_range"])
def test_a_bad_reading_gets_a_reason_and_no_name(enose, tmp_path, fault, on_host):
    model = api.train(sniffs(), tmp_path / "model")
    dataset = sniffs(1, seed=5)
    bad = dataset.recordings[0].values[:, dataset.channels.index(sensor := model["sensors"][0])]
    bad[:] = bad[0] if fault == "stuck" else bad / 1000
    shouted = replace(dataset, channels=tuple(name.swapcase() for name in dataset.channels))
    shouted = replace(shouted, channels=tuple(name.replace("Ü", "ü") for name in shouted.channels))
    with SimulatedBoard(replay=shouted) as board:
        where = ("--model", model["path"]) if on_host else ()
        flash(None if on_host else model["path"], board.port)
        result = enose("live", "--port", board.port, "--cycles", 2, "--json", *where)
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["label"], first["nearest"], first["confidence"]) == ("unknown", None, 0)
    assert (first["fault"], first["channel"]) == (fault, sensor)
    assert verdict_text(first).startswith(f"no verdict: Sensor {sensor} ")
    assert second["nearest"] == "tea" and "fault" not in second


@needs_pty
def test_windows_of_a_foreign_stream_across_an_unplug(tmp_path):
    model = make_model(tmp_path / "model", sniffs(stream=True), "mean")
    coffee, tea, _ = (each.values for each in sniffs(1, seed=5, stream=True).recordings)
    first, log = printed([*coffee] * 5), tmp_path / "log.csv"
    with PrintingBoard(tmp_path / "tty", lambda: [*first(), UNPLUG], printed(tea)) as board:
        labels = [verdict["label"] for verdict in live_verdicts(board.port, 42, model, log=log)]
    assert labels == ["coffee"] * 39 + ["tea"] * 3
    assert [row["label"] or row["fault"] for row in logged(log)][38:41] == ["coffee", "lost", "tea"]


@needs_pty
@pytest.mark.parametrize(
    ("board_options", "with_model", "cure"),
    [
        ({}, False, "--model"),
        ({"names": "MQ2,MQ4,TGS"}, True, "needs the sensors MQ-3"),
        ({"step_ms": 50}, True, "trained at 5 Hz, and the board samples at 20 Hz"),
        ({"step_ms": 180}, True, "trained at 5 Hz"),
        ({"names": "MQ-3 (V),v1.2 ü,TGS"}, True, "MQ-3 in V, and the model has it in ohm"),
    ],
)
def test_a_foreign_board_that_does_not_suit(
    enose, cycle_model, tmp_path, board_options, with_model, cure
):
    script = printed(itertools.repeat(AIR), **board_options)
    with PrintingBoard(tmp_path / "tty", script) as board:
        model = ("--model", cycle_model) if with_model else ()
        assert cure in enose("live", "--port", board.port, *model, status=2).stderr


def test_a_model_of_a_feature_table_is_refused(enose, tmp_path):
    values, labels = blobs()
    export_model(tmp_path / "model", deploy(fit(values, labels)), values, {}, {})
    result = enose("live", "--port", "none", "--model", tmp_path / "model", status=2)
    assert "feature table" in result.stderr


def test_the_boards_own_verdicts_and_the_hosts(enose, sim_model):
    with SimulatedBoard() as board:
        assert "enose flash" in enose("live", "--port", board.port, status=2).stderr
        flash(sim_model, board.port)
        result = enose("live", "--port", board.port, "--cycles", 4, "--json")
        (on_host,) = live_verdicts(board.port, 1, sim_model)
    verdicts = list(map(json.loads, result.stdout.splitlines()))
    assert len(verdicts) == 4
    assert all(each["label"] == each["truth"] and each["simulated"] for each in verdicts)
    assert on_host["label"] in SMELLS


def test_a_fault_is_shown_and_no_label(enose, sim_model):
    broken = read_model(sim_model).deployed.sensors[0]
    with SimulatedBoard(broken=broken) as board:
        flash(sim_model, board.port)
        result = enose("live", "--port", board.port, "--cycles", 1, "--json", status=2)
    assert f"Sensor {broken}" in result.stderr
    (line,) = map(json.loads, result.stdout.splitlines())
    assert (line["fault"], line["channel"], "label" in line) == ("zero", broken, False)
    assert line["model_id"] == read_model(sim_model).deployed.model_id and line["time"]


def test_each_line_has_the_climate_of_a_board_that_measures_it(enose, tmp_path):
    with SimulatedBoard(board="reference") as board:
        capture(board.port, tmp_path / "data", SMELLS[:2], 2, seconds=8, settle_s=0)
        flash(make_model(tmp_path / "model", open_dataset(tmp_path / "data"), "mean"), board.port)
        lines = [*live_verdicts(board.port, 1), *live_verdicts(board.port, 1, tmp_path / "model")]
    for line in lines:
        assert 10 < line["climate"]["temperature_c"] < 35 and "°C" in line_text(line)


def logged(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@needs_pty
def test_with_a_log_an_unplugged_board_is_awaited_past_the_usual_time(
    sim_model, tmp_path, monkeypatch
):
    port, log, usual = tmp_path / "tty", tmp_path / "log.csv", time.monotonic
    hours = itertools.count()
    monkeypatch.setattr(
        source,
        "time",
        SimpleNamespace(monotonic=lambda: usual() + 3600 * next(hours), sleep=time.sleep),
    )
    with SimulatedBoard() as first, SimulatedBoard() as again:
        for board in (first, again):
            flash(sim_model, board.port)
        port.symlink_to(first.port)
        with closing(live_verdicts(str(port), log=log, faults=True)) as lines:
            next(lines)
            port.unlink()
            first.close()
            assert next(line for line in lines if "label" not in line)["fault"] == "lost"
            threading.Timer(1, port.symlink_to, [again.port]).start()
            assert next(lines)["label"]
    assert [row["fault"] for row in logged(log)][-2:] == ["lost", ""]


def test_the_log_goes_on_through_a_restart_and_a_second_session(enose, sim_model, tmp_path):
    log = tmp_path / "logs" / "room.csv"
    with SimulatedBoard() as board:
        model_id = flash(sim_model, board.port)["model_id"]
        with closing(live_verdicts(board.port, log=log, faults=True)) as lines:
            seen = [next(lines)]
            board.reset()
            while len(seen) < 2 or "fault" not in seen[-2]:
                seen.append(next(lines))
        printed = enose("live", "--port", board.port, "--cycles", 1, "--log", log).stdout
    *rows, last = logged(log)
    assert [row["label"] for row in rows] == [line.get("label", "") for line in seen]
    assert [row["fault"] for row in rows[-2:]] == ["restart", ""]
    assert {row["model_id"] for row in rows} == {model_id}
    stamp = datetime.fromisoformat(last["time"])
    assert abs(datetime.now(UTC) - stamp) < timedelta(minutes=10)
    assert printed.startswith(f"{stamp:%Y-%m-%d %H:%M:%S}  {model_id}  {last['label']} (")
