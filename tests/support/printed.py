"""Made-up readings as sketches print them, and what a file and a port make of that text."""

from contextlib import suppress

import numpy as np

from enose.board.foreign.lines import LineReader
from enose.board.foreign.survey import Surveyor
from enose.errors import EnoseError
from support.made_up_logs import imported

SAMPLES = 24


def sensors(seed=0, samples=SAMPLES):
    """Counts a, b and c, and fractions x and y, each around a level of its own."""
    chance = np.random.default_rng(seed)
    counts = np.array([300, 520, 90]) + chance.integers(0, 25, (samples, 3))
    fractions = np.round([1.2, 40] + chance.random((samples, 2)) * [0.3, 5], 2)
    return dict(zip("abcxy", [*counts.T.tolist(), *fractions.T.tolist()], strict=True))


def blocks_of(form, readings):
    """The text of each sample, which come a second apart."""
    for i in range(len(readings["a"])):
        own = {name: values[i] for name, values in readings.items()}
        commas = {f"{name}_comma": str(own[name]).replace(".", ",") for name in "xy"}
        yield (
            form.format(
                **own,
                **commas,
                i=i,
                ms=5000 + 1000 * i,
                flag=i // 7 % 2,
                blink=i // 3 % 2,
                verdict="Gas detected!" if 12 < i < 20 else "No gas",
                alarm=" ALARM!" * (i > 20),
            )
            + "\n"
        )


def from_file(folder, banner, blocks, **options):
    """The channels' names and readings."""
    dataset, _ = imported(folder, banner + "".join(blocks), rate_hz=1, stream=True, **options)
    (recording,) = dataset.recordings
    return list(dataset.channels), recording.values


def from_port(banner, blocks, **known):
    """The same by the steps of a capture, with made-up times of arrival in place of a port."""
    lines = LineReader()
    heard = [(0.5, line) for line in lines.feed(f"\n{banner}".encode())]
    arrivals = enumerate(block.replace("\n", "\r\n").encode() for block in blocks)
    for second, data in arrivals:
        heard += [(second + 0.5, line) for line in lines.feed(data)]
        with suppress(EnoseError):
            survey = Surveyor(**known).survey(heard, opened_s=0)
            if survey and survey.is_enough(second + 0.9, None):
                break
    else:
        raise EnoseError(f"The survey never ended: {Surveyor(**known).survey(heard, 0)}")
    later = [survey.reader.rows(lines.feed(data), second + 0.5) for second, data in arrivals]
    rows = np.array([*survey.values, *(row for own in later for row in own if row)])
    channels = survey.choose(())
    return list(channels), rows[:, list(channels.values())]
