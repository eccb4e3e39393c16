"""The ONNX graph of a model: from one input for each column to labels and probabilities."""

import json
from collections.abc import Container
from importlib.metadata import version

import numpy as np
from onnx import TensorProto, helper

from logitkit.export.onnx_graph import Graph
from logitkit.export.onnx_levels import read_level
from logitkit.export.parts import LevelPart, NumberPart, Parts
from logitkit.tables.numbers import LARGEST

# The first versions that match strings against patterns.
_OPERATOR_SETS = {"": 20, "ai.onnx.ml": 4}
_FILE_VERSION = 9


def serialise(parts: Parts) -> bytes:
    kinds = {part.column.name: TensorProto.DOUBLE for part in parts.numbers}
    kinds |= {part.column.name: TensorProto.STRING for part in parts.levels}
    prediction, probabilities = (_unlike(name, kinds) for name in ("prediction", "probabilities"))
    graph = Graph(kinds)

    scores = graph.constant(parts.intercepts)
    if parts.numbers:
        scores = graph.add("Add", scores, _score_numbers(graph, parts.numbers))
    for part in parts.levels:
        scores = graph.add("Add", scores, _score_levels(graph, part))
    # Runtimes differ in what Softmax and ArgMax make of NaN, so it goes around them.
    sums = graph.add("ReduceSum", scores, graph.constant([1]))
    unread = graph.add("IsNaN", sums)
    scores = graph.add("Where", unread, graph.constant(0.0), scores)
    shares = graph.add("Softmax", scores, axis=1)
    graph.add("Where", unread, graph.constant(np.nan), shares, output=probabilities)

    if parts.threshold is None:
        codes = graph.add("ArgMax", scores, axis=1)
    else:
        modelled = graph.add("Gather", shares, graph.constant([1]), axis=1)
        reached = graph.add("GreaterOrEqual", modelled, graph.constant(parts.threshold))
        codes = graph.add("Cast", reached, to=TensorProto.INT64)
    codes = graph.add("Where", unread, graph.constant(len(parts.classes)), codes)
    codes = graph.add("Squeeze", codes, graph.constant([1]))
    graph.add("Gather", graph.constant([*parts.classes, ""]), codes, output=prediction)

    describe = helper.make_tensor_value_info
    inputs = [describe(name, kind, ["rows"]) for name, kind in kinds.items()]
    outputs = [
        describe(prediction, TensorProto.STRING, ["rows"]),
        describe(probabilities, TensorProto.DOUBLE, ["rows", len(parts.classes)]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "logitkit", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*pair) for pair in _OPERATOR_SETS.items()],
        ir_version=_FILE_VERSION,
        producer_name="logitkit",
        producer_version=version("logitkit"),
    )
    helper.set_model_props(model, {"classes": json.dumps(parts.classes)})
    return bytes(model.SerializeToString())


def _unlike(name: str, taken: Container[str]) -> str:
    return _unlike(name + "_", taken) if name in taken else name


def _score_numbers(graph: Graph, parts: list[NumberPart]) -> str:
    columns = [part.column for part in parts]
    # Columns by rows, as joining whole columns is much quicker than interleaving them.
    first_axis = graph.constant([0])
    rows = [graph.add("Unsqueeze", column.name, first_axis) for column in columns]
    values = graph.add("Concat", *rows, axis=0)
    too_large = graph.add("Greater", graph.add("Abs", values), graph.constant(LARGEST))
    lenient = graph.constant([[column.lenient] for column in columns])
    missing = graph.add("Or", graph.add("IsNaN", values), graph.add("And", too_large, lenient))
    fills = [[part.column.fill if part.may_be_missing else np.nan] for part in parts]
    values = graph.add("Where", too_large, graph.constant(np.nan), values)
    values = graph.add("Where", missing, graph.constant(fills), values)

    scores = graph.add("Gemm", values, graph.constant([part.slopes for part in parts]), transA=1)
    if not any(part.if_missing.any() for part in parts):
        return scores
    flags = graph.add("Cast", missing, to=TensorProto.DOUBLE)
    effects = graph.constant([part.if_missing for part in parts])
    return graph.add("Gemm", flags, effects, scores, transA=1)


def _score_levels(graph: Graph, part: LevelPart) -> str:
    # The first row is for unseen levels, and the last, at -1, for cells in doubt.
    nothing = np.zeros(part.effects.shape[1])
    effects = graph.constant(np.vstack([nothing, part.effects, nothing + np.nan]))
    return graph.add("Gather", effects, read_level(graph, part.column))
