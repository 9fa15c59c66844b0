"""Installing the firmware, a board file and a model on a MicroPython board."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enose.board.flashing import slots
from enose.board.flashing.remote import Remote, connect
from enose.board.flashing.sources import BOARD_FILE, MODEL_FILE, firmware_files, firmware_version
from enose.board.link import BoardLink, NoAnswer
from enose.board.messages import Hello
from enose.board.ports import choose_port
from enose.datasets.wording import counted
from enose.errors import EnoseError
from enose.hardware.board import VERSION, BoardFile
from enose.hardware.board_file import load_board, shipped_boards
from enose.hardware.chips import CHIPS
from enose.terminal import note, progress
from enose_shared.board_fit import misfit

if TYPE_CHECKING:
    from enose.model.deployed import DeployedModel

DEFAULT_BOARD = "reference"
BOOT_TIMEOUT_S = 30  # the board compiles the firmware as it boots


def flash(
    model_path: str | os.PathLike[str] | None = None,
    port: str | None = None,
    board: str | os.PathLike[str] | BoardFile | None = None,
) -> dict[str, Any]:
    """Install the firmware, and the model and board file if given. The board keeps what is not.

    Wherever this is cut, the board boots its old version or the new one.
    """
    model = None
    if model_path is not None:
        from enose.model.folder import read_model

        model = read_model(Path(model_path)).deployed
    board_json = None if board is None else load_board(board).to_device_json()
    port = choose_port(port)

    with connect(port) as remote:
        active = slots.active_slot(remote)
        board_json = board_json or _present_board_json(remote, active)
        config = json.loads(board_json)
        _check_chip(config, remote.value("sys.platform"))
        files = firmware_files() | {BOARD_FILE: board_json}
        if model:
            _check_model(model, str(model_path), config)
            files[MODEL_FILE] = model.device_bytes
        kept = [MODEL_FILE] if not model and MODEL_FILE in active.digests else []

        folder, sent = slots.install(remote, active, files, kept)
        backup = slots.install_launcher(remote)
        try:
            hello = _confirm(remote, firmware_version(files), model.model_id if model else None)
        except _NotRunning as error:
            remarks = [str(error)]
            if folder != active.folder and active.generation:
                remote.interrupt()
                slots.unseal(remote, folder)
                remarks.append("The board is back on the version it had.")
            raise EnoseError(" ".join(remarks + _backup_remarks(backup))) from error
    return {
        "port": port,
        "board": hello.board,
        "simulated": hello.simulated,
        "firmware": hello.firmware,
        "model_id": hello.model_id,
        "sent": sent,
        "backup": backup,
        "faults": [fault.explanation for fault in hello.faults],
    }


def summary_text(flashed: dict[str, Any]) -> str:
    """The result of `flash`, for a person."""
    runs = (
        f"The {'simulated ' * flashed['simulated']}board on {flashed['port']} runs firmware "
        f"{flashed['firmware']} as {flashed['board']}, with "
        + (f"model {flashed['model_id']}" if flashed["model_id"] else "no model")
        + f" ({counted(len(flashed['sent']), 'file')} sent)."
    )
    return "\n".join([runs, *_backup_remarks(flashed["backup"]), *flashed["faults"]])


def _backup_remarks(backup: str | None) -> list[str]:
    return [f"The board's earlier main.py is kept on it as {backup}."] if backup else []


class _NotRunning(EnoseError):
    """The new version is on the board, but did not start as it should."""


def _present_board_json(remote: Remote, active: slots.Slot) -> bytes:
    if BOARD_FILE not in active.digests:
        note(f"The board has no board file yet, so it gets `{DEFAULT_BOARD}`. See --board.")
        return load_board(DEFAULT_BOARD).to_device_json()
    board_json = remote.read(f"{active.folder}/{BOARD_FILE}")
    try:
        readable = json.loads(board_json)["version"] == VERSION
    except (ValueError, KeyError, TypeError):
        readable = False
    if not readable:
        raise EnoseError(
            "The board file on the board is damaged, or from a newer enose. Give it again with "
            f"--board: a .toml file, or one of {', '.join(shipped_boards())}."
        )
    return board_json


def _check_chip(config: dict[str, Any], platform: str) -> None:
    found = [name for name, chip in CHIPS.items() if chip.platform == platform]
    if found and config["chip"] not in found:
        raise EnoseError(
            f'The board file "{config["name"]}" has chip = "{config["chip"]}", but this board is '
            f"of the kind {found[0]}. Give --board a file with that chip and your pins."
        )


def _check_model(model: "DeployedModel", path: str, config: dict[str, Any]) -> None:
    if reason := misfit(model.device, config):
        raise EnoseError(
            f'{path} does not suit the board "{config["name"]}": {reason}. Train on recordings '
            "from this board, or give --board the board file that the model was made with."
        )
    budget_bytes = CHIPS[config["chip"]].model_budget_bytes
    if model.heap_bytes > budget_bytes:
        raise EnoseError(
            f"{path} needs {model.heap_bytes:,} bytes of memory, and this board has "
            f"{budget_bytes:,} for a model. Train it again with --board {config['chip']}."
        )


def _confirm(remote: Remote, firmware: str, model_id: str | None) -> Hello:
    try:
        with (
            progress("Restarting the board", None),
            BoardLink(remote.restart(), timeout_s=BOOT_TIMEOUT_S) as link,
        ):
            hello = link.hello
    except NoAnswer as error:
        errors = [
            line
            for line in error.heard.decode(errors="replace").splitlines()
            if "Error" in line and "SyntaxError" not in line
        ]
        said = f" It said `{errors[0].strip()}`." if errors else ""
        raise _NotRunning(
            f"The firmware did not start.{said} Check that the board has MicroPython 1.25 or "
            "later, and no boot.py that keeps main.py from running."
        ) from error
    if hello.firmware != firmware or model_id not in (None, hello.model_id):
        causes = "".join(f" {fault.detail}." for fault in hello.faults if fault.detail)
        raise _NotRunning(
            f"The board did not take up what it was sent.{causes} If it lacks the memory, train "
            "a smaller model with --board esp32 or --max-features."
        )
    return hello
