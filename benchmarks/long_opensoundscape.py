"""`spyhop detect` beside OpenSoundscape's ONNX prediction: the same sperm whale network and audio, on one thread.

OPENSOUNDSCAPE_PYTHON is the Python of an environment with `opensoundscape[onnx]`, which takes several gigabytes.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.detect import record
from benchmarks.figure import Figure
from benchmarks.processes import cost
from spyhop import Model, load_model
from spyhop.frontend import BACKGROUND, LEVEL_DB, framing
from tests.processes import SPYHOP

RATE_HZ, CLIP_GROUPS, BATCHES = 50_000, 20, (1, 8, 64)
PREDICT = """
import sys, time
import onnxruntime, torch
from opensoundscape import ONNXModel
network, audio, rate_hz, clip_s, batch, report = sys.argv[1:]
torch.set_num_threads(1)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
model = ONNXModel(onnxruntime.InferenceSession(network, options), int(rate_hz), float(clip_s), ["sperm"], "score")
began = time.process_time()
scores = model.predict([audio], batch_size=int(batch), num_workers=0, progress_bar=False)
with open(report, "a") as file:
    print(time.process_time() - began, batch, (scores["sperm"] > 0).mean(), file=file)
"""


def from_audio(model: Model) -> onnx.ModelProto:
    """OpenSoundscape wants audio in and one score out, so our front end goes into the graph.

    The background is each clip's own mean, which costs less than the rolling one.
    """
    at, network = framing(model.front_end, RATE_HZ), onnx.load_from_string(model.content)
    graph, own = network.graph, list(network.graph.node)
    del graph.node[:], graph.input[:], graph.output[:]

    def add(operator: str, source: str, *values: object, to_name: str = "", **attributes: object) -> str:
        names = [v if isinstance(v, str) else f"k{len(graph.node)}_{i}" for i, v in enumerate(values)]
        graph.initializer.extend(
            numpy_helper.from_array(np.asarray(v), n)
            for v, n in zip(values, names, strict=True)
            if v is not n
        )
        name = to_name or f"f{len(graph.node)}"
        graph.node.append(helper.make_node(operator, [source, *names], [name], **attributes))  # type: ignore[arg-type]
        return name

    spectra = add("MatMul", add("Reshape", "audio", [0, -1, at.frame]), at.transform)
    logs = add(
        "Log", add("Add", add("MatMul", add("Mul", spectra, spectra), at.band_sums), np.float32(1e-30))
    )
    above = add("Sub", logs, add("ReduceMean", logs, axes=[1]))
    levels = add("QuantizeLinear", above, np.float32(LEVEL_DB * np.log(10) / 10), np.uint8(BACKGROUND))
    add("Pad", levels, [0, model.context, 0, 0, 0, 0], np.uint8(BACKGROUND), to_name="levels")
    graph.node.extend(own)
    add("ReduceMax", "logits", to_name="score", axes=[1])
    graph.input.append(helper.make_tensor_value_info("audio", TensorProto.FLOAT, ["batch", 1, "samples"]))
    graph.output.append(helper.make_tensor_value_info("score", TensorProto.FLOAT, ["batch", 1]))
    return network


def figures() -> list[Figure]:
    name = "Detect, sperm alone, 1 h of mono 50 kHz, beside OpenSoundscape"
    if not (python := os.environ.get("OPENSOUNDSCAPE_PYTHON")):
        return [Figure(name, "not run: set OPENSOUNDSCAPE_PYTHON")]
    model = load_model("sperm")
    clip_s = CLIP_GROUPS * model.front_end.group * model.front_end.hop_s
    with tempfile.TemporaryDirectory() as folder:
        audio, network, report = (Path(folder, file) for file in ("sea.wav", "sperm.onnx", "report"))
        onnx.save(from_audio(model), network)
        ours = cost(SPYHOP, "detect", record(audio, 3600, RATE_HZ), "--species", "sperm", runs=3)
        theirs = min(
            cost(python, "-c", PREDICT, network, audio, str(RATE_HZ), str(clip_s), str(batch), report)
            for batch in (BATCHES[0], *BATCHES)  # the first run also compiles its imports
        )
        predict_s, batch, found = min(map(tuple, np.loadtxt(report)))
    baseline = (
        f"{theirs.cpu_s:.1f} CPU s and {theirs.megabytes:.0f} MB, of which {predict_s:.1f} s in `predict`"
    )
    return [
        Figure(
            name,
            f"{ours.cpu_s:.2f} CPU s and {ours.megabytes:.0f} MB, {theirs.cpu_s / ours.cpu_s:.1f}x",
            baseline=f"{baseline}; best batch {batch:.0f}; whale in {found:.0%} of clips",
        )
    ]
