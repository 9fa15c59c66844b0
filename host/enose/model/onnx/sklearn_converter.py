"""skl2onnx's converter for `EnoseClassifier`."""

from typing import Any

import numpy as np
from onnx import numpy_helper
from skl2onnx import update_registered_converter
from skl2onnx.common import data_types

from enose.model.onnx.graph import FLOAT, INT64, OPSET, Graph
from enose.model.onnx.stages import add_stages, confidence_of


def register(estimator_type: type) -> None:
    """Make the type known to skl2onnx, which a grid search and the option `zipmap` need."""

    def parse(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> list[Any]:
        operator = scope.declare_local_operator(estimator_type.__name__, model)
        operator.inputs = inputs
        operator.outputs.extend(declare_outputs(scope, model.classes_))
        return operator.outputs

    update_registered_converter(
        estimator_type,
        estimator_type.__name__,
        lambda operator: None,  # the outputs have their shapes already
        convert,
        parser=parse,
        options={"zipmap": [False]},  # there are no probabilities to make a map of
    )


def declare_outputs(scope: Any, classes: np.ndarray) -> list[Any]:
    is_text = classes.dtype.kind in "OU"
    tensor_types = {
        "label": data_types.StringTensorType if is_text else data_types.Int64TensorType,
        "unknown": data_types.BooleanTensorType,
        "confidence": data_types.FloatTensorType,
    }
    return [scope.declare_local_variable(name, of([None])) for name, of in tensor_types.items()]


def convert(scope: Any, operator: Any, container: Any) -> None:
    estimator = operator.raw_operator
    graph = Graph(scope.get_unique_operator_name("enose") + "_")
    # A DataFrame arrives as an input a column.
    columns = graph.Concat(*(graph.Cast(of.full_name, to=FLOAT) for of in operator.inputs), axis=1)
    selected = graph.Gather(columns, np.flatnonzero(estimator.support_), axis=1)
    selected = graph.Where(graph.IsNaN(selected), estimator.medians_.astype("f"), selected)
    tensors = add_stages(graph, estimator.deployed_.device, selected)
    classes = estimator.classes_
    classes = classes.astype(str if classes.dtype.kind in "OU" else np.int64)
    results = (
        graph.Gather(classes, tensors.nearest),
        graph.Or(tensors.unknown, graph.Not(tensors.valid)),
        confidence_of(graph, tensors, tensors.nearest_confidence_permille),
    )
    for output, result in zip(operator.outputs, results, strict=True):
        graph.output(output.full_name, result)
    for name, array in graph.constants.items():
        tensor = numpy_helper.from_array(array, name)
        content = list(tensor.string_data) or tensor
        container.add_initializer(name, tensor.data_type, array.shape, content)
    for op_type, inputs, outputs, attributes in graph.nodes:
        # skl2onnx writes for the newest opset, which takes every reduction's axes as an input.
        if "axes" in attributes and container.target_opset > OPSET:
            inputs.append(f"{outputs[0]}_axes")
            container.add_initializer(inputs[-1], INT64, [1], attributes.pop("axes"))
        version = container.target_opset
        container.add_node(
            op_type, inputs, outputs, name=outputs[0], op_version=version, **attributes
        )
