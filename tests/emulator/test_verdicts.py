"""From `enose flash` to a verdict on real Pico firmware, through the real drivers."""

import json
from dataclasses import replace

import pytest

from enose.backends.agreement import export_model
from enose.board.flashing.sources import firmware_files
from enose.board.messages import Fault, Hello, Status, Verdict
from enose.features.extraction import extract_features
from enose.features.plan import plan_for
from enose.hardware.board_file import load_board
from enose.jobs.prediction import predict
from enose.model.pipeline import deploy
from enose_device.launcher import SLOTS
from enose_shared import protocol
from enose_shared.phases import BASELINE
from support.display import Ssd1306Model, lettering
from support.micropython_lib import driver_files
from support.models import fit, sniffs
from support.pico import Pico
from support.pico_bench import ReplayBench, as_converted
from support.pico_firmware import Listener, installed_files

BOARD = """
name = "bench"
chip = "pico"
rate_hz = 10
cycle = { baseline_s = 0.4, exposure_s = 1.5, recovery_s = 0.8, warmup_s = 1 }
i2c = { sda = 6, scl = 7, level_shifter = true }
pins = { pump = 14, valve = 15, led = "LED" }
adcs.a = { kind = "ads1115", address = 0x48, supply_v = 5, range_v = 6.144 }
adcs.b = { kind = "ads1115", address = 0x49, supply_v = 5, range_v = 4.096 }
channels = [
  { name = "MQ-3", sensor = "MQ-3", adc = "a", input = 2, load_ohm = 22000, supply_v = 5 },
  { name = "v1.2 ü", sensor = "MQ-4", adc = "b", input = 0, load_ohm = 4700, supply_v = 5 },
  { name = "TGS", sensor = "TGS2600", adc = "a", input = 0, load_ohm = 10000, supply_v = 5 },
]
"""


@pytest.fixture
def board_path(tmp_path):
    path = tmp_path / "bench.toml"
    path.write_text(BOARD, encoding="utf-8")
    return path


def short_sniffs(**options):
    """Sniffs of 27 samples at 10 Hz, since the emulator takes a tenth of a second over each."""
    dataset = sniffs(**options)
    recordings = tuple(
        replace(each, time_s=each.time_s[::3] / 6, phase=each.phase[::3], values=each.values[::3])
        for each in dataset.recordings
    )
    return replace(dataset, recordings=recordings)


def trained(folder, kind):
    """A model on every eleventh feature, which brings in all channels and kinds of feature."""
    dataset = short_sniffs()
    plan = plan_for(dataset)
    table = extract_features(dataset, plan, extract_features(dataset, plan).names[::11])
    fitted = fit(table.values, table.labels, kind, names=table.names)
    return export_model(folder / "model", deploy(fitted, plan), table.values, {}, {})


def new_sniffs():
    """One of each smell. Baselines are flat, since the board waits on them until they settle."""
    dataset = short_sniffs(repeats=1, seed=1)
    for recording in dataset.recordings:
        recording.values[recording.phase == BASELINE] = recording.values[0]
    return dataset


def hosts_verdicts(model, board, dataset):
    converted = tuple(as_converted(board, recording) for recording in dataset.recordings)
    prediction = predict(model, replace(dataset, recordings=converted))
    assert prediction.labels == prediction.given_labels
    confidences = [pytest.approx(share, abs=0.002) for share in prediction.confidence]
    return list(zip(prediction.labels, confidences, strict=True))


def boards_verdicts(listener, count):
    verdicts = [listener.next(Verdict) for _ in range(count)]
    return [(verdict.label, verdict.confidence) for verdict in verdicts]


@pytest.mark.timeout(900)
def test_a_flashed_pico_gives_the_hosts_verdict(micropython, tmp_path, board_path):
    board, model, dataset = load_board(board_path), trained(tmp_path, "knn"), new_sniffs()
    # As an earlier flash that was cut left them, since sending files is slow to emulate.
    sent = firmware_files(json.loads(board.to_device_json()))
    pico = Pico({f"{SLOTS[0]}/{name}": source for name, source in list(sent.items())[3:]})
    ReplayBench(pico, board, dataset.recordings, adc_speed=0.9)

    flashed = pico.enose("flash", model.path, "--board", board_path, "--json")
    assert flashed.returncode == 0, flashed.stderr
    assert json.loads(flashed.stdout)["model_id"] == model.deployed.model_id
    listener = Listener(pico)
    listener.command(protocol.CLASSIFY, settle=False)
    assert boards_verdicts(listener, 1) == hosts_verdicts(model, board, dataset)[:1]
    assert listener.heard[-1].missed_samples == 0


def test_the_display_shows_the_hosts_verdict_with_no_host(enose, micropython, tmp_path, board_path):
    board, model, dataset = load_board(board_path), trained(tmp_path, "knn"), new_sniffs()
    enose("example", "display", "--out", tmp_path)
    files = installed_files(board, model.deployed, compiled=True, app=tmp_path / "display.py")
    pico = Pico(files | driver_files())
    pico.reset(on_charger=True)
    ReplayBench(pico, board, dataset.recordings).chips[0x3C] = display = Ssd1306Model()
    pictures = {lettering(micropython, label): label for label in ("coffee", "tea", "caf? ?")}
    end_us = pico.now_us + 90e6
    while display.top_rows() not in pictures and pico.now_us < end_us:
        pico.advance(0.2)
    assert pictures.get(display.top_rows()) == hosts_verdicts(model, board, dataset)[0][0]
    assert not pico.output


def test_an_svm_gives_the_hosts_verdicts_and_a_lost_chip_a_fault(micropython, tmp_path, board_path):
    board, model, dataset = load_board(board_path), trained(tmp_path, "svm"), new_sniffs()
    pico = Pico(installed_files(board, model.deployed, compiled=True))
    bench = ReplayBench(pico, board, dataset.recordings)
    listener = Listener(pico)
    listener.next(Hello)
    listener.command(protocol.CLASSIFY, settle=False)
    assert boards_verdicts(listener, 2) == hosts_verdicts(model, board, dataset)[:2]

    listener.next(Status)
    assert bench.is_high("pump")
    del bench.chips[0x49]
    assert listener.next(Fault | Verdict) == Fault("missing", "v1.2 ü")
    assert not bench.is_high("pump") and not bench.is_high("valve")


def test_a_timer_stops_the_pump_under_an_app_that_hangs(micropython, tmp_path, board_path):
    app = tmp_path / "hang.py"
    app.write_text(
        "import time\ndef on_state(status):\n    while status['state'] == 'exposure': time.sleep(1)"
    )
    board = load_board(board_path)
    pico = Pico(installed_files(board, compiled=True, app=app))
    bench, listener = ReplayBench(pico, board, new_sniffs().recordings), Listener(pico)
    listener.next(Hello)
    listener.command(protocol.RECORD, cycles=1, settle=False)
    while listener.next(Status).state != "exposure":
        pass
    assert bench.is_high("pump") and bench.is_high("valve")
    assert listener.next(Fault, within_s=3) == Fault("app_stalled", None, "on_state")
    assert not bench.is_high("pump") and not bench.is_high("valve")
    assert pico.run("print(6 * 7)") == "42\n"  # and `enose flash` can still get in
