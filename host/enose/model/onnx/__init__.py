"""A deployed model as an ONNX graph, alone or for skl2onnx."""
