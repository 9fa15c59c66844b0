"""Running a `ScriptedBoard` from a test, with a smell to give it."""

from math import exp

from enose.board.decoder import Decoder
from enose_shared.phases import EXPOSURE
from support.models import sniffs

CHANNELS = sniffs(1).channels
COFFEE = dict(zip(CHANNELS, (0.6, 0.2, -0.3), strict=True))


def coffee(board, index, channels=CHANNELS):
    """Coffee while the valve is open, which is gone at once when it closes."""
    rise = 1 - exp((board.phase_began_ms - board.now_ms) / 2000)
    return 20e3 * (1 - COFFEE.get(channels[index], 0) * rise * (board.phase == EXPOSURE))


def run(board, seconds):
    """Each message, with the time at which it was sent."""
    decoder, timed = Decoder(), []
    board.run(seconds, lambda frame: timed.extend((board.now_ms, m) for m in decoder.feed(frame)))
    return timed


def of(kind, timed):
    return [message for _, message in timed if isinstance(message, kind)]
