"""ONNX Runtime sessions on the best provider that this machine has."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TypeAlias

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession
CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
TENSORRT = "TensorrtExecutionProvider"


def open_session(
    model: Path | bytes, *, gpu: bool = False, engine: Path | None = None, lean: bool = True
) -> Session:
    """With `gpu`: TensorRT, then CUDA, then the CPU. `get_providers()[0]` is the one in use.

    `engine` is the folder and the start of the name of TensorRT's cached engine. It must change with the
    weights, since the cache goes by the graph alone. A session keeps the bytes that it is given, so a
    path costs less memory.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # the arena never gives memory back
    if lean:  # the next level pads channels, which halves a batch's time and costs it 12 MB
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.log_severity_level = 3
    tensorrt: dict[str, object] = {"trt_fp16_enable": True}
    if engine is not None:
        tensorrt |= {
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(engine.parent),
            "trt_engine_cache_prefix": engine.name,
        }
    wanted = [(TENSORRT, tensorrt), (CUDA, {})] if gpu else []
    present = [entry for entry in wanted if entry[0] in onnxruntime.get_available_providers()]
    with redirect_stdout(sys.stderr):  # it prints there when it falls back
        return Session(model, options, providers=[*present, (CPU, {})])


def gpu_expected() -> bool:
    """Whether this machine is set up for a GPU, so that running on the CPU is a fault."""
    return os.environ.get("BANKSIDE_GPU") == "1" or CUDA in onnxruntime.get_available_providers()
