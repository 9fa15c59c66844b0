"""The wine recordings in the Pico's arithmetic, with each verdict set beside the host's.

1. All recordings at their full rate, for KNN and SVM, on MicroPython's unix port built with single
   floats. That is the board's feature and classifier code, without the drivers.
2. All recordings, thinned in time, on the emulated Pico: the firmware reads them from modelled
   ADS1115s and gives its verdicts by itself. The model is trained on the same thinned recordings,
   and the firmware is put on the board compiled, to save the time of a flash.

Needs ENOSE_PICO_FIRMWARE from tests/support/build_pico_firmware.sh.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import msgspec
import numpy as np

import enose
from enose.board.messages import Fault, Hello, Verdict
from enose.datasets.loading import load_data
from enose.hardware.board_file import load_board
from enose.hardware.parts import Cycle
from enose.jobs.prediction import predict
from enose.model.folder import read_model
from enose.terminal import progress
from enose_shared import protocol
from enose_shared.phases import RECOVERY
from harness import Targets, data_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.pico import NO_FIRMWARE, Pico, find_firmware
from support.pico_bench import ReplayBench, as_converted
from support.pico_firmware import Listener, installed_files

KEPT_RECOVERY_SAMPLES = 1


def trained(dataset, folder, **options):
    enose.train(dataset, folder, **options)
    model = read_model(folder)
    deployed = model.deployed
    print(
        f"     {deployed.kind}: {len(deployed.features)} features of {', '.join(deployed.sensors)}"
    )
    return model


def compare(targets, name, host, labels, confidences):
    """Counts the labels that differ from the host's, and prints each."""
    differing = [row for row, label in enumerate(labels) if label != host.labels[row]]
    for row in differing:
        print(
            f"     {host.names[row]}: {labels[row]} at {confidences[row]:.3f} on the board, "
            f"{host.labels[row]} at {host.confidence[row]:.3f} on the host"
        )
    gaps = np.abs(np.subtract(confidences, host.confidence))
    claim = (
        f"{name}: {len(labels) - len(differing)} of {len(labels)} labels agree; "
        f"{np.count_nonzero(gaps > 0.0005)} confidences differ, by at most {gaps.max():.3f}"
    )
    if targets:
        targets.check(claim, not differing)
    else:
        print(f"     {claim}")


def on_single_floats(targets, wine, scratch):
    firmware = find_firmware() or sys.exit(NO_FIRMWARE)
    # The device engine runs the first `micropython` on the PATH.
    (scratch / "micropython").symlink_to(firmware.with_name("micropython-single").resolve(True))
    os.environ["PATH"] = f"{scratch}{os.pathsep}{os.environ['PATH']}"
    for kind in ("knn", "svm"):
        model = trained(wine, scratch / kind, classifier=kind)
        board = predict(model, wine, "device")
        name = f"{kind}, full rate, single-float unix port"
        compare(targets, name, predict(model, wine), board.labels, board.confidence)


def thinned(recording, step, rate_hz):
    """Every `step`th sample, played at the board's rate so that no time passes idle."""
    rows = np.arange(step // 2, len(recording.phase), step)
    rows = rows[: np.count_nonzero(recording.phase[rows] != RECOVERY) + KEPT_RECOVERY_SAMPLES]
    time_s = np.arange(len(rows)) / rate_hz
    return replace(
        recording, time_s=time_s, phase=recording.phase[rows], values=recording.values[rows]
    )


def on_emulated_pico(targets, wine, scratch, step, chosen):
    board = load_board("argwo-6mq")
    cycle = Cycle(recovery_s=KEPT_RECOVERY_SAMPLES / board.rate_hz)  # the rest is the model's
    # With no supply monitor the host can work out exactly what the converters gave.
    board = msgspec.structs.replace(board, supply_monitor=None, cycle=cycle)
    wine = replace(wine, recordings=tuple(thinned(r, step, board.rate_hz) for r in wine.recordings))
    model = trained(wine, scratch / "thinned")
    wine = replace(wine, recordings=wine.recordings[chosen])

    pico = Pico(installed_files(board, model.deployed, compiled=True))
    ReplayBench(pico, board, wine.recordings)
    listener = Listener(pico)
    listener.next(Hello)
    listener.command(protocol.CLASSIFY, settle=False)
    verdicts = []
    with progress("Sniffing", len(wine.recordings)) as advance:
        for recording in wine.recordings:
            verdicts.append(listener.next(Verdict | Fault, within_s=2 * recording.time_s[-1] + 1))
            assert isinstance(verdicts[-1], Verdict), f"{recording.name}: {verdicts[-1]}"
            advance()
    answers = [each.label for each in verdicts], [each.confidence for each in verdicts]

    converted = replace(wine, recordings=tuple(as_converted(board, r) for r in wine.recordings))
    name = f"emulated Pico, {len(wine.recordings[0].phase)} samples a recording"
    compare(targets, f"{name}, host on the same ADC counts", predict(model, converted), *answers)
    print("     Any further difference below is the ADC's rounding to 16 bits.")
    compare(None, f"{name}, host on the unrounded files", predict(model, wine), *answers)


@click.command(help=__doc__)
@click.option("--step", default=185, show_default=True, help="Emulate one sample in this many.")
@click.option("--every", default=1, show_default=True, help="Emulate one recording in this many.")
@click.option("--first", default=0, show_default=True, help="Begin with this recording.")
@click.option("--only", type=click.Choice(["unix", "pico"]), help="Run one of the two parts.")
def main(step, every, first, only):
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        enose.import_files([data_folder() / "wine"], scratch / "wine", preset="wine")
        wine = load_data(scratch / "wine")
        if only != "pico":
            on_single_floats(targets, wine, scratch)
        if only != "unix":
            on_emulated_pico(targets, wine, scratch, step, slice(first, None, every))
    targets.exit()


if __name__ == "__main__":
    main()
