"""What Windows needs of a serial port, checked by watching pyserial on the simulated board."""

from types import SimpleNamespace

import pytest
import serial

from enose.board import serial_port
from enose.board.capture import capture
from enose.board.flash import flash
from enose.board.link import describe_board
from enose.board.simulator import SimulatedBoard


@pytest.fixture
def calls(monkeypatch):
    """What is done to the port, each with the levels of DTR and RTS at the time."""
    seen = []

    def watch(name, goes_through):
        usual = getattr(serial.Serial, name)

        def watched(port, *arguments, **options):
            if port.is_open or name == "open":
                seen.append((name, port.dtr, port.rts))
            return usual(port, *arguments, **options) if goes_through else None

        monkeypatch.setattr(serial.Serial, name, watched)

    for name in ("open", "close", "_reconfigure_port"):
        watch(name, True)
    for name in ("_update_dtr_state", "_update_rts_state"):
        watch(name, False)  # a pty has no such lines
    return seen


def resets_an_esp32(calls):
    return any(rts and not dtr for _, dtr, rts in calls)


@pytest.mark.parametrize("job", ["info", "capture", "flash"])
def test_a_port_is_never_reconfigured_and_rts_drops_before_dtr(calls, tmp_path, job):
    with SimulatedBoard() as board:
        {
            "info": lambda: describe_board(board.port),
            "capture": lambda: capture(board.port, tmp_path / "data", ["coffee"], 1),
            "flash": lambda: flash(None, board.port),
        }[job]()
    assert "_reconfigure_port" not in [name for name, *_ in calls]
    assert calls[-1] == ("close", False, False)
    assert not resets_an_esp32(calls)


def test_a_cp210x_opens_with_its_lines_low_and_raises_dtr_first(calls, monkeypatch):
    with SimulatedBoard() as board:
        bridge = SimpleNamespace(device=board.port.upper(), vid=0x10C4)
        monkeypatch.setattr(serial_port, "sys", SimpleNamespace(platform="win32"))
        monkeypatch.setattr(serial_port.list_ports, "comports", lambda: [bridge])
        describe_board(board.port)
    assert calls[0] == ("open", False, False)
    assert ("_update_rts_state", True, True) in calls
    assert not resets_an_esp32(calls)
