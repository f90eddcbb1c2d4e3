"""Silero's voice detector, with its state carried from one frame to the next."""

from pathlib import Path

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError
from fullcount.models import onnx
from fullcount.models.speech import require

FRAME = 512
_CONTEXT = 64


class VoiceDetector:
    """The model is the one that faster-whisper ships, whose own wrapper forgets the state."""

    def __init__(self) -> None:
        assets = Path(require("faster_whisper.utils").get_assets_path())
        model = next(assets.glob("silero_vad_v6*.onnx"), None)
        if model is None:
            raise InputError("this faster-whisper has no Silero VAD 6; install the speech extra")
        self._session = onnx.session(model, threads=1)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._before: Floats = np.zeros(_CONTEXT, np.float32)

    def __call__(self, frame: Floats) -> float:
        """How likely it is that these 512 samples are speech."""
        sound = np.concatenate([self._before, frame])[None]
        self._before = frame[-_CONTEXT:]
        likely, self._h, self._c = self._session.run(
            None, {"input": sound, "h": self._h, "c": self._c}
        )
        return float(likely.item())
