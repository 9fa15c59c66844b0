"""The training rows that a model folder keeps, so that it can be recalibrated alone."""

import io

import numpy as np

from enose.model.folder import StoredModel
from enose.training.rows import Rows

ROWS_FILE = "training.npz"
_MOST_ROWS = 20_000


def rows_file(rows: Rows) -> bytes:
    rows = rows.at_most(_MOST_ROWS, seed=0)
    content = io.BytesIO()
    np.savez(content, values=rows.values, classes=rows.classes, groups=rows.groups)
    return content.getvalue()


def read_rows(model: StoredModel) -> Rows:
    with np.load(io.BytesIO(model.read_file(ROWS_FILE)), allow_pickle=False) as arrays:
        values, classes, groups = (arrays[name] for name in ("values", "classes", "groups"))
    deployed = model.deployed
    return Rows(values, deployed.features, deployed.labels, classes, groups, np.arange(len(values)))
