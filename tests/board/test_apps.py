"""`enose flash --app` and the examples, on the simulated board."""

import csv
import json
from contextlib import closing
from dataclasses import replace
from itertools import islice

import jinja2
import numpy as np
import pytest

import enose as api
from enose.board.flash import flash
from enose.board.link import describe_board
from enose.board.live import live_verdicts
from enose.board.simulator import SimulatedBoard
from enose.errors import EnoseError
from support.broker import PASSWORD, Broker
from support.flashable import model_folder
from support.micropython_lib import install_drivers
from support.models import sniffs

LABELS = {"coffee", "tea", "café ☕"}
WRITER = """
import json
def on_verdict(verdict):
    with open("seen", "a") as file:
        file.write(json.dumps(verdict["nearest"] == verdict["truth"]) + " ")
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("apps") / "model"
    return model_folder(path, sniffs(), ["MQ-3.dr_norm", "TGS.dr_norm"]).path


@pytest.fixture
def board(micropython, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with SimulatedBoard(replay=sniffs(1)) as board:
        yield board


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


@pytest.mark.parametrize("use_micropython", [True, False])
def test_an_app_is_called_kept_and_removed(model, write, use_micropython):
    with SimulatedBoard(replay=sniffs(1), use_micropython=use_micropython) as board:
        assert flash(None, board.port, app=write("my app.py", WRITER, "utf-8-sig"))["app"]
        flashed = flash(model, board.port)
        assert (flashed["app"], flashed["sent"]) == (True, ["model.bin"])
        assert len(list(live_verdicts(board.port, 4))) == 4
        assert (board.folder / "seen").read_text().startswith("true true true")
        assert not flash(None, board.port, no_app=True)["app"]
        assert not list(board.folder.glob("*/app"))
        assert describe_board(board.port)["faults"] == []


def test_the_modules_that_an_app_imports_go_with_it_and_no_others(board, write):
    write("pins.py", "from parts.led import NUMBER")
    write("parts/led.py", "NUMBER = 3")
    write("diary.py", "")
    app = write("app.py", "import pins, time\ndef on_start(board): assert pins.NUMBER == 3")
    sent = flash(None, board.port, app=app)["sent"]
    assert sorted(sent) == ["app/enose_app.py", "app/parts/led.py", "app/pins.py"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def on_verdict(v):\n  PASSWORD = 'hunter2", "app.py, line 2: unterminated"),
        ("def onVerdict(v): pass", "none of the functions on_start, on_verdict"),
        ("on_tick = 'é'", "not Python source in UTF-8"),
        ("on_tick = 1\n" * 20_000, "over the limit"),
        ("import ssd1306\non_tick = 1", "no module.*mip install ssd1306.*back on the version"),
        ("\ndef on_start(board):\n  1 / 0", "ZeroDivisionError.*at line 3.*back on the version"),
    ],
    ids=["syntax", "no hook", "encoding", "size", "no driver", "exception"],
)
def test_an_app_that_cannot_start_leaves_the_board_as_it_was(board, write, source, message):
    flash(None, board.port, app=write("good.py", WRITER))
    with pytest.raises(EnoseError, match=message) as caught:
        flash(None, board.port, app=write("app.py", source, "cp1252"))
    assert "hunter2" not in str(caught.value)
    described = describe_board(board.port)
    assert (described["app"], described["faults"]) == (True, [])


def test_a_failing_app_is_logged_without_its_secrets_and_verdicts_go_on(enose, board, model, write):
    write("wifi.py", "PASSWORD = 'hunter2'")
    app = write("app.py", "import wifi\ndef on_verdict(v): raise OSError('bad ' + wifi.PASSWORD)")
    flashed = enose("-v", "flash", model, "--app", app, "--port", board.port)
    assert "write enose_b/app/wifi.py" in flashed.stderr
    live = enose("live", "--port", board.port, "--cycles", 6, "--json", "--log", "log.csv", "-v")
    assert "> $C," in live.stderr and "< $V," in live.stderr
    lines = list(map(json.loads, live.stdout.splitlines()))
    assert sum(line.get("label") in LABELS for line in lines) == 6
    assert any("on_verdict: OSError: bad ***, at line 2" in x.get("reason", "") for x in lines)
    info = enose("info", "--port", board.port)
    texts = (flashed.output, live.output, info.output, app.with_name("log.csv").read_text("utf-8"))
    assert not any("hunter2" in text for text in texts)


def test_a_slow_app_is_noticed_on_the_simulated_board(board, model, write):
    app = write("app.py", "import time\ndef on_verdict(verdict): time.sleep(0.3)")
    flash(model, board.port, app=app)
    reasons = [line.get("reason", "") for line in live_verdicts(board.port, 2, faults=True)]
    assert any("longer than the 200 ms between samples" in reason for reason in reasons)


def test_the_led_example_lights_the_pin_of_each_smell(enose, board, model):
    enose("example", "leds")
    assert "exists" in enose("example", "leds", status=2).stderr
    enose("flash", model, "--app", "leds.py", "--port", board.port)
    log = enose("live", "-v", "--port", board.port, "--cycles", 6).stderr
    assert "pin 10 on" in log and "pin 10 off" in log  # coffee, and then tea, which has no LED
    assert "pin 11" not in log


def shown_in_home_assistant(topics):
    """What each discovered sensor reads, by Home Assistant's rules for MQTT sensors."""
    shown = {}
    for topic, text in topics.items():
        if topic.startswith("homeassistant/sensor/") and topic.endswith("/config"):
            config = json.loads(text)
            assert config["unique_id"] and config["device"]["identifiers"]
            if (
                topics.get(config["availability_topic"]) == "online"
                and config["state_topic"] in topics
            ):
                state = json.loads(topics[config["state_topic"]])
                template = jinja2.Template(config["value_template"])
                shown[config["name"]] = template.render(value_json=state)
    return shown


def test_the_mqtt_example_is_discovered_and_outlives_its_broker(enose, board, model, tmp_path):
    def smelling(label):
        return lambda topics: shown_in_home_assistant(topics).get("Smell") == label

    broker = Broker(tmp_path)
    enose("example", "mqtt")
    broker.fill_in(tmp_path / "mqtt_secrets.py")
    install_drivers(board)
    with broker, broker.subscriber() as until:
        flash(model, board.port, app="mqtt.py")
        topics = until(smelling("café ☕"))
        assert shown_in_home_assistant(topics)["Fault"] == "ok"
        assert PASSWORD not in str(topics)

    meanwhile = list(live_verdicts(board.port, 3))
    assert {verdict["label"] for verdict in meanwhile} == LABELS
    with closing(live_verdicts(board.port, faults=True)) as lines:
        assert any("on_tick: OSError" in line.get("reason", "") for line in islice(lines, 200))

    with broker, broker.subscriber() as until:
        until(smelling("tea"))
        board.close()
        assert until(lambda topics: "offline" in topics.values())


@pytest.mark.parametrize("named", [True, False])
def test_an_amount_reaches_live_its_log_and_the_examples(enose, micropython, tmp_path, named):
    def dosed(repeats, seed):
        dataset = sniffs(repeats, seed)
        doses = np.random.default_rng(seed).uniform(0.5, 1, len(dataset.recordings))
        recordings = tuple(
            replace(each, values=2e4 + dose * (each.values - 2e4), amount=100 * dose)
            for each, dose in zip(dataset.recordings, doses, strict=True)
        )
        if not named:
            recordings = tuple(replace(each, label="") for each in recordings[::3])
        return replace(dataset, recordings=recordings, amount_unit="ppm")

    model, log, new = tmp_path / "model", tmp_path / "log.csv", dosed(1, 1)
    api.train(dosed(15, 0), model, unknown_share=0)
    expected = api.predict(model, new).amounts[0]
    with SimulatedBoard(replay=new) as board, Broker(tmp_path) as broker:
        install_drivers(board)
        for name in ("display", "mqtt"):
            enose("example", name, "--out", tmp_path)
        flash(model, board.port, app=tmp_path / "display.py")
        printed = enose("live", "--port", board.port, "--cycles", 2, "--log", log).stdout
        (on_host,) = live_verdicts(board.port, 1, model)
        broker.fill_in(tmp_path / "mqtt_secrets.py")
        with broker.subscriber() as until:
            flash(None, board.port, app=tmp_path / "mqtt.py")
            until(
                lambda topics: (
                    shown_in_home_assistant(topics)
                    .get("Amount", "")
                    .startswith(f"{int(expected)}.")
                )
            )
    assert f"{expected:.3g} ppm (" in printed and "Error" not in printed
    with log.open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    assert (row["label"], row["amount_unit"]) == ("coffee" * named, "ppm")
    assert [float(row["amount"]), on_host["amount"]] == pytest.approx([expected] * 2, rel=1e-3)
