"""Flashing through mpremote, onto the simulated board."""

import errno
import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
import serial

from enose.board import flash as flash_module
from enose.board.flash import flash
from enose.board.flashing import remote, sources
from enose.board.link import BoardLink, describe_board
from enose.board.serial_port import open_port
from enose.board.simulation.setups import SENSORS
from enose.board.simulation.wires import PtyWire
from enose.board.simulator import SimulatedBoard
from enose.errors import EnoseError
from enose.hardware.chips import CHIPS
from enose_device import launcher
from support.flashable import model_folder
from support.models import sniffs

OWN_MAIN = b"import time\nwhile True:\n    print('mine')\n    time.sleep(0.05)\n"
FEATURES = ["MQ-3.dr_norm", "TGS.dr_norm"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return [model_folder(folder / kind, sniffs(), FEATURES, kind) for kind in ("knn", "svm")]


@pytest.fixture
def board():
    with SimulatedBoard(replay=sniffs(1)) as board:
        yield board


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def restore(board, files):
    for path in board.folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, content in files.items():
        (board.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (board.folder / name).write_bytes(content)
    board.reset()


def booted_version(board, monkeypatch):
    """The files that the board runs, once it has shown that it does."""
    if (board.folder / "main.py").read_bytes() == OWN_MAIN:
        return "the user's own"
    with monkeypatch.context() as patch:
        patch.chdir(board.folder)
        _, slot, firmware = launcher.newest()
    described = describe_board(board.port)
    assert (described["firmware"], described["faults"]) == (firmware, [])
    return described["model_id"], files_in(board.folder / slot)


def edit_firmware(monkeypatch, **endings):
    def edited(config):
        files = sources.firmware_files(config)
        for name, ending in endings.items():
            files[f"enose_device/{name}.py"] += ending
        return files

    monkeypatch.setattr(flash_module, "firmware_files", edited)


def app_in(folder):
    folder.mkdir()
    (folder / "settings.py").write_text(f"AGE = {folder.name!r}")
    check = f"def on_start(board): assert settings.AGE == {folder.name!r}"
    (folder / "app.py").write_text(f"import settings\n{check}")
    return folder / "app.py"


class Cable:
    """Counts the host's writes, and after `limit` of them passes half of one and breaks."""

    def __init__(self, patch, limit=None):
        self.writes = 0
        write = serial.Serial.write

        def counted(port, data):
            self.writes += not data.startswith(b"\n$")  # how often a hello is asked for varies
            if limit is None or self.writes <= limit:
                return write(port, data)
            if self.writes == limit + 1:
                write(port, data[: len(data) // 2])
            raise serial.SerialException("unplugged")

        patch.setattr(serial.Serial, "write", counted)


@pytest.mark.parametrize("change", ["first install", "firmware", "model and app"])
def test_a_cut_flash_boots_a_whole_version(micropython, models, monkeypatch, tmp_path, change):
    old_model, new_model = models
    old_app = new_app = None
    if change == "model and app":  # either app fails to start with the other's module
        old_app, new_app = (app_in(tmp_path / age) for age in ("old", "new"))
    with SimulatedBoard(replay=sniffs(1)) as board:
        board_json = (board.folder / "enose_a" / "board.json").read_bytes()
        monkeypatch.setattr(flash_module, "_present_board_json", lambda *_: board_json)
        flash(old_model.path, board.port, app=old_app)  # the other slot then holds an older one
        if change == "first install":
            restore(board, {"main.py": OWN_MAIN})
        elif change == "firmware":
            new_model = old_model
            edit_firmware(monkeypatch, job=b"NEW = 1\n", port=b"NEW = 1\n", sampler=b"NEW = 1\n")
        before, old = files_in(board.folder), booted_version(board, monkeypatch)
        with monkeypatch.context() as patch:
            cable = Cable(patch)
            flash(new_model.path, board.port, app=new_app)
        new = booted_version(board, monkeypatch)
        assert new != old

        # The switch comes near the end, so the cuts crowd there.
        cuts = cable.writes - np.unique(np.geomspace(1, cable.writes - 1, 30).astype(int))
        assert len(cuts) >= 20
        outcomes = []
        for cut in cuts:
            restore(board, before)
            with monkeypatch.context() as patch, pytest.raises(EnoseError):
                Cable(patch, cut)
                flash(new_model.path, board.port, app=new_app)
            board.reset()
            outcomes.append([old, new].index(booted_version(board, monkeypatch)))
            if change == "first install":
                assert OWN_MAIN in files_in(board.folder).values()
            if cut == cuts[len(cuts) * 2 // 3]:
                flash(new_model.path, board.port, app=new_app)
                assert booted_version(board, monkeypatch)[0] == new_model.deployed.model_id
        assert set(outcomes) == {0, 1}


def test_only_what_changed_is_sent(board, models, monkeypatch, enose):
    knn, svm = models
    assert flash(knn.path, board.port)["sent"] == ["model.bin"]
    before = files_in(board.folder)
    assert flash(knn.path, board.port)["sent"] == []
    assert files_in(board.folder) == before
    flashed = json.loads(enose("flash", svm.path, "--port", board.port, "--json").stdout)
    assert (flashed["model_id"], flashed["sent"]) == (svm.deployed.model_id, ["model.bin"])
    edit_firmware(monkeypatch, job=b"NEW = 1\n")
    flashed = flash(None, board.port)
    assert (flashed["model_id"], flashed["sent"]) == (
        svm.deployed.model_id,
        ["enose_device/job.py"],
    )


@pytest.mark.parametrize("use_micropython", [True, False])
def test_a_first_install_interrupts_and_keeps_the_users_main(enose, use_micropython):
    with SimulatedBoard(use_micropython=use_micropython, use_socket=True) as board:
        restore(board, {"main.py": OWN_MAIN, "notes.txt": b"mine too"})
        said = enose("flash", "--port", board.port, "--board", "starter").output
        (backup,) = board.folder.glob("main_before_enose_*.py")
        assert backup.name in said and "enose capture" in said
        assert backup.read_bytes() == OWN_MAIN
        assert (board.folder / "notes.txt").read_bytes() == b"mine too"
        assert describe_board(board.port)["board"] == "starter"


def test_a_board_gets_the_drivers_of_its_own_chips_alone():
    with SimulatedBoard() as board:
        sent = flash(None, board.port, "reference")["sent"]
    drivers = {name.rpartition("/")[2] for name in sent if "/sensors/" in name}
    assert drivers == {"ads1115.py", "sht31.py"}


def test_a_streaming_board_is_interrupted(board, models):
    with open_port(board.port) as port:
        next(BoardLink(port).stream())  # and never stopped
    assert flash(models[0].path, board.port)["model_id"] == models[0].deployed.model_id


def test_a_model_damaged_on_the_board_is_refused_and_mended(board, models):
    flash(models[0].path, board.port)
    stored = board.folder / "enose_b" / "model.bin"
    stored.write_bytes(stored.read_bytes()[:-1])
    board.reset()
    described = describe_board(board.port)
    assert described["model_id"] is None
    assert "damaged" in described["faults"][0]["explanation"]
    assert flash(models[0].path, board.port)["faults"] == []


def test_a_model_that_does_not_suit_is_refused_and_the_board_left_running(
    board, models, tmp_path, monkeypatch
):
    def refused(port, folder, model, message):
        before = files_in(folder)
        with pytest.raises(EnoseError, match=message):
            flash(model.path, port)
        assert files_in(folder) == before
        assert describe_board(port)["model_id"] is None

    with SimulatedBoard() as other:
        refused(other.port, other.folder, models[0], f"sensors MQ-3, TGS.* has {SENSORS[0]}")
    dataset = sniffs()
    slow = tuple(replace(each, time_s=2 * each.time_s) for each in dataset.recordings)
    slow_model = model_folder(tmp_path / "slow", replace(dataset, recordings=slow), FEATURES)
    refused(board.port, board.folder, slow_model, "trained at 2.5 Hz.* at 5 Hz")
    monkeypatch.setitem(CHIPS, "pico", replace(CHIPS["pico"], model_budget_bytes=1000))
    refused(board.port, board.folder, models[0], "has 1,000 for a model.*--board pico")


def test_a_version_that_does_not_run_is_taken_back(board, models, monkeypatch):
    flash(models[0].path, board.port)
    edit_firmware(monkeypatch, classifier=b"raise MemoryError('no room')\n")
    with pytest.raises(EnoseError, match=r"no room.*back on the version it had"):
        flash(models[1].path, board.port)
    assert describe_board(board.port)["model_id"] == models[0].deployed.model_id


def test_a_first_install_that_fails_says_where_the_users_main_went(board, models, monkeypatch):
    board_json = (board.folder / "enose_a" / "board.json").read_bytes()
    monkeypatch.setattr(flash_module, "_present_board_json", lambda *_: board_json)
    restore(board, {"main.py": OWN_MAIN})
    edit_firmware(monkeypatch, classifier=b"raise MemoryError('no room')\n")
    with pytest.raises(EnoseError, match="no room") as caught:
        flash(models[0].path, board.port)
    (backup,) = board.folder.glob("main_before_enose_*.py")
    assert backup.name in str(caught.value) and backup.read_bytes() == OWN_MAIN


def test_a_file_that_arrives_changed_is_not_booted(board, models, monkeypatch):
    write = remote.Remote.write
    monkeypatch.setattr(remote.Remote, "write", lambda *given: write(*given[:2], given[2] + b"?"))
    with pytest.raises(EnoseError, match=r"model\.bin did not reach the board intact"):
        flash(models[0].path, board.port)
    assert describe_board(board.port)["faults"] == []


def test_port_troubles_each_get_their_cure(board, enose, monkeypatch, tmp_path):
    def complaint(port):
        return enose("flash", "--port", port, status=2).output

    with open_port(board.port):
        assert "busy" in complaint(board.port)
    assert "enose ports" in complaint(tmp_path / "ttyACM9")

    def deny(port):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial.Serial, "open", deny)
    assert "dialout" in complaint(board.port)


@pytest.mark.parametrize("chatter", [b"", b"512,498\r\n"])
def test_a_board_without_micropython_is_told_where_to_get_it(enose, monkeypatch, chatter):
    monkeypatch.setattr(remote, "INTERRUPT_WAITS_S", (0.1, 0.1))
    wire, done = PtyWire(), threading.Event()

    def sketch():
        while not done.wait(0.005):
            wire.send(chatter, done)

    thread = threading.Thread(target=sketch)
    thread.start()
    try:
        result = enose("flash", "--port", wire.port, "--json", status=2)
    finally:
        done.set()
        thread.join()
        wire.close()
    assert "micropython.org/download" in result.stderr
    assert result.stdout == ""
