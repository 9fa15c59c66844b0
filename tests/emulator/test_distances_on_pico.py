"""The distance for `unknown` in 32-bit viper and small integers, where a host has 64 bits."""

import json

import numpy as np
import pytest

from enose.model.pipeline import deploy
from support.models import blobs, fit
from support.pico import Pico, package_files


@pytest.mark.usefixtures("micropython")
@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_near_and_far_rows_are_as_far_as_on_the_host(kind):
    values, labels = blobs(50, 4, 4, spread=0.2)
    deployed = deploy(fit(values[:40], labels[:40], kind, project=True))
    rows = np.r_[values[40:46], 1.5 * values[46:48], 1e6 * values[48:]]
    pico = Pico(package_files("enose_shared", compiled=True) | {"model": deployed.device_bytes})
    program = f"""
from enose_shared.model import load
model = load("model")
print([model.judge(row).square_distance for row in {rows.tolist()}])
"""
    distances = np.sqrt(json.loads(pico.run(program))) / deployed.steps_per_unit
    assert distances == pytest.approx(deployed.classify(rows).distance, rel=0.01)
