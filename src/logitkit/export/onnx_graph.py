"""Collect the nodes of an ONNX graph under names that no column has."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper


class Graph:
    def __init__(self, taken: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        reserved = set(taken)
        self._names = (name for at in count() if (name := f"value{at}") not in reserved)

    def constant(self, value: Any) -> str:
        array = np.asarray(value, dtype=object if np.asarray(value).dtype.kind == "U" else None)
        self.constants.append(numpy_helper.from_array(array, next(self._names)))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        """Add a node, and give the name of its result."""
        output = output or next(self._names)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def unique(self, values: str) -> tuple[str, str]:
        """The distinct values, and each value's position among them."""
        distinct, first, positions = (next(self._names) for _ in range(3))
        self.nodes.append(helper.make_node("Unique", [values], [distinct, first, positions]))
        return distinct, positions
