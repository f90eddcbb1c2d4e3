"""Open a graph in ONNX Runtime, as every model here is opened."""

from pathlib import Path

import onnxruntime


def session(path: Path, threads: int, *, packed: bool = True) -> onnxruntime.InferenceSession:
    """Unless `packed`, the weights stay mapped from disk: it opens at once, and runs slower."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Threads that spin on after a call would take cores from the next model.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.disable_prepacking", str(int(not packed)))
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
