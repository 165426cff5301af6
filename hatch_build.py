"""Packs MediaPipe's Apache-2.0 networks into the package, so that nothing downloads at run time.

Depending on `mediapipe` itself would pin NumPy 1, pull in JAX and stop at Python 3.12. The graphs
are laid out anew for grey pictures and for speed. They compute what the originals do.
"""

import hashlib
import math
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

RELEASE = "0.10.21"
WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
NEAR = "mediapipe/modules/face_detection/face_detection_short_range.tflite"
FAR = "mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite"
# The original, and the rows to take off its input: a wide picture leaves them empty.
NETWORKS = {
    "face_near.tflite": (NEAR, 0),
    "face_near_wide.tflite": (NEAR, 32),
    "face_far.tflite": (FAR, 0),
    "face_far_wide.tflite": (FAR, 64),
    "face_points.tflite": ("mediapipe/modules/face_landmark/face_landmark.tflite", 0),
}
CHANGE_NOTICE = "mien has changed the layout of these networks, and made their input grey.\n\n"
# The networks are the same on every platform, so one fixed wheel serves all.
DOWNLOAD = (
    *("-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"),
    *("--platform", "manylinux_2_28_x86_64", "--python-version", "3.11"),
    f"mediapipe=={RELEASE}",
)
LANES = 16  # channels in whole vectors are faster, and most padding between layers falls away

Operator = schema.BuiltinOperator
UNPACKING = (Operator.DEQUANTIZE, Operator.DENSIFY)
FLATTENING = (Operator.RESHAPE, Operator.CONCATENATION)


class NetworksHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder = Path(self.root, "src/mien/networks/models")
        if all((folder / name).exists() for name in (*NETWORKS, "LICENSE")):
            return
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([sys.executable, *DOWNLOAD, "--dest", scratch], check=True)
            (wheel,) = Path(scratch).glob("*.whl")
            if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
                raise RuntimeError(f"{wheel.name} does not have the expected SHA-256")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with zipfile.ZipFile(wheel) as archive:
                for name, (member, spare_rows) in NETWORKS.items():
                    (folder / name).write_bytes(laid_out(archive.read(member), spare_rows))
                licence = archive.read(f"mediapipe-{RELEASE}.dist-info/LICENSE")
                (folder / "LICENSE").write_bytes(CHANGE_NOTICE.encode() + licence)


def laid_out(original: bytes, spare_rows: int) -> bytes:
    """The network with a grey input and plain weights. Its outputs are its last layers, in turn."""
    unpacked = run(original)
    model = schema.ModelT.InitFromPackedBuf(original)
    (graph,) = model.subgraphs
    codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
    layers = [op for op in graph.operators if codes[op.opcodeIndex] not in UNPACKING + FLATTENING]
    read = {number for layer in layers for number in layer.inputs}
    outputs = [layer.outputs[0] for layer in layers if layer.outputs[0] not in read]
    old, picture = graph.tensors, graph.inputs[0]
    model.buffers, model.metadata, graph.tensors, graph.operators = [schema.BufferT()], [], [], []

    def shape_of(number: int) -> list[int]:
        _, rows, columns, channels = old[number].shape.tolist()
        if channels > LANES and number not in outputs:
            channels += -channels % LANES
        stride = 2 ** round(math.log2(old[picture].shape[1] / rows))
        return [1, rows - spare_rows // stride, columns, 1 if channels == 3 else channels]

    def add(shape: Any, values: np.ndarray | None = None) -> int:
        tensor, buffer = schema.TensorT(), schema.BufferT()
        tensor.shape = list(shape)
        if values is not None:
            tensor.buffer = len(model.buffers)
            tensor.type = getattr(schema.TensorType, values.dtype.name.upper())
            buffer.data = np.frombuffer(values.tobytes(), np.uint8)
            model.buffers.append(buffer)
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    new = {picture: add(shape_of(picture))}
    for layer in layers:
        code, source, result = codes[layer.opcodeIndex], layer.inputs[0], layer.outputs[0]
        before, after = shape_of(source), shape_of(result)
        if code == Operator.PAD and before == after:
            new[result] = new[source]
            continue
        inputs = []
        for number in layer.inputs:
            if number in new:
                inputs.append(new[number])
            else:
                values = fitted(unpacked.get_tensor(number), code, before, after)
                inputs.append(add(values.shape, values))
        new[result] = add(after)
        layer.inputs, layer.outputs = inputs, [new[result]]
        graph.operators.append(layer)
    graph.inputs, graph.outputs = [new[picture]], [new[number] for number in outputs]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    content = bytes(builder.Output())
    if not spare_rows:
        trial = run(content)
        for number in outputs:
            ours, theirs = trial.get_tensor(new[number]), unpacked.get_tensor(number)
            np.testing.assert_allclose(ours, theirs, atol=1e-2, equal_nan=False)
    return content


def run(content: bytes) -> Any:
    """An interpreter that has seen grey noise, and shows every tensor."""
    interpreter = Interpreter(
        model_content=content,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    (entry,) = interpreter.get_input_details()
    interpreter.tensor(entry["index"])()[:] = np.random.default_rng(0).random(
        (*entry["shape"][:3], 1)
    )
    interpreter.invoke()
    return interpreter


def fitted(values: np.ndarray, code: int, before: list[int], after: list[int]) -> np.ndarray:
    """A layer's constant for the new shapes `before` and `after` it. Added channels stay 0."""
    if code == Operator.PAD:
        values[3, 1] = after[3] - before[3]
        return values
    if code == Operator.RESIZE_BILINEAR:
        return np.array(after[1:3], np.int32)
    shape = (*values.shape[:-1], after[3])
    if code == Operator.CONV_2D and values.ndim == 4:
        values = values.sum(3, keepdims=True) if before[3] == 1 else values
        shape = (after[3], *values.shape[1:3], before[3])
    values = np.pad(values, [(0, more) for more in np.subtract(shape, values.shape)])
    # Slopes for a whole row at once are twice as fast as for one pixel after another.
    return np.tile(values, (1, after[2], 1)) if code == Operator.PRELU else values
