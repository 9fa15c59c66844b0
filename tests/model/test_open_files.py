"""On Windows a folder cannot be renamed while a program has one of its files open."""

from pathlib import Path

import pytest

from enose.backends.agreement import export_model
from enose.errors import EnoseError
from enose.model.folder import read_model
from enose.model.pipeline import deploy
from support.models import blobs, fit


def test_an_open_file_costs_neither_the_old_model_nor_the_new(tmp_path, monkeypatch):
    folder, rename = tmp_path / "model", Path.rename
    old, new = (deploy(fit(*blobs(seed=seed))) for seed in (0, 1))
    export_model(folder, old, blobs()[0], {}, {})

    def rename_unless_held(path, target):
        if path == folder:
            raise PermissionError(13, "Access is denied")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_unless_held)
    with pytest.raises(EnoseError, match=r"files open.*whole in .*model-2"):
        export_model(folder, new, blobs()[0], {}, {}, force=True)
    found = {path.name: read_model(path).deployed.model_id for path in tmp_path.iterdir()}
    assert found == {"model": old.model_id, "model-2": new.model_id}
