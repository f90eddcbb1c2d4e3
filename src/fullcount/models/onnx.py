"""Open a graph in ONNX Runtime, as every model here is opened."""

from pathlib import Path

import onnxruntime

# The package's environment variable does nothing on Windows, or for a program that imported ONNX
# Runtime before fullcount. This is all that can still be done there.
onnxruntime.disable_telemetry_events()


def session(path: Path, threads: int, *, packed: bool = True) -> onnxruntime.InferenceSession:
    """Unless `packed`, the weights stay mapped from disk: it opens at once, and runs slower."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Threads that spin on after a call would take cores from the next model.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.disable_prepacking", str(int(not packed)))
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    # The kernel that adds and normalises in one step is slower than the two that it replaces.
    return onnxruntime.InferenceSession(
        str(path), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
