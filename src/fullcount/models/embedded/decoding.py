"""Write a reply under a constraint, running the model only where there is something to decide."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import ModelError
from fullcount.core.model import Call
from fullcount.models.embedded.engine import Engine, Tokens
from fullcount.models.embedded.vocabulary import Vocabulary

# One fixed layout: every space is then forced, and a model cannot write them for ever.
_JSON_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
# Five values make 326 lists without a repeat, and six make 1,957.
_MOST_LISTED_VALUES = 5
# A draft is what followed the last time that the reply's last few tokens were met.
_MATCHED_TOKENS = (3, 2, 1)


class Reader:
    """Scores the next token of a reply to `prompt`, of which the engine may have read a part.

    A draft is a guess at how the reply goes on. It is read in the same step, so while the reply
    follows it, the model need not run again. A wrong draft changes no reply.
    """

    def __init__(self, engine: Engine, prompt: Sequence[int], call: Call) -> None:
        self.prompt, self._engine, self._call = prompt, engine, call
        self._drafted = -1

    def scores(self, written: Sequence[int], among: Tokens, draft: Sequence[int]) -> Floats:
        engine, tokens = self._engine, [*self.prompt, *written]
        shared, back = engine.shared(tokens), len(engine.tokens) - len(tokens)
        if shared < len(tokens) or back > self._drafted:
            if (known := min(shared, len(tokens) - 1)) < len(engine.tokens):
                engine.rewind(known)
            draft = draft[: min(engine.most_drafted, engine.context - len(tokens))]
            self._drafted = back = len(draft)
            engine.read([*tokens[len(engine.tokens) :], *draft], self._call, back)
        return engine.scores(among, back)


def choose(
    reader: Reader, spellings: Mapping[str, Sequence[int]], priors: Mapping[str, float]
) -> tuple[str, float, int]:
    """The best option, its probability among the options, and the steps taken.

    Each spelling ends in a token that closes it. The model runs only where spellings part,
    so options that differ in their first token cost nothing beyond reading the prompt.
    """
    alive, depth = list(spellings), 0
    probability, steps = 1.0, 0
    while len(alive) > 1 and depth < len(spellings[alive[0]]):
        branches = defaultdict(list)
        for option in alive:
            branches[spellings[option][depth]].append(option)
        tokens = list(branches)
        token = tokens[0]
        if len(tokens) > 1:
            likeliest = spellings[max(alive, key=priors.__getitem__)]
            draft = likeliest[depth : _last_parting(likeliest, [spellings[o] for o in alive])]
            leanings = np.array([max(priors[option] for option in branches[t]) for t in tokens])
            scores = reader.scores(likeliest[:depth], tokens, draft) + leanings
            token, steps = tokens[int(scores.argmax())], steps + 1
            probability /= float(np.exp(scores - scores.max()).sum())
        alive, depth = branches[token], depth + 1
    return alive[0], probability, steps


def _last_parting(spelling: Sequence[int], others: Sequence[Sequence[int]]) -> int:
    """The last place at which another spelling leaves this one."""
    partings = (
        next((at for at, (a, b) in enumerate(zip(spelling, other, strict=False)) if a != b), 0)
        for other in others
    )
    return max(partings)


def copied(tokens: Sequence[int]) -> Sequence[int]:
    """What followed the last time that the end of `tokens` was met in them."""
    for size in _MATCHED_TOKENS:
        for end in range(len(tokens) - 1, size - 1, -1):
            if tokens[end - 1] == tokens[-1] and tokens[end - size : end] == tokens[-size:]:
                return tokens[end:]
    return ()


def _without_sets(schema: Any) -> Any:
    """llguidance refuses `uniqueItems`, which a pydantic `set` has.

    A set of a few known values becomes a choice among its lists. In any other, a repeat is
    left for validation to reject.
    """
    if isinstance(schema, list):
        return [_without_sets(item) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    plain = {
        key: one if key in ("enum", "const") else _without_sets(one) for key, one in schema.items()
    }
    if not isinstance(plain.get("uniqueItems"), bool) or not plain.pop("uniqueItems"):
        return plain
    items = plain.get("items")
    if not isinstance(items, dict) or not (values := items.get("enum")) or "prefixItems" in plain:
        return plain
    most = min(plain.get("maxItems", len(values)), len(values))
    if len(values) > _MOST_LISTED_VALUES or plain.get("type") != "array":
        return {**plain, "maxItems": most}
    lengths = range(plain.get("minItems", 0), most + 1)
    return {"enum": [list(one) for length in lengths for one in permutations(values, length)]}


class Writer:
    """Greedy decoding under a JSON Schema."""

    def __init__(self, vocabulary: Vocabulary, schema: Mapping[str, Any] | None) -> None:
        from llguidance import LLMatcher

        try:
            plain = json.dumps(_without_sets(schema or {"type": "object"}))
            grammar = LLMatcher.grammar_from_json_schema(plain, overrides=_JSON_LAYOUT)  # type: ignore[arg-type]
        except ValueError as error:
            raise ModelError(f"the embedded engine cannot enforce this schema: {error}") from error
        self._vocabulary = vocabulary
        self._start = LLMatcher(vocabulary.guidance, grammar, log_level=0)
        if self._start.is_error():
            cause = self._start.get_error().splitlines()[0]
            raise ModelError(f"the embedded engine cannot enforce this schema: {cause}")

    def write(self, reader: Reader, most_tokens: int) -> tuple[list[int], bool]:
        """The tokens written, and whether they finish the reply."""
        matcher = self._start.deep_copy()
        written: list[int] = []
        while len(written) < most_tokens and not matcher.is_stopped():
            tokens = matcher.compute_ff_tokens()
            if not tokens:
                allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8))
                if matcher.is_stopped() or not len(allowed):
                    break
                scores = reader.scores(written, allowed, copied([*reader.prompt, *written]))
                tokens = [int(allowed[scores.argmax()])]
                if self._vocabulary.ends_reply(tokens[0]):
                    return written, True
            matcher.consume_tokens(tokens)
            written += tokens
        return written, matcher.is_accepting() and not matcher.is_error()
