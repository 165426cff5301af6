"""Writes a trained reader as a LiteRT model."""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

Operator, Options = schema.BuiltinOperator, schema.BuiltinOptions
RELU, LINEAR = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.NONE


class Graph:
    """Tensors are numbered in the order in which they are added."""

    def __init__(self):
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators, self.graph.inputs = [], [], []

    @classmethod
    def load(cls, path: Path) -> "Graph":
        graph = cls()
        graph.model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
        (graph.graph,) = graph.model.subgraphs
        return graph

    def tensor(self, shape, values=None):
        tensor = schema.TensorT()
        tensor.shape, tensor.name = list(shape), f"t{len(self.graph.tensors)}"
        if values is not None:
            tensor.buffer, buffer = len(self.model.buffers), schema.BufferT()
            buffer.data = np.frombuffer(np.asarray(values, "<f4").tobytes(), np.uint8)
            self.model.buffers.append(buffer)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, shape):
        self.graph.inputs.append(self.tensor(shape))
        return self.graph.inputs[-1]

    def convolve(self, source, weights, bias, stride):
        """`weights` are (out, rows, columns, in). Zeros pad the far sides first."""
        options = schema.Conv2DOptionsT()
        options.strideH = options.strideW = stride
        options.padding, options.fusedActivationFunction = schema.Padding.SAME, RELU
        batch, rows, columns, _ = self.graph.tensors[source].shape
        shape = (batch, -(-rows // stride), -(-columns // stride), len(weights))
        inputs = [source, *self._constants(weights, bias)]
        return self._apply(Operator.CONV_2D, Options.Conv2DOptions, options, inputs, shape)

    def dense(self, source, weights, bias, activation):
        options = schema.FullyConnectedOptionsT()
        options.fusedActivationFunction = activation
        shape = (self.graph.tensors[source].shape[0], len(weights))
        inputs, kind = [source, *self._constants(weights, bias)], Options.FullyConnectedOptions
        return self._apply(Operator.FULLY_CONNECTED, kind, options, inputs, shape)

    def add(self, one, other):
        options = schema.AddOptionsT()
        options.fusedActivationFunction = RELU
        shape = self.graph.tensors[one].shape
        return self._apply(Operator.ADD, Options.AddOptions, options, [one, other], shape)

    def save(self, output, path: Path):
        self.graph.outputs = [output]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        path.write_bytes(builder.Output())

    def _constants(self, *arrays):
        return [self.tensor(array.shape, array) for array in arrays]

    def operator(self, code, inputs, output):
        """One that is not yet among the graph's."""
        entry, operator = schema.OperatorCodeT(), schema.OperatorT()
        entry.builtinCode = entry.deprecatedBuiltinCode = code
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.inputs, operator.outputs = inputs, [output]
        self.model.operatorCodes.append(entry)
        return operator

    def _apply(self, code, kind, options, inputs, shape):
        operator = self.operator(code, inputs, self.tensor(shape))
        operator.builtinOptionsType, operator.builtinOptions = kind, options
        self.graph.operators.append(operator)
        return operator.outputs[0]
