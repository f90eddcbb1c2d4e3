"""Turn a conversation into tokens, by the model's own chat template."""

import functools
import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import Template, TemplateError
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fullcount.core.errors import ModelError
from fullcount.core.model import Message, Prefix
from fullcount.models.embedded.vocabulary import Vocabulary

# For a file that has no template: the turns as plain lines.
_PLAIN = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}{{ 'assistant:\n' }}"
# Breaks up the spelling of a control token, so that a user's text cannot end its own turn.
_ZERO_WIDTH_SPACE = "\u200b"
_MAY_SPELL_CONTROL = re.compile(r"[<\[]")
# With the real date, a prompt and so its answers would change overnight.
_TODAY = datetime(2026, 1, 1)


class _Generation(Extension):
    """`{% generation %}` marks the assistant's words for training, and changes no text."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class ChatTemplate:
    def __init__(self, source: str | None, vocabulary: Vocabulary) -> None:
        self._source, self._vocabulary = source or _PLAIN, vocabulary
        self._names: dict[str, Any] = {
            "bos_token": vocabulary.decode([vocabulary.begin]),
            "eos_token": vocabulary.decode([vocabulary.end]),
            "add_generation_prompt": True,
            "enable_thinking": False,
            "raise_exception": _refuse,
        }
        # A template that can do without it has a fixed date of its own.
        if "strftime_now is defined" not in self._source:
            self._names["strftime_now"] = _TODAY.strftime

    @functools.cached_property
    def _template(self) -> Template:
        """Parsed on first use, as a list of examples needs no template."""
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.loopcontrols", _Generation],
        )
        jinja.filters["tojson"] = lambda value, **_: json.dumps(value, ensure_ascii=False)
        try:
            return jinja.from_string(self._source)
        except TemplateError as error:
            raise ModelError(f"the model's chat template does not parse: {error}") from error

    def prompt(self, prefix: Prefix, messages: Sequence[Message], start: str = "") -> list[int]:
        """The tokens up to where the model goes on."""
        if prefix.is_list:
            text = self._defused(_listed([*prefix.messages, *messages]))
            text += f" {start}" if start else ""
            return self._begun(self._vocabulary.encode(text))
        text = self._chat([*prefix.messages, *messages]) + start
        return self._begun(self._vocabulary.encode(text, special=True))

    def fixed(self, prefix: Prefix) -> list[int]:
        """The tokens that every prompt with this prefix starts with."""
        one, other = (self.prompt(prefix, [Message("user", text)]) for text in ("a", "7"))
        if one == other:
            raise ModelError("the model's chat template leaves out the user's text")
        return one[: next(at for at, token in enumerate(one) if token != other[at])]

    def _chat(self, messages: Sequence[Message]) -> str:
        turns = [message.as_chat() for message in messages]
        turns = [{**turn, "content": self._defused(turn["content"])} for turn in turns]
        try:
            return self._template.render(messages=turns, **self._names)
        except (TemplateError, TypeError, ValueError, LookupError) as error:
            if len(turns) > 1 and turns[0]["role"] == "system":
                # Some templates have no system turn.
                joined = Message("user", f"{messages[0].content}\n\n{messages[1].content}")
                return self._chat([joined, *messages[2:]])
            raise ModelError("the model's chat template refuses the prompt", str(error)) from error

    def _begun(self, tokens: list[int]) -> list[int]:
        vocabulary = self._vocabulary
        if vocabulary.wants_begin and tokens[:1] != [vocabulary.begin]:
            return [vocabulary.begin, *tokens]
        return tokens

    def _defused(self, content: str) -> str:
        vocabulary = self._vocabulary
        if _MAY_SPELL_CONTROL.search(content):
            for token in set(vocabulary.encode(content, special=True)):
                if vocabulary.is_markup(token):
                    spelling = vocabulary.decode([token])
                    broken = spelling[:1] + _ZERO_WIDTH_SPACE + spelling[1:]
                    content = content.replace(spelling, broken)
        return content


def _listed(messages: Sequence[Message]) -> str:
    """One line for each text and its answer. A text cannot start a line of its own."""
    parts = []
    for message in messages:
        line = " ".join(message.content.split())
        forms = {"system": f"{message.content}\n\n", "assistant": f" {line}\n"}
        parts.append(forms.get(message.role, f"- {line} ->"))
    return "".join(parts)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
