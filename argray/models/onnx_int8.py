"""Rewriting an ONNX graph to multiply in int8, with a scale for each token.

ONNX Runtime's own quantiser takes one scale from a whole batch, so a text would depend on its batch-mates.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_CONTRIB = "com.microsoft"
_LARGEST, _ZERO_POINT = 127, 128
_SWAP = (0, 2, 1, 3)
"""Tokens and attention heads change places."""
_LARGE_TABLE = 20_000_000
"""A table of word vectors with more numbers than this is kept in half precision."""
_DEEPEST_GELU = 0.17
"""No output of a GELU lies further below zero, which saves looking for the lowest."""


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto, largest_weight: int) -> None:
        self.largest_weight = largest_weight
        self.weights = {tensor.name: tensor for tensor in graph.initializer}
        self.gelus = {node.output[0] for node in graph.node if node.op_type in ("Gelu", "FastGelu")}
        self.nodes: list[onnx.NodeProto] = []
        self._names = (f"int8_{number}" for number in itertools.count())
        self.quantised = functools.cache(self._quantised)

    def constant(self, values: Any, dtype: type) -> str:
        name = next(self._names)
        self.weights[name] = numpy_helper.from_array(np.asarray(values, dtype), name)
        return name

    def node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or next(self._names)
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _quantised(self, states: str, width: int) -> tuple[str, str]:
        """Add nodes that round the states to bytes, and return the names of the bytes and their scales."""
        node, constant = self.node, self.constant
        if states in self.gelus:
            peaks = node("Max", node("ReduceMax", states, axes=[-1]), constant(_DEEPEST_GELU, np.float32))
        else:
            peaks = node("ReduceMax", node("Abs", states), axes=[-1])
        scales = node("Mul", peaks, constant(1 / _LARGEST, np.float32))
        rows = node("Reshape", states, constant([-1, width], np.int64))
        flat = node("Reshape", scales, constant([-1], np.int64))
        zeros = node("Expand", constant(_ZERO_POINT, np.uint8), node("Shape", flat))
        rounded = node("QuantizeLinear", rows, flat, zeros, axis=0)
        return node("Reshape", rounded, node("Shape", states)), scales

    def product(self, states: str, matrix: np.ndarray, output: str = "") -> str:
        """Add an int8 product of the states and the matrix, which gets a scale for each column."""
        constant = self.constant
        steps = np.abs(matrix).max(0).clip(min=1e-12) / self.largest_weight
        rounded, scales = self.quantised(states, len(matrix))
        inputs = rounded, constant((matrix / steps).round(), np.int8), constant(1, np.float32)
        more = constant(steps, np.float32), constant(_ZERO_POINT, np.uint8)
        product = self.node("MatMulIntegerToFloat", *inputs, *more, domain=_CONTRIB)
        return self.node("Mul", product, scales, output=output)

    def attention(self, fused: onnx.NodeProto) -> None:
        """Replace fused attention by its parts, since the fused int8 kernel takes a single scale.

        Batches have no padding, so the mask is dropped. So is the keys' bias, which the softmax cancels.
        """
        node, constant = self.node, self.constant
        states, matrix, bias, _, _, added = [*fused.input, "", "", ""][:6]
        given = {attribute.name: helper.get_attribute_value(attribute) for attribute in fused.attribute}
        cuts = np.cumsum(given["qkv_hidden_sizes"][:2]) if "qkv_hidden_sizes" in given else 3
        matrices, biases = (
            np.split(numpy_helper.to_array(self.weights[name]), cuts, -1) for name in (matrix, bias)
        )

        def heads(part: int, biased: bool) -> str:
            product = self.product(states, matrices[part])
            product = node("Add", product, constant(biases[part], np.float32)) if biased else product
            shape = constant([0, 0, given["num_heads"], -1], np.int64)
            return node("Transpose", node("Reshape", product, shape), perm=_SWAP)

        scale = given.get("scale") or (given["num_heads"] / len(biases[0])) ** 0.5
        scores = node("FusedMatMul", heads(0, True), heads(1, False), transB=1, alpha=scale, domain=_CONTRIB)
        shares = node("Softmax", node("Add", scores, added) if added else scores, axis=-1)
        mixed = node("Transpose", node("MatMul", shares, heads(2, True)), perm=_SWAP)
        node("Reshape", mixed, constant([0, 0, -1], np.int64), output=fused.output[0])

    def _shape(self, name: str) -> Sequence[int]:
        return self.weights[name].dims if name in self.weights else ()

    def add(self, node: onnx.NodeProto) -> None:
        """Add a node to the new graph, in int8 if it is a weight product or an attention."""
        matrix = self.weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is not None and len(matrix.dims) == 2:
            self.product(node.input[0], numpy_helper.to_array(matrix), node.output[0])
        elif node.op_type == "Gather" and math.prod(self._shape(node.input[0])) > _LARGE_TABLE:
            halved = self.constant(numpy_helper.to_array(self.weights[node.input[0]]), np.float16)
            self.node(
                "Cast",
                self.node("Gather", halved, node.input[1]),
                output=node.output[0],
                to=onnx.TensorProto.FLOAT,
            )
        elif node.op_type == "Attention":
            self.attention(node)
        else:
            self.nodes.append(node)


def quantise(model: onnx.ModelProto, weight_bits: int) -> None:
    """Rewrite the model in place. It must then be given batches with no padding."""
    graph = model.graph
    rewriter = _Rewriter(graph, 2 ** (weight_bits - 1) - 1)
    for node in graph.node:
        rewriter.add(node)
    used = {name for node in rewriter.nodes for name in node.input}
    del graph.node[:], graph.initializer[:]
    graph.node.extend(rewriter.nodes)
    graph.initializer.extend(tensor for name, tensor in rewriter.weights.items() if name in used)
    if all(opset.domain != _CONTRIB for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
