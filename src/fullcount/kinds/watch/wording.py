"""Split a rule's text into what must be said and what does not count.

Only the grammar of asking to be told is known here, in English and Chinese, never any topic.
"""

import functools
import re
from dataclasses import dataclass

from fullcount.kinds.watch.quotes import has_chinese, simplified

_TELL = (
    r"(?:alert|tell|warn|notify|ping|remind|flag|catch|stop|nudge|buzz|interrupt|signal|beep|note|log|mark|track|"
    r"let \w+ know|(?:raise|give|send|sound|show) (?:me |us )?an? [\w-]+|"
    r"watch|listen|look out|call)"
)
_WHEN = r"(?:only )?(?:whenever|when|if|(?:each|every|any) ?time|as soon as|the moment|in case)"
_MENTION = r"(?:(?:any|all|every|a|the) )?(?:mentions?|talk|discussion|references?) (?:of|about|to)"


def _either(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


# Where the trigger ends, and each exception after it.
_BREAK = _either(
    r"[.;!](?:\s+|$)|[。；！]|\s[-\u2013\u2014]+\s|\s*[(（]|[)）]",
    r",?\s+(?=but\b|unless\b|except\b|excluding\b|other than\b|apart from\b|though\b)",
    r",\s+(?=not\b|ignor|only\b)",
    r"[，,]\s*(?=但|不过|除非|除了|不包括|忽略)",
    r"(?<=提醒我|.一下|.一声|告诉我|通知我|警告我)[，,]|(?<=提醒|报警|警报|提示)[，,]",
    r"(?<=[\u3400-\u9fff])[，,](?=[^，,。；]*(?:不算|除外|没关系|不用提醒|不必提醒))",
)
_ASKING = _either(
    rf"^(?:please )?(?:I(?: want|'d like| would like| need) [\w ]{{0,24}}?|{_TELL}[\w -]{{0,16}}?)"
    rf"\s*\b{_WHEN}\b",
    rf"^{_WHEN}\b",
    # Any few words that lead up to it: "note each time", "give me a heads-up if".
    rf"^(?!I\b|we\b|any|the\b|some|{_MENTION})(?:[\w'-]+,? ){{0,6}}?{_WHEN}\b",
    rf",? (?:then )?(?:please )?{_TELL} (?:me|us|it)\b[\w ]{{0,12}}$",
    rf"^(?:please )?{_TELL}\b(?: (?:me|us|out))?(?: (?:for|on|about|of|to)\b)?",
    r"^请?(?:提醒|告诉|通知|警告)我[，,：:]?",
    r"^(?:只有|只在)?(?:每当|当|如果|要是|一旦|假如|只要|若|凡是)",
    r"(?:的时候|的话|时)?[，,]?[就才都也]?[请要]?(?:立[刻即]|马上)?(?:[给帮跟]我)?"
    r"(?:提醒|报警|告诉|通知|警告|提示|发出?警报|标记|记录?|叫|说)"
    r"(?:我?(?:一下|一声|下来|出来)|(?<![说记叫])|我)$",
)
_PREVENT = _either(
    r"^(?:please )?(?:do not|don't|never) let me\b",
    r"^(?:please )?make sure I (?:do not|don't|never)\b",
    r"^(?:别|不要|不许)让我",
)
_PREVENT_DOING = _either(r"^(?:please )?(?:stop|keep|prevent) me from\b")
_TOPIC = _either(
    rf"^{_MENTION}\b",
    r"^(?:any(?:thing)?|every(?:thing)?|all)\b(?: about\b)?",
    r"\b(?:comes? up|(?:is|are|gets?) mentioned)$",
    r"^(?:任何|所有)?(?:关于|有关|涉及|提[到及起]|[说谈聊讲][到起])|^任何|(?:相关)?的(?:话题|内容)$",
)
_PERSON = re.compile(r"^(?:I|we|I'm|I've|I'd|I'll|we're|the speaker|someone|anyone)\b|^我", re.I)
_EXCUSING = _either(
    r"^(?:but |though )?(?:not |unless |except |excluding |other than |apart from |ignor\w+ |skip )"
    r"(?:when |if |for )?",
    r"^(?:but |though )?(?:do not|don't|no need to|never) \w+ (?:me )?(?:when |if |for |on )?",
    r" (?:do(?:es)?(?: not|n't) (?:count|matter|apply)|(?:should|must)(?: not|n't) \w+)\b.*$",
    r" (?:is|are) (?:all )?(?:fine|ok|okay|allowed|exempt|excluded|ignored|not \w+)$",
    r"^(?:但是?|不过)?(?:除非|除了|不包括|忽略)|^但是?|^不过",
    r"的?(?:都|则|就)?(?:不算数?|除外|没关系|没问题|可以|不[用必需]要?(?:提醒|报警|管))了?$",
)
_NARROWING = _either(r"^(?:but )?only (?:if|when)\b", r"^(?:但是?)?(?:只有|仅当|仅限)")
_OR = _either(
    r",? (?:and|or) (?!less|fewer|more|so\b|under|over|above|below)|, ",
    r"[、，,]|或者?|以及|(?<=..)和(?=..)",
)


@dataclass(frozen=True, slots=True)
class Wording:
    """`trigger` is a clause about the speaker if `is_act`, and otherwise names a topic."""

    trigger: str
    is_act: bool
    exceptions: tuple[str, ...]


@functools.lru_cache(maxsize=1024)
def read(text: str) -> Wording:
    """A rule that fits no known pattern is taken whole, as a topic."""
    clean = " ".join(simplified(text).replace("\u2019", "'").split())
    first, *rest = [part.strip() for part in _BREAK.split(clean) if part.strip()] or [clean]
    trigger, is_act = _trigger(first)
    exceptions: list[str] = []
    for part in rest:
        if _NARROWING.match(part):
            trigger += ("，" if has_chinese(trigger) else ", and") + _NARROWING.sub("", part)
        elif (bare := _EXCUSING.sub("", part).strip()) != part:
            exceptions += [one.strip() for one in _OR.split(bare) if one.strip()]
    return Wording(trigger or clean, is_act, tuple(exceptions))


def _trigger(clause: str) -> tuple[str, bool]:
    if _PREVENT.match(clause):
        return _PREVENT.sub("我" if has_chinese(clause) else "I", clause), True
    if _PREVENT_DOING.match(clause):
        return _PREVENT_DOING.sub("I am", clause), True
    bare = _ASKING.sub("", clause).strip(" ,:，：")
    if _PERSON.match(bare):
        return bare, True
    topic = _TOPIC.sub("", bare).strip()
    # Chinese leaves the subject out, so whatever does not name a topic is the speaker's act.
    return ("我" + bare, True) if topic == bare and has_chinese(bare) else (topic, False)
