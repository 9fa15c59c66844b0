"""Writing the board's model file, which enose_shared/model_file.py reads."""

import hashlib
import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from enose.features.plan import SniffPlan
from enose.model.deployment.grid import Section
from enose_shared.model_file import MAGIC, PREFIX, VERSION

_BLANK_ID = "0" * 12
_TYPECODES = {"<f4": "f", "<i4": "i", "<u2": "H"}


def build_device_file(
    labels: Sequence[str],
    sections: Sequence[Section],
    features: Sequence[str],
    plan: SniffPlan | None,
) -> bytes:
    unknown_label = "unknown"
    while unknown_label in labels:
        unknown_label += " (no class)"
    header = {"labels": labels, "unknown_label": unknown_label}
    model_id = id_of(pack({"model_id": _BLANK_ID, **header}, sections), features, plan)
    return pack({"model_id": model_id, **header}, sections)


def id_of(device_bytes: bytes, features: Sequence[str], plan: SniffPlan | None) -> str:
    """A hash of all that decides a verdict: the file after its id, and what model.json adds."""
    start = struct.calcsize(PREFIX) + len(f'{{"model_id":"{_BLANK_ID}"')
    names = json.dumps([features, plan and (plan.mode, plan.channels, plan.times_us)]).encode()
    return hashlib.sha256(names + device_bytes[start:]).hexdigest()[: len(_BLANK_ID)]


def pack(header: Mapping[str, Any], sections: Sequence[Section]) -> bytes:
    listed, binary = [], b""
    for section in sections:
        arrays = {name: value for name, value in section.items() if isinstance(value, np.ndarray)}
        fields = {name: value for name, value in section.items() if name not in arrays}
        fields["arrays"] = [
            (name, _TYPECODES[array.dtype.str], array.size) for name, array in arrays.items()
        ]
        listed.append(fields)
        binary += b"".join(array.tobytes() for array in arrays.values())
    # Not escaped, because MicroPython's JSON reader does not join surrogate pairs.
    text = json.dumps({**header, "sections": listed}, ensure_ascii=False, separators=(",", ":"))
    body = text.encode() + binary
    return struct.pack(PREFIX, MAGIC, VERSION, len(body) - len(binary), zlib.crc32(body)) + body
