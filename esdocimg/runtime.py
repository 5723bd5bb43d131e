"""Load ONNX Runtime, which runs the networks."""

from __future__ import annotations

import os
import sys
from typing import Any

from esdocimg.errors import EsdocimgError


def runtime() -> Any:
    """The `onnxruntime` module. It sends usage data to its maker unless told before it loads: see its Privacy.md."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        cure = "Install it again with `pip install --force-reinstall onnxruntime`"
        if sys.platform == "win32" and not isinstance(error, ModuleNotFoundError):
            cure = "On Windows it needs the latest Microsoft Visual C++ Redistributable: install that"
        raise EsdocimgError(f"ONNX Runtime cannot be loaded ({str(error).rstrip('.')}). {cure}.") from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session(model: bytes | str) -> Any:
    """A network, or the path of one, loaded to run on one core with inputs of any size."""
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every size.
    return runtime().InferenceSession(model, options, providers=["CPUExecutionProvider"])
