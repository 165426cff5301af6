"""Turns a reader's inner layers into 8-bit arithmetic.

It then runs over twice as fast, and leaves more of the processor's cache to the rest. The first
convolution stays as it is: on a single channel, floats are faster.
"""

from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from export import Graph, Operator

CALIBRATION_RUNS = 1000
CLIPPED_PERCENT = 0.2  # of the runs may have a value beyond a tensor's range
SMALL_LAYER = 10_000  # weights: so few are as fast in floats
INT8, INT32 = schema.TensorType.INT8, schema.TensorType.INT32


def value_ranges(path: Path, patches: np.ndarray, tensors: list[int]) -> dict[int, tuple]:
    interpreter = Interpreter(str(path), num_threads=1, experimental_preserve_all_tensors=True)
    interpreter.allocate_tensors()
    entry, extremes = interpreter.get_input_details()[0], []
    shape = entry["shape"]
    for batch in patches[: CALIBRATION_RUNS * shape[0]].reshape(-1, *shape):
        interpreter.set_tensor(entry["index"], batch)
        interpreter.invoke()
        extremes.append([(x.min(), x.max()) for x in map(interpreter.get_tensor, tensors)])
    lows, highs = np.transpose(extremes, (2, 0, 1))
    limits = np.percentile(lows, CLIPPED_PERCENT, 0), np.percentile(highs, 100 - CLIPPED_PERCENT, 0)
    return dict(zip(tensors, zip(*limits, strict=True), strict=True))


def describe(tensor, kind, scales, zero_point=0) -> None:
    tensor.type, tensor.quantization = kind, schema.QuantizationParametersT()
    tensor.quantization.scale = np.float32(scales).ravel().tolist()
    tensor.quantization.zeroPoint = [zero_point] * np.size(scales)


def quantise(path: Path, patches: np.ndarray) -> None:
    """In place. `patches` are standardised samples, which show the range of each layer."""
    graph = Graph.load(path)
    tensors, buffers, operators = graph.graph.tensors, graph.model.buffers, graph.graph.operators
    codes = [graph.model.operatorCodes[operator.opcodeIndex].builtinCode for operator in operators]
    layers = operators[1 : codes.index(Operator.FULLY_CONNECTED)]
    maps, features = layers[0].inputs[0], layers[-1].outputs[0]
    ranges = value_ranges(path, patches, [maps, *(layer.outputs[0] for layer in layers)])

    def in_8_bits(number: int) -> int:
        (low, high), twin = ranges[number], graph.tensor(tensors[number].shape)
        scale = (high - low) / 255
        describe(tensors[twin], INT8, scale, round(-128 - low / scale))
        return twin

    def store(number: int, scales: np.ndarray | None, kind) -> np.ndarray:
        tensor = tensors[number]
        values = np.frombuffer(bytes(buffers[tensor.buffer].data), "<f4").reshape(
            tensor.shape[0], -1
        )
        scales = abs(values).max(1) / 127 + 1e-9 if scales is None else scales
        whole = np.round(values / scales[:, None]).astype("i1" if kind == INT8 else "<i4")
        buffers[tensor.buffer].data = np.frombuffer(whole.tobytes(), np.uint8)
        describe(tensor, kind, scales)
        return scales

    source = first = in_8_bits(maps)
    for layer in layers:
        _, weights, bias = layer.inputs
        store(bias, store(weights, None, INT8) * tensors[source].quantization.scale[0], INT32)
        layer.inputs, layer.outputs = [source, weights, bias], [in_8_bits(layer.outputs[0])]
        source = layer.outputs[0]
    for layer, code in zip(operators, codes, strict=True):
        if (
            code == Operator.FULLY_CONNECTED
            and np.prod(tensors[layer.inputs[1]].shape) > SMALL_LAYER
        ):
            store(layer.inputs[1], None, INT8)
            layer.builtinOptions.asymmetricQuantizeInputs = True  # by their range on each run
    operators.insert(1 + len(layers), graph.operator(Operator.DEQUANTIZE, [source], features))
    operators.insert(1, graph.operator(Operator.QUANTIZE, [maps], first))
    graph.save(graph.graph.outputs[0], path)
