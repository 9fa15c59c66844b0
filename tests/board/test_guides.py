"""The commands in the `sh` blocks of the task guides, run on the simulated board."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

import enose as api
from support.broker import Broker
from support.guides import commands_of
from support.micropython_lib import install_drivers
from support.models import sniffs


@pytest.fixture
def board(micropython, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with api.SimulatedBoard() as board:
        install_drivers(board)
        yield board


def test_the_pico_gadget(enose, board):
    results = {words[0]: enose(*words) for words in commands_of("pico-gadget.md", board.port)}
    assert api.info("model")["accuracy"] > 0.9
    assert len(api.info("small-model")["sensors"]) <= 2
    assert re.search("pin 1[0-2] on", results["live"].stderr)
    assert f"{api.info('model-2')['model_id']} and your app" in results["flash"].stdout


def test_the_room_monitor(enose, board, tmp_path):
    with Broker(tmp_path) as broker, broker.subscriber() as until:
        for words in commands_of("room-monitor.md", board.port):
            enose(*words)
            if words[0] == "example":
                broker.fill_in(tmp_path / "mqtt_secrets.py")
        assert until(lambda topics: any('"smell": "coffee"' in text for text in topics.values()))
    with open("room.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    assert sum(row["nearest"] == row["truth"] for row in rows) > 10


def test_next_month(enose, board):
    for _ in range(3):
        api.capture(board.port, "smells", ["coffee", "orange", "air"], 3)
    api.train("smells", "model")
    results = {words[0]: enose(*words) for words in commands_of("next-month.md", board.port)}
    assert results["live"].stdout.count(api.info("model-3")["model_id"]) == 4
    assert "mint" in api.predict("model-3", "mended").labels
    assert "TGS2600" not in api.info("model-4")["sensors"]
    assert api.info("model-5")["shown"]["right"] > 0.8


def test_logs_to_a_paper(enose, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, each in enumerate(sniffs(repeats=12).recordings):
        ppm = 50 * (1 + number // 9)
        readings = 20_000 + (each.values - 20_000) * (ppm / 200) ** 0.5
        path = Path("logs", each.label, f"{each.group}_{ppm}ppm_{number}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(
            path, np.c_[each.time_s, readings], "%.2f", ",", header="time,A,B,C", comments=""
        )
    for words in commands_of("logs-to-paper.md"):
        enose(*words)
    summary = api.info("model")
    assert summary["held_out"] == "groups" and summary["shown"]["right"] > 0.8
    assert summary["amount_error"] < 0.2 and summary["amount_unit"] == "ppm"
    assert len(list(tmp_path.glob("*.pdf"))) == 7
