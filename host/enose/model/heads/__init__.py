"""The heads of a model, a file each, named as their twins in `enose_shared.heads`.

Each file has a class that is fitted and gives its `section` of the board's file, and a function
`add_to_graph(graph, head, tensors)` that restates the board's `judge` in ONNX.
"""
