"""The file of `enose live --log`, as people and power cuts treat it."""

import csv
import gc
import tracemalloc
from pathlib import Path

import pytest

from enose.board.live import line_text
from enose.board.live_log import LiveLog
from enose.errors import EnoseError

LINE = {
    "time": "2027-01-04T13:40:02+01:00",
    "model_id": "0a1b2c3d",
    "climate": {"temperature_c": -3.5, "humidity_percent": 40.2},
    "label": "=čaj, black",
    "nearest": "=čaj, black",
    "confidence": 0.97,
    "baseline_moved": False,
    "missed_samples": 0,
}


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_line_has_its_time_model_and_climate_and_its_label_stays_text(tmp_path):
    assert line_text(LINE).startswith("2027-01-04 13:40:02  0a1b2c3d  -3.5 °C  40% RH  =čaj")
    LiveLog(tmp_path / "log.csv").append(LINE)
    (row,) = rows_in(tmp_path / "log.csv")
    assert (row["label"], row["temperature_c"], row["fault"]) == ("'=čaj, black", "-3.5", "")


def test_an_edited_torn_or_moved_log_is_carried_on(tmp_path):
    path = tmp_path / "log.csv"
    path.write_bytes(b"\xef\xbb\xbfLabel,notes,time,model_id,fault\r\ntea,mine,2027-01")
    log = LiveLog(path)
    log.append(LINE)
    torn, added = rows_in(path)
    assert (torn["notes"], added["notes"], added["time"]) == ("mine", "", LINE["time"])
    path.rename(tmp_path / "january.csv")
    log.append(LINE)
    assert [row["model_id"] for row in rows_in(path)] == [LINE["model_id"]]


@pytest.mark.parametrize("content", [b"MQ3,label\n1,tea\n", b"time;model_id;label;fault\n", b"\0"])
def test_another_file_is_left_alone(tmp_path, content):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(EnoseError, match="not a log"):
        LiveLog(tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_bytes() == content


def test_no_line_is_lost_while_a_spreadsheet_holds_the_file(tmp_path, monkeypatch):
    path, held, usual = tmp_path / "log.csv", False, Path.open

    def open_unless_held(file, *arguments, **options):
        if held and file == path:
            raise PermissionError(13, "Permission denied")
        return usual(file, *arguments, **options)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "open", open_unless_held)
    with LiveLog(path) as log:
        for number, held in enumerate([False, True, True, False, True]):  # noqa: B007
            log.append(LINE | {"model_id": number})
    held = False
    assert [row["model_id"] for row in rows_in(path)] == list("0123")
    assert [row["model_id"] for row in rows_in(tmp_path / "log-unsaved.csv")] == ["4"]


def test_memory_stays_flat(tmp_path):
    log, held_bytes = LiveLog(tmp_path / "log.csv"), []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(500):
            log.append(LINE)
        gc.collect()
        held_bytes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held_bytes[1] - held_bytes[0] < 20_000  # the lines are 300 kB
