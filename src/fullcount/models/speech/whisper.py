"""Whisper on CTranslate2, for phrases much shorter than the 30 seconds it was trained on."""

import math
import re
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError
from fullcount.core.speech import RATE
from fullcount.core.text import plain
from fullcount.language import pack
from fullcount.models import cache
from fullcount.models.speech import gaps, hints, pauses, require

_FULL_S = 30
# Padding to 10 s takes a fifth of the time of padding to 30 s. With less, Whisper repeats itself.
_LEAST_S, _MARGIN_S = 10, 1.5
# This does where a repetition is cut off, and what is then missing is heard by itself.
_LEAST_AGAIN_S = 6
# Quick Chinese takes up to about this many.
_TOKENS_A_SECOND = 10
# Whisper's own test for silence: likely no speech, and unlikely text.
_NO_SPEECH, _UNLIKELY = 0.6, -1.0
# Text that shrinks this much when compressed is one thing said over and over.
_LOOPING = 2.4
# It stands for a voice that gave no words, where that lasted too long to be a cough.
UNCLEAR, _LEAST_UNCLEAR_S = "[unclear]", 2.5
# Telling a language takes less padding than writing it.
_LEAST_GUESS_S = 4
_MOST_TOKENS, _MOST_HINT_TOKENS = 448, 64
_SURE_OF_LANGUAGE = 0.8
# The language of a word or two is always in doubt.
_LEAST_CAREFUL_S = 1.5
_START, _TRANSCRIBE = "<|startoftranscript|>", "<|transcribe|>"
# Samples in one frame of features. The encoder's frames are twice as long.
_HOP = 160
# Words heard in a gap are not new if the text has them within this many characters.
_NEARBY = 12
_IN_WORD = re.compile("[A-Za-z]{2}")
_STOPS = ".。!！?？"


class Whisper:
    """`careful` takes over any final text that this model is not sure is in the first language."""

    def __init__(
        self, folder: Path, languages: Sequence[str], threads: int, careful: "Whisper | None" = None
    ) -> None:
        self._library, self._careful = require("ctranslate2"), careful
        self._model = self._library.models.Whisper(
            str(folder), compute_type="int8", intra_threads=threads
        )
        extractor = require("faster_whisper.feature_extractor").FeatureExtractor
        self._features = extractor(feature_size=self._model.n_mels)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._can_align = bool(cache.read_json(folder / "config.json").get("alignment_heads"))
        self._languages = [f"<|{language}|>" for language in languages]
        self._openings = {
            f"<|{one.code}|>": one.rules.recogniser_opening for one in pack.for_rules()
        }
        known = self._tokenizer.get_vocab() if self._model.is_multilingual else ["<|en|>"]
        if unknown := [name for name in self._languages if name not in known]:
            raise InputError(f'the recogniser does not know the language "{unknown[0][2:-2]}"')

    def __call__(self, sound: Floats, is_final: bool, terms: Sequence[str] = ()) -> str:
        """Held to one language, Whisper drops or translates the other. So in a final text, each
        stretch of one language is written by itself. `terms` are names that may be said."""
        pieces = pauses.pieces(sound) if is_final and len(self._languages) > 1 else ()
        if len(pieces) < 2:
            return self.written(sound, is_final, terms, self)
        texts = []
        for language, alike in groupby(
            pieces, lambda one: self._likeliest(sound[one.start : one.stop])
        ):
            first, *rest = alike
            stretch = sound[first.start : [first, *rest][-1].stop]
            is_other = language != self._languages[0] and len(stretch) >= _LEAST_CAREFUL_S * RATE
            model = self._careful if self._careful and is_other else self
            texts.append(model.written(stretch, is_final, terms, self))
        return " ".join(filter(None, texts))

    def written(
        self, sound: Floats, is_final: bool, terms: Sequence[str], filler: "Whisper | None"
    ) -> str:
        """All of `sound`, in its likeliest language; or if that gives nothing, in the next.

        `filler` is the model that heard the phrase first, and is None for a gap in its text. It
        hears what a text leaves out, unless that is its own text in the first language.
        """
        seconds, is_first = len(sound) / RATE, filler is self
        padded = self._padded(seconds, is_first)
        encoded, languages = self._encode(sound, padded), self._languages
        if len(languages) > 1:
            shares = dict(self._model.detect_language(encoded)[0])
            is_doubtful = shares[languages[0]] < _SURE_OF_LANGUAGE and seconds >= _LEAST_CAREFUL_S
            if self._careful and is_final and is_doubtful:
                return self._careful.written(sound, is_final, terms, filler)
            languages = sorted(languages, key=shares.__getitem__, reverse=True)
        is_plain = is_first and languages[0] == self._languages[0]
        is_mended = self._can_align and not is_plain
        most = min(int(seconds * _TOKENS_A_SECOND) + 12, 220)
        tokens = self._write(encoded, languages[0], most)
        if not is_final:
            return self._text(tokens)
        if len(tokens) >= most or _repeated(tokens):
            # A gap that only loops is left so, to be marked as unclear.
            if is_mended and (filler or len(tokens) < most):
                tokens = _before_repetition(tokens)
            elif not is_mended and padded < _FULL_S:
                tokens = self._write(self._encode(sound, _FULL_S), languages[0], most)
        tokens = self._respelt(tokens, terms, partial(self._write, encoded, languages[0], most))
        if not (text := self._text(tokens)):
            return self._in_next(languages, encoded, most, seconds)
        if is_mended and filler:
            return filler.filled(self._timed(encoded, languages[0], tokens, sound), sound, terms)
        return text

    def _padded(self, seconds: float, is_first: bool) -> int:
        least = _LEAST_S if is_first or not self._can_align else _LEAST_AGAIN_S
        return min(max(least, 2 * math.ceil((seconds + _MARGIN_S) / 2)), _FULL_S)

    def _respelt(
        self, tokens: list[int], terms: Sequence[str], write: Callable[[Sequence[str]], list[int]]
    ) -> list[int]:
        """Written again with the terms that it may have misheard, if that changes only those."""
        text = self._text(tokens)
        if near := hints.misheard(terms, text):
            hinted = write(near)
            if hints.is_respelling(text, self._text(hinted), near):
                return hinted
        return tokens

    def _in_next(self, languages: Sequence[str], encoded: Any, most: int, seconds: float) -> str:
        """For a sound that gave no text in its likeliest language."""
        if seconds < _LEAST_UNCLEAR_S:
            return ""
        others = (self._text(self._write(encoded, language, most)) for language in languages[1:2])
        return next(filter(None, others), UNCLEAR)

    def filled(self, said: Sequence[gaps.Said], sound: Floats, terms: Sequence[str]) -> str:
        """The text, with each stretch of voice that it leaves out heard by itself."""
        text = "".join(one.text for one in said)
        for place, samples in reversed(list(gaps.find(said, sound))):
            found = self.written(sound[samples.start : samples.stop], True, terms, None)
            if plain(found) not in plain(text[max(place - _NEARBY, 0) : place + _NEARBY]):
                after = text[place:].lstrip()
                space = " " * after[:1].isalnum()
                text = f"{text[:place].rstrip()} {found.rstrip(_STOPS)}{space}{after}"
        return text.strip()

    def _timed(
        self, encoded: Any, language: str, tokens: Sequence[int], sound: Floats
    ) -> list[gaps.Said]:
        """Each word, or each character or two where there are no spaces, with its time."""
        opening = map(self._tokenizer.token_to_id, (_START, language, _TRANSCRIBE))
        (found,) = self._model.align(encoded, list(opening), [tokens], len(sound) // _HOP)
        starts = {token: 2 * _HOP * frame for token, frame in reversed(found.alignments)}
        said, first = list[gaps.Said](), 0
        for end in range(1, len(tokens) + 1):
            text = self._tokenizer.decode(tokens[first:end])
            # A token may hold only part of a character.
            if text.endswith("\ufffd"):
                continue
            if said and (text.isspace() or _IN_WORD.fullmatch(said[-1].text[-1] + text[:1])):
                said[-1] = said[-1]._replace(text=said[-1].text + text)
            elif text := text.replace("\ufffd", ""):
                said.append(gaps.Said(text, starts.get(first, len(sound))))
            first = end
        return [*said, gaps.Said("", starts.get(first, len(sound)))]

    def _likeliest(self, sound: Floats) -> str:
        padded = min(max(math.ceil(len(sound) / RATE + 1), _LEAST_GUESS_S), _FULL_S)
        shares = dict(self._model.detect_language(self._encode(sound, padded))[0])
        return max(self._languages, key=shares.__getitem__)

    def _text(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.decode(tokens).replace("\ufffd", "").strip()
        is_looping = len(text.encode()) > _LOOPING * len(zlib.compress(text.encode()))
        is_echo = plain(text) in map(plain, self._openings.values())
        return "" if is_looping or is_echo else text

    def _encode(self, sound: Floats, seconds: int) -> Any:
        features = self._features(np.pad(sound, (0, seconds * RATE - len(sound))), padding=0)
        batch = np.ascontiguousarray(features[None], np.float32)
        return self._model.encode(self._library.StorageView.from_array(batch))

    def _write(
        self, encoded: Any, language: str, most: int, terms: Sequence[str] = ()
    ) -> list[int]:
        said = self._openings.get(language, "") + (f" {', '.join(terms)}." if terms else "")
        spelt = self._tokenizer.encode(said, add_special_tokens=False).tokens
        before = ["<|startofprev|>", *spelt[:_MOST_HINT_TOKENS]] if spelt else []
        task = [language, _TRANSCRIBE] if self._model.is_multilingual else []
        (result,) = self._model.generate(
            encoded,
            [[*before, _START, *task, "<|notimestamps|>"]],
            beam_size=1,
            # It writes at most half of this.
            max_length=min(2 * (most + len(before)), _MOST_TOKENS),
            return_scores=True,
            return_no_speech_prob=True,
        )
        is_silence = result.no_speech_prob > _NO_SPEECH and result.scores[0] < _UNLIKELY
        return [] if is_silence else list(result.sequences_ids[0])


def _repeated(tokens: Sequence[int]) -> int:
    """How many tokens the text ends by saying twice, as Whisper does when short of padding."""
    sizes = range(3, len(tokens) // 2 + 1)
    return next((size for size in sizes if tokens[-size:] == tokens[-2 * size : -size]), 0)


def _before_repetition(tokens: list[int]) -> list[int]:
    for end in range(len(tokens) + 1):
        if size := _repeated(tokens[:end]):
            return tokens[: end - size]
    return tokens
