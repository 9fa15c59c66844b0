import os
import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).parents[1] / "formats" / "v1"


def test_onnxruntime_keeps_no_device_id_for_telemetry(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    code = "import sys, enose; enose.predict(*sys.argv[1:], engine='onnx')"
    command = [sys.executable, "-c", code, STORED / "knn", STORED / "dataset"]
    subprocess.run(command, env=environment, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
