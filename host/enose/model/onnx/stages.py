"""A deployed model as an ONNX graph of standard operators, joined from its stages' pieces."""

import json
from importlib import import_module

from enose.model.deployment import fixed_point
from enose.model.deployment.deployed import DeployedModel
from enose.model.onnx.file import model_bytes, value_info
from enose.model.onnx.graph import FLOAT, STRING, Graph, Tensors
from enose_shared.model import Model

INPUT = "features"


def add_stages(graph: Graph, model: Model, features: str) -> Tensors:
    """The stages that follow the features, from the very numbers in the board's file."""
    tensors = fixed_point.add_to_graph(graph, model.embedding, features)
    for name, head in model.heads:
        import_module(f"enose.model.heads.{name}").add_to_graph(graph, head, tensors)
    return tensors


def confidence_of(graph: Graph, tensors: Tensors, permille: str | float) -> str:
    return graph.Cast(graph.Div(graph.Where(tensors.valid, permille, 0.0), 1000.0), to=FLOAT)


def build_onnx(deployed: DeployedModel) -> bytes:
    """The content of model.onnx, which docs/models.md describes."""
    graph, labels = Graph(), deployed.labels
    tensors = add_stages(graph, deployed.device, INPUT)
    nearest = graph.Where(tensors.valid, tensors.nearest, len(labels))
    shown = graph.Where(tensors.unknown, len(labels), nearest)
    texts = {
        "label": graph.Gather([*labels, deployed.unknown_label], shown),
        "nearest": graph.Gather([*labels, ""], nearest),
    }
    numbers = {
        "confidence": confidence_of(graph, tensors, tensors.confidence_permille),
        "nearest_confidence": confidence_of(graph, tensors, tensors.nearest_confidence_permille),
        **tensors.outputs,
    }
    outputs = []
    for columns, element_type in (texts, STRING), (numbers, FLOAT):
        for name, column in columns.items():
            graph.output(name, column)
            outputs.append(value_info(name, element_type))
    metadata = {"model_id": deployed.model_id, "features": json.dumps(deployed.features)}
    return model_bytes(graph, [value_info(INPUT, FLOAT, len(deployed.features))], outputs, metadata)
