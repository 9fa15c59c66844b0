"""Capture from boards that print lines, over ptys."""

import itertools
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from enose.board.capture import capture, plan_order
from enose.datasets.editing import list_recordings, read_chosen
from enose.datasets.index import read_index
from enose.datasets.store import describe_dataset, open_dataset
from enose.datasets.writer import Part
from enose.errors import EnoseError
from enose_shared.phases import EXPOSURE
from support.printing_board import UNPLUG, PrintingBoard

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pty")

HEADER = b"millis,MQ2,MQ3\r\n"


def reading(row):
    return [3000 + row % 7, 5000 + row % 11]


def rows(numbers, values_of=reading, first=HEADER):
    """50 Hz by the board's own clock, which a loaded machine cannot disturb. Printed faster."""
    yield first
    for row in numbers:
        yield ",".join(map(str, [row * 20, *values_of(row)])).encode() + b"\r\n"
        yield 0.005


def endless():
    return rows(itertools.count())


@pytest.fixture
def port(tmp_path):
    return tmp_path / "tty"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my dätaset"


def statuses(out):
    return [entry.status for entry in read_index(out)]


def test_a_stream_is_stored_as_printed_and_nothing_is_sent(enose, port, out):
    with PrintingBoard(port, endless) as board:
        result = enose(
            "capture", "--port", port, "--out", out, "--label", "air", "--seconds", 4, "--json"
        )
    facts = json.loads(result.stdout)
    assert (facts["samples"], facts["channels"]) == (200, ["MQ2", "MQ3"])
    assert facts["labels"] == {"air": 1}
    (recording,) = open_dataset(out).recordings
    assert recording.values.tolist() == [reading(row) for row in range(200)]
    assert recording.time_s == pytest.approx(np.arange(200) / 50)
    assert "Not channels (time): millis" in result.stderr
    assert board.received == b""


def test_fragments_at_both_ends_are_not_stored(port, out):
    with PrintingBoard(port, lambda: [b"34,5\n100,200\n101,20"]):
        capture(str(port), out, "air", seconds=1)
    assert open_dataset(out).recordings[0].values.tolist() == [[100, 200]]


def test_the_rate_of_batched_pairs_is_measured_after_a_silent_start(port, out):
    def script():
        yield from (2.0, b"\n")
        for row in itertools.count(0, 5):
            yield b"".join(b"MQ2:%d MQ3:%d\n" % tuple(reading(row + n)) for n in range(5))
            yield 0.25

    with PrintingBoard(port, script):
        capture(str(port), out, "air", seconds=3)
    recording = read_chosen(out, [1]).recordings[0]
    assert recording.values[:20].tolist() == [reading(row) for row in range(20)]
    assert np.median(np.diff(recording.time_s)) == pytest.approx(0.05, rel=0.3)


def test_noise_and_a_boot_banner_in_mid_stream(port, out):
    def script():
        yield from rows(range(400))
        yield b"8000,30\xff\x00\xff\x00ets Jun  8 2016\r\nrst:0x1,boot:0x13\r\nNose 1.0\r\n"
        yield from rows(itertools.count(401))

    with PrintingBoard(port, script):
        facts = capture(str(port), out, "air", seconds=10)
    assert facts["missed_samples"] == 1
    expected = [reading(row) for row in range(500) if row != 400]
    assert open_dataset(out).recordings[0].values.tolist() == expected


def test_a_recording_with_too_many_gaps_is_kept_but_not_trained_on(enose, port, out):
    with PrintingBoard(port, lambda: rows(row for row in itertools.count() if row % 10 != 5)):
        result = enose("capture", "--port", port, "--out", out, "--label", "a", "--seconds", 2)
    assert "90 samples, 10 lost: too many gaps" in result.stderr
    assert statuses(out) == ["gaps"]
    with pytest.raises(EnoseError, match="no recording to use"):
        open_dataset(out)


def test_opening_resets_the_board_and_a_second_capture_joins_the_sitting(port, out):
    def script():
        yield from rows(range(5000, 5010), first=b"01,5002\r\n")
        yield from (b"98765,3001,50", b"\xfe\x00\xff", 2.0)
        yield from rows(itertools.count(), first=b"\r\nBooting\r\n" + HEADER)

    with PrintingBoard(port, script):
        capture(str(port), out, "air", seconds=1)
        time.sleep(0.2)
        facts = capture(str(port), out, "tea", seconds=1)
    assert list(facts["groups"].values()) == [2]
    for recording in open_dataset(out).recordings:
        assert recording.values.tolist() == [reading(row) for row in range(50)]


def test_sniffs_are_timed_by_the_host_once_the_baseline_has_settled(enose, port, out):
    def warming(row):
        return [value + 20 * max(0, 200 - row) for value in reading(row)]

    with PrintingBoard(port, lambda: rows(itertools.count(), warming)):
        enose(
            *("capture", "--port", port, "--out", out, "--label", "a", "--label", "b"),
            *("--cycles", 1, "--baseline", 1, "--exposure", 0.6, "--recovery", 0.4),
        )
    recordings = open_dataset(out).recordings
    assert sorted(recording.label for recording in recordings) == ["a", "b"]
    for recording in recordings:
        assert np.bincount(recording.phase).tolist() == [50, 30, 20]
        assert recording.values[:, 0].max() < 3007


def test_a_baseline_that_never_settles_is_named(port, out):
    def drifting():
        return rows(itertools.count(), lambda row: [3000 + row % 2, 100 + row**1.2])

    with PrintingBoard(port, drifting), pytest.raises(EnoseError, match=r"MQ3.*`settle_s`"):
        capture(str(port), out, "a", baseline_s=1, settle_s=1)
    assert not out.exists()


def test_with_onset_the_exposure_starts_with_the_response(port, out):
    def smelling(row):
        return [value * (1.5 if row >= 400 else 1) for value in reading(row)]

    with PrintingBoard(port, lambda: rows(itertools.count(), smelling)):
        capture(str(port), out, "a", 1, baseline_s=1, exposure_s=1, recovery_s=0, onset=True)
    (recording,) = open_dataset(out).recordings
    assert recording.values.tolist() == [smelling(row) for row in range(350, 450)]
    assert np.flatnonzero(recording.phase == EXPOSURE).tolist() == list(range(50, 100))


def test_a_board_file_gives_ohms_and_a_dead_sensor_is_flagged(port, out, tmp_path):
    board_file = tmp_path / "uno.toml"
    board_file.write_text(BOARD_FILE, encoding="utf-8")
    with PrintingBoard(port, lambda: rows(itertools.count(), lambda row: [2.5, 0])):
        facts = capture(str(port), out, "air", seconds=1, board=board_file)
    values = open_dataset(out).recordings[0].values
    assert facts["channels"] == ["alcohol", "smoke"]
    assert values[:, 0] == pytest.approx(10_000)
    assert all(map(math.isnan, values[:, 1]))
    assert "smoke gives no reading" in facts["warnings"][0]


BOARD_FILE = """
name = "uno"
chip = "other"
readings = "volts"
adcs.uno = { kind = "foreign", bits = 10, reference_v = 5, supply_v = 5 }
channels = [
  { name = "alcohol", sensor = "MQ-3", adc = "uno", input = 0, load_ohm = 10000, supply_v = 5 },
  { name = "smoke", sensor = "MQ-2", adc = "uno", input = 1, load_ohm = 10000, supply_v = 5 },
]
"""


def test_a_pulled_cable_cuts_one_recording_which_is_then_taken_again(port, out):
    def pulled():
        yield from rows(range(450))
        yield UNPLUG

    with PrintingBoard(port, pulled, lambda: rows(itertools.count(), first=b"0,5000\r\n")):
        facts = capture(str(port), out, "air", cycles=2, seconds=6)
    assert statuses(out) == ["ok", "cut", "ok"]
    assert (facts["samples"], facts["cut"]) == (600, 1)
    cut = read_chosen(out, [2]).recordings[0]
    assert cut.values.tolist() == [reading(row) for row in range(300, 450)]


def test_rows_that_change_their_form_are_shown_once(enose, port, out):
    def script():
        yield b"millis A B\n"
        for row in itertools.count():
            before = "-" if row in (450, 460) else " "
            yield from (f"{row * 20} {3000 + row % 7}{before}{1 + row % 5}\n".encode(), 0.005)

    with PrintingBoard(port, script):
        result = enose("capture", "--port", port, "--out", out, "--label", "air", "--seconds", 10)
    assert result.stderr.count("another form") == 1
    assert "9000 3002-1" in result.stderr


def test_warmup_passes_over_the_start(port, out):
    def script():
        yield b"\n"
        yield from (b"Ro:10\n", 0.02) * 125
        yield from rows(itertools.count(), first=b"\n")

    with PrintingBoard(port, script):
        with pytest.raises(EnoseError, match=r"another form.*`warmup_s`"):
            capture(str(port), out.with_name("other"), "air", seconds=30)
        time.sleep(0.2)
        facts = capture(str(port), out, "air", seconds=1, warmup_s=4, channels="2-3")
    assert facts["channels"] == ["ch2", "ch3"]


def test_a_board_that_falls_silent_leaves_a_cut_recording(port, out, monkeypatch):
    def script():
        yield from next(scripts, [])

    scripts = iter([rows(range(400))])
    monkeypatch.setattr("enose.board.foreign.board.SILENCE_S", 2)
    with PrintingBoard(port, script), pytest.raises(EnoseError, match="has sent no row"):
        capture(str(port), out, "air", seconds=60, wait_s=1)
    assert statuses(out) == ["cut"]


def test_a_board_that_stays_away_ends_the_session(port, out):
    with (
        PrintingBoard(port, lambda: [*rows(range(450)), UNPLUG]),
        pytest.raises(EnoseError, match="did not come back"),
    ):
        capture(str(port), out, "air", cycles=2, seconds=6, wait_s=1)
    assert statuses(out) == ["ok", "cut"]


def start_capture(port, out, seconds, prelude=""):
    program = f"{prelude}\nfrom enose.cli.main import main; main()"
    options = ["--port", port, "--out", out, "--label", "a", "--cycles", 2, "--seconds", seconds]
    command = [sys.executable, "-c", program, "capture", *map(str, options)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (9, -9)])
def test_ctrl_c_and_kill_lose_no_sample_and_lock_out_a_second_capture(port, out, stop, status):
    def second_file_lines():
        rows = list_recordings(out) if (out / "dataset.json").exists() else []
        return 1 + rows[1]["samples"] if rows[1:] and rows[0]["status"] == "ok" else 0

    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with (
        PrintingBoard(port, lambda: rows(range(1550))),
        start_capture(port, out, 30, prelude) as process,
    ):
        while second_file_lines() < 51:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        with pytest.raises(EnoseError, match="Another enose is writing"):
            capture(str(port) + "2", out, "b", seconds=1)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert statuses(out) == ["ok", "cut"]
    assert open_dataset(out).recordings[0].values.tolist() == [reading(r) for r in range(1500)]
    cut = read_chosen(out, [2]).recordings[0]
    assert cut.values.tolist() == [reading(row) for row in range(1500, 1550)]


def test_the_port_is_drained_while_the_disk_stalls(port, out, monkeypatch):
    def script():
        yield from rows(itertools.takewhile(lambda _: not stalled.is_set(), itertools.count()))
        yield b"-" * 200_000 + b"\n"  # more than a pty holds
        printed.set()

    def stall(*_):
        stalled.set()
        assert printed.wait(60)

    finish = Part.finish
    stalled, printed = threading.Event(), threading.Event()
    monkeypatch.setattr(Part, "finish", lambda *given: (stall(), finish(*given))[1])
    with PrintingBoard(port, script):
        assert capture(str(port), out, "air", seconds=1)["samples"] == 50
    assert printed.is_set()


def test_a_full_disk_leaves_the_finished_recordings_whole(port, out):
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    with PrintingBoard(port, endless):
        capture(str(port), out, "air", seconds=1)
        time.sleep(0.2)
        with start_capture(port, out, 10, prelude) as process:
            errors = process.communicate()[1]
    assert process.returncode == 2
    assert "Make room on the disk" in errors
    assert statuses(out) == ["ok", "cut"]
    assert describe_dataset(out)["samples"] == 50
    cut = read_chosen(out, [2]).recordings[0]
    assert cut.values.tolist() == [reading(row) for row in range(len(cut.values))]


def wrong_baud():
    noise = np.random.default_rng(0)
    while True:
        yield from (noise.bytes(40), 0.05)


@pytest.mark.parametrize(
    ("script", "wait_s", "cure"),
    [
        (wrong_baud, 60, "baud rate, 115200, is likely wrong"),
        (lambda: [b"\x00\x80\xf8" * 9], 2, "baud rate, 115200, is likely wrong"),
        (lambda: [b"12," * 5000], 60, "limit of 4096 bytes"),
        (lambda: [(b"1," * 300 + b"\n") * 3], 60, "300 columns, and the limit is 256"),
        (lambda: [b"\nValue is 12 now\n"], 2, "'Value is 12 now'"),
        (list, 0.5, "sent nothing"),
    ],
)
def test_a_port_with_no_rows_is_refused_with_the_cause(enose, port, out, script, wait_s, cure):
    with PrintingBoard(port, script) as board:
        options = ("--port", port, "--out", out, "--label", "a", "--wait", wait_s)
        assert cure in enose("capture", *options, status=2).stderr
    assert not out.exists()
    assert board.received == b""


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--cycles", 0], "--cycles"),
        (["--seconds", "nan"], "--seconds"),
        (["--exposure", 0], "--exposure"),
        (["--seconds", 5, "--baseline", 2], "no phases"),
        (["--label", " "], "--label"),
        (["--board", "nowhere.toml"], "nowhere.toml"),
        ([], "enose ports"),
    ],
)
def test_mistakes_in_the_options(enose, port, out, options, cure):
    result = enose("capture", "--port", port, "--out", out, "--label", "a", *options, status=2)
    assert cure in result.stderr
    assert not out.exists()


def test_the_order_is_shuffled_in_rounds_that_each_hold_every_label():
    order = plan_order(list("abcd"), 30, shuffle=True, seed=1)
    rounds = [tuple(order[start : start + 4]) for start in range(0, 120, 4)]
    assert {tuple(sorted(each)) for each in rounds} == {tuple("abcd")}
    assert max(Counter(rounds).values()) < 6
    assert order == plan_order(list("abcd"), 30, shuffle=True, seed=1)
    assert plan_order(["a", "b"], 2, shuffle=False, seed=None) == list("aabb")


def test_a_dead_sensor_is_stored_with_its_recordings(enose, port, out):
    def dying(row):
        return [3000 + row % 7, 0 if 50 <= row < 100 else 500 + row % 11]

    with PrintingBoard(port, lambda: rows(itertools.count(), dying)):
        options = ("--port", port, "--out", out, "--label", "a", "--seconds", 1, "--cycles", 3)
        facts = json.loads(enose("capture", *options, "--json").stdout)
    assert facts["flagged"] == [{"number": 2, "sensors": ["MQ3"]}]
    assert statuses(out) == ["ok", "fault", "ok"]


def test_kill_during_the_first_listen_leaves_its_rows(port, out):
    def stored():
        with suppress(EnoseError, OSError):  # not yet made, or just being replaced
            return read_chosen(out, [1]).recordings[0].values.tolist()

    printed = [reading(row) for row in range(3)]  # too few for the listening to end
    with PrintingBoard(port, lambda: rows(range(3))), start_capture(port, out, 60, "") as process:
        while stored() != printed:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        process.kill()
    assert stored() == printed


def test_climate_and_amount_are_kept_and_other_units_and_rates_refused(port, out, tmp_path):
    def script(step=1):
        header = b"millis,alcohol,smoke,temp_F,humidity\r\n"
        numbers = itertools.count(step=step)
        return rows(numbers, lambda row: [2 + row % 7 / 10, 1 + row % 11 / 10, 68, 40], header)

    board_file = tmp_path / "uno.toml"
    board_file.write_text(BOARD_FILE, encoding="utf-8")
    with PrintingBoard(port, script):
        capture(str(port), out, "air", seconds=1, board=board_file, amount=5, amount_unit="ppm")
        time.sleep(0.2)
        with pytest.raises(EnoseError, match=r"no stated unit.*in ohm"):
            capture(str(port), out, "tea", seconds=1)
        time.sleep(0.2)
        capture(str(port), out, "tea", seconds=1, unit="kOhm", amount=500, amount_unit="ppb")
    with PrintingBoard(port, lambda: script(10)), pytest.raises(EnoseError, match="5 Hz"):
        capture(str(port), out, "tea", seconds=1, board=board_file)
    air, tea = open_dataset(out).recordings
    assert statuses(out) == ["ok", "ok"]
    assert tea.values[0] == pytest.approx([2000, 1000])
    assert (air.amount, tea.amount) == (5, 0.5)
    assert air.climate == pytest.approx(np.tile([20, 40], (50, 1)))


def test_a_board_that_goes_during_the_first_listen_leaves_its_rows(port, out):
    with (
        PrintingBoard(port, lambda: [b"34,5\n100,200\n101,20", UNPLUG]),
        pytest.raises(EnoseError, match="Lost the board"),
    ):
        capture(str(port), out, "air", seconds=60)
    assert statuses(out) == ["cut"]
    assert read_chosen(out, [1]).recordings[0].values.tolist() == [[100, 200]]


def test_ctrl_c_during_the_first_listen_leaves_its_rows(enose, port, out, monkeypatch):
    def interrupt(survey, *_):
        if len(survey.values) == 3:
            raise KeyboardInterrupt
        return False

    monkeypatch.setattr("enose.board.foreign.survey.Survey.is_enough", interrupt)
    with PrintingBoard(port, lambda: rows(range(3))):
        enose("capture", "--port", port, "--out", out, "--label", "a", "--seconds", 60, status=130)
    assert statuses(out) == ["cut"]
    cut = read_chosen(out, [1]).recordings[0]
    assert cut.values.tolist() == [reading(row) for row in range(3)]
