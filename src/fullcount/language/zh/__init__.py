"""Chinese. A recogniser writes either Simplified or Traditional characters."""

import functools
import warnings
from typing import Any

from fullcount.language.pack import Pack


class Chinese(Pack):
    def syllable(self, word: str) -> str | None:
        from pypinyin import lazy_pinyin

        return "".join(lazy_pinyin(word, errors="ignore")) or None

    def one_script(self, text: str) -> str:
        return self.rules.telltale.sub(lambda match: _simplified(match.group()), text)

    def in_digits(self, text: str) -> str:
        if not self.rules.telltale.search(text):
            return text
        import cn2an

        # It warns of each numeral that it leaves as it is.
        with warnings.catch_warnings(action="ignore"):
            return str(cn2an.transform(text, "cn2an"))


@functools.cache
def _simplified(character: str) -> str:
    converted: str = _converter().convert(character)
    return converted if len(converted) == 1 else character


@functools.cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


PACK = Chinese
