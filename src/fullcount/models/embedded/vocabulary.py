"""A loaded model's tokens."""

import ctypes
import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fullcount.core.text import well_formed
from fullcount.models.embedded import native

if TYPE_CHECKING:
    from llguidance import LLTokenizer

_MOST_PIECE_BYTES = 1024


class Vocabulary:
    def __init__(self, model: int) -> None:
        self._lib = native.library()
        self._vocab = self._lib.llama_model_get_vocab(model)
        self._buffer = ctypes.create_string_buffer(_MOST_PIECE_BYTES)
        self.begin: int = self._lib.llama_vocab_bos(self._vocab)
        self.end: int = self._lib.llama_vocab_eos(self._vocab)
        self.wants_begin = bool(self._lib.llama_vocab_get_add_bos(self._vocab))

    def __len__(self) -> int:
        return int(self._lib.llama_vocab_n_tokens(self._vocab))

    def encode(self, text: str, *, special: bool = False) -> list[int]:
        """With `special`, the spelling of a control token becomes that token."""
        data = well_formed(text).encode()
        held = (ctypes.c_int32 * (len(data) + 4))()
        count = self._lib.llama_tokenize(
            self._vocab, data, len(data), held, len(held), False, special
        )
        return list(held[:count])

    def continuing(self, text: str) -> list[int]:
        """The tokens of text that follows other text. Some tokenizers start a text with a space."""
        lead, whole = self.encode("7"), self.encode(f"7{text}")
        return whole[len(lead) :] if whole[: len(lead)] == lead else self.encode(text)

    def piece(self, token: int) -> bytes:
        if token < 0:
            return b""
        size = self._lib.llama_token_to_piece(
            self._vocab, token, self._buffer, len(self._buffer), 0, True
        )
        return ctypes.string_at(self._buffer, max(size, 0))

    def decode(self, tokens: Iterable[int]) -> str:
        return b"".join(map(self.piece, tokens)).decode(errors="replace")

    def is_control(self, token: int) -> bool:
        return bool(self._lib.llama_vocab_get_attr(self._vocab, token) & native.TOKEN_CONTROL)

    def is_markup(self, token: int) -> bool:
        """A control token, or a tag such as <think> that the model's maker added as a plain one."""
        is_added = self._lib.llama_vocab_get_attr(self._vocab, token) & native.TOKEN_USER_DEFINED
        return self.is_control(token) or bool(is_added and self.piece(token)[:1] in (b"<", b"["))

    def ends_reply(self, token: int) -> bool:
        return bool(self._lib.llama_vocab_is_eog(self._vocab, token))

    @functools.cached_property
    def guidance(self) -> "LLTokenizer":
        """The vocabulary as llguidance needs it. Slow to build, and a Choice does without."""
        from llguidance import LLTokenizer

        tokens = range(len(self))
        # llguidance knows a control token by this first byte, which UTF-8 never has.
        pieces = [b"\xff" * self.is_control(token) + self.piece(token) for token in tokens]
        built: LLTokenizer = LLTokenizer.from_llamacpp(  # type: ignore[attr-defined]
            tokens=pieces,
            vocab_ptr=self._vocab,
            tokenize_fptr=ctypes.cast(self._lib.llama_tokenize, ctypes.c_void_p).value,
            eos_token=[self.end, *(t for t in tokens if t != self.end and self.ends_reply(t))],
            slices=None,
        )
        return built
