"""The memory that a model has on its board."""

import os
from dataclasses import dataclass
from typing import Literal

from enose.hardware.board import BoardFile
from enose.hardware.board_file import load_board
from enose.hardware.chips import ARDUINOS, CHIPS, OTHER, chip_name

DEFAULT_CHIP = "pico"


@dataclass(frozen=True)
class MemoryBudget:
    """Under MicroPython, the model's share of the heap. In C, all that the sketch may take."""

    chip: str
    backend: Literal["micropython", "c"]
    ram_bytes: int
    flash_bytes: int | None = None


def board_file_of(board: str | os.PathLike[str] | None) -> BoardFile | None:
    """The board of this name or file, or None if only a chip is named."""
    chips = (*CHIPS, *ARDUINOS)
    if not board or chip_name(str(board)) in chips:
        return None
    return load_board(board, other_names=chips)


def memory_budget(board: str | os.PathLike[str] | None = DEFAULT_CHIP) -> MemoryBudget:
    """The budget of a chip's name, a board's name or a board file."""
    described = board_file_of(board)
    chip = described.chip if described else chip_name(str(board or DEFAULT_CHIP))
    if arduino := ARDUINOS.get(chip):
        return MemoryBudget(chip, "c", arduino.ram_bytes, arduino.flash_bytes)
    if chip == OTHER:  # its model runs on the host, so any budget will do
        chip = DEFAULT_CHIP
    return MemoryBudget(chip, "micropython", CHIPS[chip].model_budget_bytes)
