"""The whole job on a simulated board: capture, train, flash, and verdicts on new sniffs."""

from pathlib import Path
from typing import Any

from enose.board.capture import capture
from enose.board.flash import flash
from enose.board.live import live_verdicts, verdict_text
from enose.board.simulator import SMELLS, SimulatedBoard
from enose.errors import EnoseError
from enose.jobs.describing import info_text
from enose.jobs.training import train
from enose.paths import unused_path
from enose.terminal import note

_DAYS = 4
_SNIFFS_A_DAY = 3  # of each smell
_VERDICTS = 10


def demo(out: str | Path | None = None, seed: int = 0) -> dict[str, Any]:
    """Capture, train, flash and classify on a simulated board.

    Parameters
    ----------
    out : the folder for `dataset` and `model`. By default a new one, `enose-demo`.
    seed : of the simulation and of training.

    Returns
    -------
    What `enose demo --json` prints: the two paths, the model's scores and the `verdicts`.
    """
    folder = unused_path("enose-demo") if out is None else Path(out)
    dataset, model = folder / "dataset", folder / "model"
    for path in (dataset, model):
        if path.exists():
            raise EnoseError(f"{path} exists, and the demo replaces nothing. Give another `out`.")
    note("This demo runs on a simulated board: all of its data is simulated.")
    with SimulatedBoard(seed=seed) as board:
        note(f"\n1. Capturing {', '.join(SMELLS)} on {_DAYS} simulated days")
        for day in range(1, _DAYS + 1):
            capture(board.port, dataset, list(SMELLS), _SNIFFS_A_DAY, group=f"day{day}", seed=day)
        note("\n2. Training (the first time, this takes a few seconds longer)")
        summary = train(dataset, model, seed=seed)
        note(info_text(summary))
        note("\n3. Flashing")
        flash(model, board.port)
        note("\n4. The board's own verdicts on new sniffs, on a new simulated day")
        verdicts = []
        for verdict in live_verdicts(board.port, _VERDICTS):
            note(f"  {verdict_text(verdict)}")
            verdicts.append(verdict)
    shown = ("model_id", "shown", "accuracy", "balanced_accuracy", "features", "sensors")
    return {
        "simulated": True,
        "dataset": str(dataset),
        "model": str(model),
        "verdicts": verdicts,
    } | {name: summary[name] for name in shown}
