"""The board's own code on MicroPython's unix port, or on CPython where there is none."""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import enose_shared
from enose.backends import ANSWER_FIELDS, Answers, answers_of
from enose.errors import EnoseError
from enose.features.families import board_sources
from enose.model.deployment.deployed import DeployedModel

if TYPE_CHECKING:
    from enose.features.extraction import Samples

ENGINE = "device"
MOST_CHECKED_ROWS = {"CPython": 150}

_BYTES_PER_PROCESS = 1 << 20


def find_micropython() -> str | None:
    return shutil.which("micropython")


def runtime() -> str:
    return "MicroPython" if find_micropython() else "CPython"


def answers(deployed: DeployedModel, rows: ArrayLike) -> Answers:
    packed = [row.tobytes() for row in deployed.as_singles(rows).astype("<f4")]
    return answers_of(answer for (answer,) in _run_device_code(deployed, "rows", packed))


def replay(deployed: DeployedModel, recordings: Sequence["Samples"]) -> list[Answers]:
    width = len(deployed.device.channels)
    sample_type = np.dtype([("readings", "<f8", (width,)), ("time_us", "<i8"), ("phase", "u1")])
    packed = []
    for samples in recordings:
        records = np.empty(len(samples.times_us), sample_type)
        records["time_us"], records["phase"], records["readings"] = samples
        packed.append(struct.pack("<I", len(records)) + records.tobytes())
    return list(map(answers_of, _run_device_code(deployed, "recordings", packed)))


def _run_device_code(deployed: DeployedModel, job: str, items: list[bytes]) -> list[Any]:
    if not items:
        return []
    micropython = find_micropython()
    heap_bytes = 2**23 + 4 * deployed.heap_bytes
    interpreter = (
        [micropython, "-X", f"heapsize={heap_bytes}"] if micropython else [sys.executable, "-S"]
    )
    script = Path(__file__).with_name("script.py")
    shared_parent = Path(enose_shared.__file__).parents[1]
    processes = min(os.cpu_count() or 1, 1 + sum(map(len, items)) // _BYTES_PER_PROCESS)
    share = -(-len(items) // processes)

    with tempfile.TemporaryDirectory() as folder:
        model_path = Path(folder, "model.bin")
        model_path.write_bytes(deployed.device_bytes)
        if job == "recordings" and deployed.plan and deployed.plan.feature_files:
            shared_parent = Path(folder)  # the user's own features go where a board has them
            shutil.copytree(enose_shared.__path__[0], shared_parent / "enose_shared")
            for name, source in board_sources(deployed.plan.feature_files).items():
                (shared_parent / name).write_bytes(source)

        def run(start: int) -> list[Any]:
            input_path = Path(folder, f"input-{start}")
            input_path.write_bytes(b"".join(items[start : start + share]))
            words = [*interpreter, *map(str, (script, shared_parent, model_path, job, input_path))]
            words.append(",".join(ANSWER_FIELDS))
            done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
            if done.returncode:
                said = (done.stderr or done.stdout).strip()
                raise EnoseError(
                    f"The device code failed on {interpreter[0]}: {said[-300:]}\n"
                    "If that is a MicroPython older than 1.25, upgrade it or take it off the PATH."
                )
            return [
                list(map(json.loads, each.splitlines())) for each in done.stdout.split("\n\n")[:-1]
            ]

        with ThreadPoolExecutor(processes) as pool:
            return [line for lines in pool.map(run, range(0, len(items), share)) for line in lines]
