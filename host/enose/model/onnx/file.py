"""A graph as the bytes of an ONNX file, by the messages of onnx-ml.proto."""

from collections.abc import Mapping
from functools import cache
from importlib import machinery, util
from typing import Any

import numpy as np

from enose.model.onnx.graph import OPSET, STRING, Graph

_IR_VERSION = 8  # the first that has the opset
_TYPE_NAMES = {"float32": "FLOAT", "float64": "DOUBLE"}  # the others are NumPy's, in capitals

Message = dict[str, Any]


def value_info(name: str, element_type: int, *widths: int) -> Message:
    """An input or an output, with any number of rows."""
    shape = {"dim": [{}, *({"dim_value": width} for width in widths)]}
    return {"name": name, "type": {"tensor_type": {"elem_type": element_type, "shape": shape}}}


def model_bytes(
    graph: Graph, inputs: list[Message], outputs: list[Message], metadata: Mapping[str, str]
) -> bytes:
    model = _messages().ModelProto(
        ir_version=_IR_VERSION,
        opset_import=[{"domain": "", "version": OPSET}],
        metadata_props=[{"key": key, "value": value} for key, value in metadata.items()],
        graph={
            "name": "enose",
            "input": inputs,
            "output": outputs,
            "node": [_node(*node) for node in graph.nodes],
            "initializer": [_tensor(name, array) for name, array in graph.constants.items()],
        },
    )
    return model.SerializeToString()


@cache
def _messages() -> Any:
    """onnx's generated classes alone. The whole package takes half a second to import."""
    package: Any = util.find_spec("onnx")
    spec: Any = machinery.PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _node(op_type: str, inputs: list[str], outputs: list[str], attributes: Message) -> Message:
    listed = [_attribute(*each) for each in sorted(attributes.items())]
    return {"op_type": op_type, "input": inputs, "output": outputs, "attribute": listed}


def _attribute(name: str, value: int | float | list[int]) -> Message:
    field, kind = {int: ("i", "INT"), float: ("f", "FLOAT"), list: ("ints", "INTS")}[type(value)]
    return {"name": name, "type": kind, field: value}


def _tensor(name: str, array: np.ndarray) -> Message:
    tensor = {"name": name, "dims": array.shape}
    if array.dtype == object:
        return tensor | {"data_type": STRING, "string_data": [text.encode() for text in array.flat]}
    type_name = _TYPE_NAMES.get(array.dtype.name, array.dtype.name.upper())
    raw_data = array.astype(array.dtype.newbyteorder("<")).tobytes()
    return tensor | {"data_type": getattr(_messages().TensorProto, type_name), "raw_data": raw_data}
