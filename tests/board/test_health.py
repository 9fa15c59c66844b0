import math

import pytest

from enose.board.health import Health


def first_warning(readings):
    health = Health(["MQ2", "MQ3"], rate_hz=10)
    for sample, reading in enumerate(readings):
        if warnings := health.add([500 + sample % 7, reading]):
            return sample, *warnings
    return None


NOISY = [300 + sample % 3 for sample in range(50)]


@pytest.mark.parametrize(
    ("reading", "word", "within_samples"),
    [(1023, "saturated", 50), (0, "dead", 10), (math.nan, "disconnected", 50)],
)
def test_a_bad_sensor_is_named_soon(reading, word, within_samples):
    sample, warning = first_warning(NOISY + [reading] * 100)
    assert 50 <= sample < 50 + within_samples
    assert "MQ3" in warning
    assert word in warning


@pytest.mark.parametrize(
    "readings",
    [
        NOISY * 10,
        [1500, 1200, 1023, 1023, 1023, 1023, 1000],  # a 12-bit ADC passes this count
        [300] * 40 + [301] * 100 + [300] * 200,  # a coarse ADC at rest
    ],
)
def test_a_sound_sensor_is_not(readings):
    assert first_warning(readings) is None


def test_a_problem_ends_when_the_sensor_reads_again():
    health = Health(["MQ2"], rate_hz=1)
    for reading in [0] * 10:
        health.add([reading])
    assert list(health.problems) == ["MQ2"]
    health.add([300])
    assert not health.problems
