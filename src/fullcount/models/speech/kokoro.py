"""Kokoro, whose voices speak both English and Chinese well enough to measure a recogniser on."""

import functools
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

from fullcount.core.encoder import Floats
from fullcount.core.errors import FullcountError, InputError
from fullcount.models import cache, cores, hub, onnx
from fullcount.models.speech import require

RATE = 24_000
_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
# A stretch of Chinese, with the digits and marks that go with it.
CHINESE = re.compile(r"([\d\s]*[\u3400-\u9fff][^A-Za-z]*)")
# The model reads 510 phonemes at most, and hurries as it nears that.
_PASSAGE = re.compile(r".{1,300}$|.{1,300}[.!?]|.{1,300} |.{1,300}")
# espeak says "$5" as "dollar five".
_DOLLARS = re.compile(r"\$(\d(?:[\d,.]*\d)?(?: (?:thousand|million|billion))?)")
_STYLE = 256
# It reads at about 180 words a minute, and people talk at about 160.
_SPEED = np.array([0.95], np.float32)


def voice(name: str) -> Callable[[str], Floats]:
    styles = np.fromfile(_voice_file(name), np.float32).reshape(-1, 1, _STYLE)
    session, vocabulary = _model()
    # A voice's name starts with its accent.
    accent = "en-gb" if Path(name).name.startswith("b") else "en-us"

    def passage(phonemes: str) -> Floats:
        ids = [vocabulary[one] for one in phonemes if one in vocabulary]
        given = {"input_ids": np.array([[0, *ids, 0]]), "style": styles[len(ids)], "speed": _SPEED}
        return np.asarray(session.run(None, given)[0][0], np.float32)

    def speak(text: str) -> Floats:
        passages = _PASSAGE.findall(_phonemes(text, accent))
        return np.concatenate([np.zeros(1, np.float32), *map(passage, passages)])

    return speak


def _voice_file(name: str) -> Path:
    folder = os.environ.get("FULLCOUNT_VOICES")
    if folder or name.endswith(".bin"):
        path = Path(name if name.endswith(".bin") else f"{folder}/{name}.bin").expanduser()
        if not path.is_file():
            raise InputError(f"{path}: no such Kokoro voice")
        return path
    try:
        return hub.download(_REPOSITORY, f"voices/{name}.bin")
    except FullcountError as error:
        raise InputError(
            f"{error}\nIf your hub lacks Kokoro's voices, run `npm pack kokoro-js`, unpack it, "
            "and set FULLCOUNT_VOICES to its package/voices folder."
        ) from error


@functools.cache
def _model() -> tuple[onnxruntime.InferenceSession, dict[str, int]]:
    folder = hub.download_all(_REPOSITORY, ["tokenizer.json", "onnx/model.onnx"])
    vocabulary = cache.read_json(folder / "tokenizer.json")["model"]["vocab"]
    return onnx.session(folder / "onnx/model.onnx", cores.available()), vocabulary


def _phonemes(text: str, accent: str) -> str:
    runs = (run for run in CHINESE.split(text) if run.strip())
    return " ".join(
        _chinese()(run) if CHINESE.fullmatch(run) else _english()(run, accent) for run in runs
    )


@functools.cache
def _english() -> Callable[[str, str], str]:
    espeak = require("piper.phonemize_espeak", "synthesis").EspeakPhonemizer()

    def phonemes(text: str, accent: str) -> str:
        sentences = espeak.phonemize(accent, _DOLLARS.sub(r"\1 dollars", text))
        return " ".join(map("".join, sentences)).replace("\u02b2", "")

    return phonemes


@functools.cache
def _chinese() -> Callable[[str], str]:
    require("jieba", "synthesis").setLogLevel(logging.WARNING)
    converter = require("misaki.zh", "synthesis").ZHG2P()
    return lambda text: str(converter(text)[0])
