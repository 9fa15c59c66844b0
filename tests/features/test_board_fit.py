from types import SimpleNamespace

import pytest

from enose_shared.board_fit import channel_places, misfit

MODEL = SimpleNamespace(
    mode="cycle",
    rate_hz=10,
    channels=["MQ3", "spare", "humidity_percent"],
    units=["ohm", "V"],
    used_channels=[0, 2],
)
BOARD = {
    "channels": [{"name": "other"}, {"name": "mq3"}],
    "climate": "sht31",
    "rate_hz": 10.4,
    "cycle": {"mode": "timed"},
}


def test_channels_are_found_in_any_order_and_letter_case():
    assert misfit(MODEL, BOARD) is None
    assert channel_places(MODEL, ["mq3", "HUMIDITY_PERCENT", "MQ3"]) == [2, None, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"climate": None}, "needs the sensors humidity_percent"),
        ({"channels": [{"name": "MQ3", "unit": "V"}]}, "MQ3 in ohm, and the board gives V"),
        ({"rate_hz": 12}, "trained at 10 Hz"),
        ({"cycle": {"mode": "window"}}, "window mode"),
    ],
)
def test_a_misfit_names_its_cause(change, cause):
    assert cause in misfit(MODEL, BOARD | change)


def test_a_unit_that_is_not_known_passes():
    assert misfit(MODEL, BOARD | {"channels": [{"name": "MQ3", "unit": ""}]}) is None
