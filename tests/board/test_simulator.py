"""The link and the firmware together, through the simulated board's port."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import pytest
import serial

from enose.board.flash import flash
from enose.board.link import BoardLink, NoAnswer, describe_board
from enose.board.messages import End, Fault, Restart, Sample, Verdict
from enose.board.serial_port import PortError, open_port
from enose.board.simulation import wires
from enose.board.simulation.setups import SENSORS
from enose.board.simulator import SimulatedBoard
from enose.datasets.recording import Dataset
from enose.errors import EnoseError
from enose.jobs.prediction import predict
from enose_shared.phases import BASELINE, EXPOSURE
from support.flashable import captured, model_folder, recordings_in
from support.models import sniffs

LABELS = ("vinegar", "orange", "my <own> smell ☕")


def verdicts(port, cycles):
    with BoardLink(port) as link:
        return [message for message in link.classify(cycles) if isinstance(message, Verdict)]


def values_of(board, label="coffee"):
    with BoardLink(board.port) as link:
        return recordings_in(link.record(1, label))[0].values


def test_a_smell_is_as_strong_as_its_amount():
    with SimulatedBoard() as board, BoardLink(board.port) as link:
        sniffs = [recordings_in(link.record(1, "mint", amount=n))[0] for n in (0, 10, 30, 300)]
    falls = [1 - (each.values.min(axis=0) / each.values[0]).mean() for each in sniffs]
    assert falls[0] < 0.02 and np.diff(falls).min() > 0.02


def test_a_seed_gives_the_same_data_on_either_interpreter_and_port(micropython):
    with SimulatedBoard(3) as board:
        assert board.interpreter == "MicroPython"
        first_day, second_day = values_of(board), values_of(board)
    with SimulatedBoard(3, use_micropython=False, use_socket=True) as board:
        time.sleep(0.3)  # when the host comes makes no difference
        assert np.array_equal(values_of(board), first_day)
    with SimulatedBoard(4) as board:
        assert not np.allclose(values_of(board), first_day, rtol=0.05)
    assert 0.01 < np.abs(second_day[:40].mean(0) / first_day[:40].mean(0) - 1).max() < 0.5


def test_sensors_fall_under_a_smell_recover_and_ignore_air():
    with SimulatedBoard() as board, BoardLink(board.port) as link:
        whisky, air = captured(link, ["whisky", "air"], 1).recordings
    ratio = whisky.values / whisky.values[whisky.phase == BASELINE].mean(0)
    at_gas_off = ratio[whisky.phase == EXPOSURE][-1]
    assert np.all(at_gas_off < 0.95) and np.ptp(at_gas_off) > 0.1
    assert np.all(ratio[-1] > 0.93)
    assert np.all((air.values.std(0) / air.values.mean(0)).round(3) == 0.002)


@pytest.mark.parametrize(
    ("mode", "on_micropython"),
    [("timed", False), ("timed", True), ("button", True), ("onset", True), ("window", True)],
)
def test_capture_flash_and_verdicts(tmp_path, request, mode, on_micropython):
    if on_micropython:
        request.getfixturevalue("micropython")
    options = {"use_micropython": on_micropython, "use_socket": not on_micropython}
    with SimulatedBoard(mode=mode, **options) as board:
        recordings = ()
        for _ in range(3):
            with BoardLink(board.port) as link:
                recordings += captured(link, LABELS, 1).recordings
        feature = "log_mean" if mode == "window" else "log_max_response"
        names = [f"{sensor}.{feature}" for sensor in SENSORS]
        model = model_folder(tmp_path / "model", Dataset(SENSORS, recordings), names)
        assert flash(model.path, board.port)["model_id"] == model.deployed.model_id
        found = verdicts(board.port, 45 if mode == "window" else 6)
    assert {verdict.truth for verdict in found} == set(LABELS)
    # A window lags behind a change of smell.
    assert np.mean([v.label == v.truth for v in found]) >= (0.7 if mode == "window" else 1)


@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_a_replay_lines_up_with_predict_every_time(tmp_path, kind):
    dataset = sniffs()
    model = model_folder(tmp_path / "model", sniffs(seed=1), ["MQ-3.t60", "TGS.sample_1"], kind)
    expected = predict(model, dataset)
    with SimulatedBoard(replay=dataset) as board:
        flash(model.path, board.port)
        assert len(verdicts(board.port, 2)) == 2
        found = verdicts(board.port, 20)
    assert [verdict.label for verdict in found] == (expected.labels * 2)[:20]
    assert [verdict.confidence for verdict in found] == (expected.confidence * 2)[:20]
    assert [verdict.truth for verdict in found[:18]] == expected.given_labels


def test_a_replay_gives_back_the_datasets_own_numbers():
    dataset = sniffs(1)
    dataset.recordings[1].values[7, 1] = np.nan
    with SimulatedBoard(replay=dataset) as board, BoardLink(board.port) as link:
        assert (link.hello.channels, link.hello.rate_hz) == (dataset.channels, 5)
        for given, wanted in zip(recordings_in(link.record(3)), dataset.recordings, strict=True):
            assert np.array_equal(given.values, wanted.values, equal_nan=True)
            assert np.array_equal(given.time_s, wanted.time_s)
            assert np.array_equal(given.phase, wanted.phase)
        assert len(recordings_in(link.stream(20))[0].time_s) == 100


def test_a_flashed_board_prints_verdicts_unasked(tmp_path):
    model = model_folder(tmp_path / "model", sniffs(), ["MQ-3.dr_norm", "TGS.dr_norm"])
    with SimulatedBoard(replay=sniffs(1)) as board:
        flash(model.path, board.port)
        with serial.serial_for_url(board.port, timeout=60) as port:
            assert port.read_until(b'"label": "tea"').endswith(b'"tea"')


def test_a_slow_reader_loses_nothing_and_an_absent_one_stalls_nothing(monkeypatch):
    with SimulatedBoard() as board, BoardLink(board.port) as link:
        messages = link.stream(300)
        next(messages)
        time.sleep(0.5)
        assert len(recordings_in(messages)[0].time_s) == 3000

        monkeypatch.setattr(wires, "PATIENCE_S", 0.1)
        messages = link.stream(600)
        for _ in messages:
            if link.counts.dropped:
                break
            time.sleep(0.01)
        assert link.counts.dropped


def test_a_reset_ends_the_recording_and_the_link_goes_on():
    with SimulatedBoard(speed=200) as board, BoardLink(board.port) as link:
        messages = link.stream()
        next(message for message in messages if isinstance(message, Sample))
        board.reset()
        *_, end, restart = messages
        assert (end.complete, restart, link.counts.restarts) == (False, Restart(), 1)
        assert list(link.stream(1, settle=False))[-1] == End(True, 0)


def test_a_board_that_resets_on_opening_and_is_deaf_for_two_seconds_connects():
    with SimulatedBoard() as board, open_port(board.port) as port:
        write, awake_at_s = port.write, time.monotonic() + 2
        port.write = lambda data: write(data) if time.monotonic() > awake_at_s else len(data)
        board.reset()
        link = BoardLink(port)
        assert len(recordings_in(link.record())) == 1
        assert link.counts.restarts == 0


def test_a_broken_sensor_is_named_and_the_board_still_describes_itself():
    with SimulatedBoard(broken="TGS2611") as board:
        (fault,) = describe_board(board.port)["faults"]
        assert fault["explanation"].startswith("Sensor TGS2611 reads zero")
        with BoardLink(board.port) as link:
            messages = link.record()
            assert next(m for m in messages if isinstance(m, Fault | Sample)).channel == "TGS2611"
            with pytest.raises(EnoseError, match=r"no model.*enose flash MODEL"):
                next(link.classify())


def test_silence_and_an_unplugged_board_are_explained():
    with pytest.raises(NoAnswer, match="enose flash --port"):
        BoardLink("loop://", timeout_s=0.5)
    with SimulatedBoard() as board, BoardLink(board.port) as link:
        board.close()
        with pytest.raises(PortError, match="Lost the board"):
            list(link.record())


@pytest.mark.parametrize("opening", [b"", b"POST / HTTP/1.1\r\n\r\n", b"0" * 32])
def test_the_socket_serves_nobody_without_the_key(opening):
    with SimulatedBoard(use_socket=True) as board:
        with socket.create_connection(("127.0.0.1", urlsplit(board.port).port)) as caller:
            caller.sendall(opening + b"\x03\x01open('proof', 'w').close()\x04")
            assert describe_board(board.port)["simulated"]  # and the owner is not kept waiting
            with suppress(ConnectionResetError):
                assert caller.recv(100) == b""
        assert not (board.folder / "proof").exists()
        assert os.name == "nt" or board.folder.parent.stat().st_mode & 0o077 == 0
        assert (board.folder.parent / "key").read_text() not in board.port
    with pytest.raises(PortError, match="has stopped, or is another user's"):
        open_port(board.port)


def test_the_command_serves_mpremote_and_cleans_up(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-c", "from enose.cli.main import main; main()", "sim", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sim:
        try:
            port = json.loads(sim.stdout.readline())["port"]
            assert describe_board(port)["channels"] == list(SENSORS)
            mpremote = [sys.executable, "-m", "mpremote", "connect", port, "exec", "print(6 * 7)"]
            assert subprocess.check_output(mpremote).strip() == b"42"
        finally:
            sim.terminate()
    assert sim.returncode == 0
    assert not list(tmp_path.iterdir())


def test_options_that_cannot_work_are_refused(enose, tmp_path):
    assert "TGS2600" in enose("sim", "--broken", "MQ-9", status=2).output
    table = tmp_path / "table.csv"
    table.write_text("a.x,label\n1,tea\n2,coffee\n", "utf-8")
    assert "no samples to replay" in enose("sim", "--replay", table, status=2).output
    assert "Leave out" in enose("sim", "--replay", table, "--mode", "onset", status=2).output
