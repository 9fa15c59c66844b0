import json

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from enose.board.ports import choose_port, find_again
from enose.errors import EnoseError


@pytest.fixture
def plug_in(monkeypatch):
    plugged = []
    monkeypatch.setattr(list_ports, "comports", lambda: plugged)

    def add(device, vendor=None, serial_number=None):
        plugged.append(info := ListPortInfo(device, skip_link_detection=True))
        info.vid, info.serial_number = vendor, serial_number

    return add


def test_boards_come_first_and_built_in_ports_only_when_asked(enose, plug_in):
    plug_in("COM1")
    plug_in("COM2", 0x1234)
    plug_in("COM3", 0x1A86)
    plug_in("COM4", 0x2E8A)
    ports = json.loads(enose("ports", "--json").stdout)["ports"]
    assert [port["port"] for port in ports] == ["COM4", "COM3", "COM2"]
    assert "Pico" in ports[0]["board"]
    assert "COM1" in enose("ports", "--all").stdout


def test_a_port_is_chosen_only_when_there_is_no_doubt(plug_in):
    plug_in("COM1")
    with pytest.raises(EnoseError, match="No board"):
        choose_port(None)
    plug_in("COM4", 0x2E8A)
    assert choose_port(None) == "COM4"
    plug_in("COM5", 0x2341)
    with pytest.raises(EnoseError, match=r"COM4.*COM5.*`port`"):
        choose_port(None)


def test_a_board_is_found_under_its_new_name_and_no_other_board_is(plug_in):
    plug_in("COM7", 0x2E8A, "e661")
    plug_in("COM8", 0x1A86)
    assert find_again("COM4", "e661") == "COM7"
    assert find_again("COM4", None) == "COM4"
