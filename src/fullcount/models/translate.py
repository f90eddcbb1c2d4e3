"""Translators: a command, or Argos Translate."""

import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.text import clip, well_formed

Translator = Callable[[str], str]

# After a mark that ends a sentence, but not after an initial, a number or a title such as "Dr.".
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}\.)\s+|(?<=[!?])\s+|(?<=[。！？])")


class TranslationError(Exception):
    """One text could not be translated."""


def by_command(command: Sequence[str], folder: Path, timeout_s: float) -> Translator:
    """The text goes in on stdin, never through a shell, and comes back on stdout."""

    def translate(text: str) -> str:
        try:
            done = subprocess.run(
                command, input=well_formed(text) + "\n", cwd=folder, capture_output=True,
                encoding="utf-8", errors="replace", timeout=timeout_s, check=False,
            )  # fmt: skip
        except OSError as error:
            raise InputError(
                f'cannot run the translator "{command[0]}": {error.strerror}'
            ) from error
        except subprocess.TimeoutExpired as error:
            raise TranslationError(f"{command[0]} did not finish in {timeout_s:g} s") from error
        if done.returncode or not done.stdout.strip():
            said = clip(done.stderr.strip(), 200) or "it wrote nothing"
            raise TranslationError(f"{command[0]} ended with status {done.returncode}: {said}")
        return done.stdout.strip()

    return translate


def by_argos(source: str, target: str) -> Translator:
    try:
        from argostranslate.translate import get_installed_languages
    except ImportError as error:
        raise InputError("Argos Translate is missing. Run: pip install argostranslate") from error
    languages = {language.code: language for language in get_installed_languages()}
    both = source in languages and target in languages
    translation = languages[source].get_translation(languages[target]) if both else None
    if translation is None:
        raise InputError(
            f"Argos has no pack from {source} to {target}. "
            f"Run: argospm update && argospm install translate-{source}_{target}"
        )
    _keep_offline(translation)
    translate: Translator = translation.translate
    return translate


class _Sentences:
    def split_sentences(self, text: str) -> list[str]:
        return [one for one in _SENTENCE_END.split(text) if one.strip()]


def _keep_offline(translation: Any) -> None:
    """Replace Argos's sentence splitters, each of which goes to the network on first use."""
    parts = vars(translation)
    if "sentencizer" in parts:
        translation.sentencizer = _Sentences()
    # A cache wraps one translation, and a route through a third language joins two.
    for name in parts.keys() & {"underlying", "t1", "t2"}:
        _keep_offline(parts[name])
