"""Ask a language model for one word on a proposed alert: is the rule met, yes or no?

The rule and its examples end the fixed prompt, so an engine keeps its state for each rule, and
reads only the sentence.
"""

import functools
import json
import math
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from fullcount.core.errors import RejectedError
from fullcount.core.model import Choice, Json, Message, Prefix, Request
from fullcount.core.outcome import Outcome
from fullcount.engine.loop import Policy, Steps, ask
from fullcount.engine.tools import closed_object
from fullcount.kinds.watch import quotes
from fullcount.kinds.watch.rules import Rule

# What runs and recordings call it.
JOB = "second opinion"
_INSTRUCTIONS = (
    "An assistant listens to a speaker and checks each remark against the speaker's own rule. "
    "The answer is yes only if the speaker does, in that remark, what the rule is about, in any "
    "words and in any language. It is no for the opposite, a denial, a refusal, a question, a "
    "mere possibility, what somebody else did, the same topic without the act, and the rule's own "
    "exceptions."
)
_WORKED = {
    "Alert when I order food; drinks do not count.": [
        ("I wish I could have a pizza.", "no"),
        ("Two bowls of noodles for us, please.", "yes"),
        ("来一杯绿茶吧。", "no"),
        ("My brother ordered the fish last time.", "no"),
        ("我要一份 fried rice，不要辣。", "yes"),
    ],
    "当我承认迟到时提醒我。": [
        ("By the time I got in, it had already started, sorry.", "yes"),
        ("我今天没有迟到，是小王来晚了。", "no"),
        ("The trains are often late in winter.", "no"),
        ("不好意思，我来晚了十分钟。", "yes"),
    ],
}
_ANSWERS = ("yes", "no")
_CHOICE = Choice(dict.fromkeys(_ANSWERS, 0.0))
_SCHEMA = Json(closed_object({"answer": {"enum": [*_ANSWERS]}}, required=["answer"]))
_MOST_TOKENS = 16
# The newest of a rule's examples of each sort, as the prompt has to fit the model's context.
_MOST_EXAMPLES, _LONGEST_EXAMPLE, _MOST_CHARACTERS = 4, 200, 300
# No opinion counts for more than these log-odds. A server gives no probability, and its answer
# counts as much as the embedded model's usually does.
_STRONGEST, _STATED = 5.0, 2.0
_KEPT_RULES = 256


def asked(rule: Rule, said: str, *, compact: bool) -> Steps:
    """The outcome's output is "yes" or "no"."""
    turn = _remark(rule.text, quotes.simplified(said), compact)
    request = Request(prefix(rule, compact), (turn,), _CHOICE if compact else _SCHEMA, _MOST_TOKENS)
    return ask(request, _accept, lambda: None, Policy())


def odds(outcome: Outcome) -> float:
    """The log-odds of "yes"."""
    sure, size = outcome.confidence, _STATED
    if sure is not None:
        size = min(math.log(max(sure, 0.5) / max(1 - sure, 1e-9)), _STRONGEST)
    return size if outcome.output == "yes" else -size


@functools.lru_cache(_KEPT_RULES)
def prefix(rule: Rule, compact: bool) -> Prefix:
    labelled = (
        [(text, answer) for text in _newest(texts)]
        for texts, answer in ((rule.quiet, "no"), (rule.fires, "yes"))
    )
    own = [one for one in chain.from_iterable(zip_longest(*labelled)) if one]
    turns = [Message("system", _INSTRUCTIONS + " Reply in JSON." * (not compact))]
    for text, examples in (*_WORKED.items(), (rule.text, own)):
        turns += [Message("system", f"\nRule: {text}")] if compact else []
        for said, answer in examples:
            reply = answer if compact else json.dumps({"answer": answer})
            turns += [_remark(text, said, compact), Message("assistant", reply)]
    return Prefix(tuple(turns), is_list=compact)


def _newest(examples: Sequence[str]) -> list[str]:
    kept = [text[:_LONGEST_EXAMPLE] for text in examples[-_MOST_EXAMPLES:]]
    while sum(map(len, kept)) > _MOST_CHARACTERS:
        del kept[0]
    return kept


def _remark(rule: str, said: str, compact: bool) -> Message:
    """Either way, what was said cannot start a line of its own."""
    quoted = json.dumps(said, ensure_ascii=False)
    return Message("user", said if compact else f"Rule: {rule}\nRemark: {quoted}")


def _accept(reply: Any) -> str:
    answer = reply.get("answer") if isinstance(reply, dict) else reply
    if answer not in _ANSWERS:
        raise RejectedError('"answer" must be "yes" or "no"')
    return str(answer)
