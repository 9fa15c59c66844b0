"""The commands in the `sh` blocks of the task guides, run on the simulated board."""

import csv
import re
import shlex
from pathlib import Path

import pytest

import enose as api
from support.broker import Broker
from support.micropython_lib import install_drivers

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


@pytest.fixture
def board(micropython, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with api.SimulatedBoard() as board:
        install_drivers(board)
        yield board


def commands_of(guide, board):
    blocks = re.findall(r"```sh\n(.*?)```", (GUIDES / guide).read_text("utf-8"), re.DOTALL)
    return [
        shlex.split(line)[1:] for line in "".join(blocks).replace("$PORT", board.port).splitlines()
    ]


def test_the_pico_gadget(enose, board):
    results = {words[0]: enose(*words) for words in commands_of("pico-gadget.md", board)}
    assert api.info("model")["accuracy"] > 0.9
    assert len(api.info("small-model")["sensors"]) <= 2
    assert re.search("pin 1[0-2] on", results["live"].stderr)
    assert f"{api.info('model-2')['model_id']} and your app" in results["flash"].stdout


def test_the_room_monitor(enose, board, tmp_path):
    with Broker(tmp_path) as broker, broker.subscriber() as until:
        for words in commands_of("room-monitor.md", board):
            enose(*words)
            if words[0] == "example":
                broker.fill_in(tmp_path / "mqtt_secrets.py")
        assert until(lambda topics: any('"smell": "coffee"' in text for text in topics.values()))
    with open("room.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    assert sum(row["nearest"] == row["truth"] for row in rows) > 10
