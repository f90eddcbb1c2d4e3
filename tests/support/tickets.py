"""Made-up tickets of three categories, enough of them to promise a precision."""

import random
from pathlib import Path

from support.features import write_lines

TOPICS = {
    "billing": "invoice charged payment card refund price receipt fee overcharged bill tax debit",
    "shipping": "parcel courier delivery tracking package arrived van depot postage doorstep late",
    "account": "password login username profile locked email sign reset code verify settings",
    "hiring": "job vacancy interview salary resume recruiter career internship applicant position",
}
CATEGORIES = ("billing", "shipping", "account")
_FILLER = (
    "please help today again yesterday really my the your about with still problem question "
    "week since need know told waiting why how thing someone answer"
)


def ticket(*topics, seed):
    """Of two topics, it is as much about one as the other."""
    chance = random.Random(f"{topics}{seed}")
    words = [w for topic in topics for w in chance.sample(TOPICS[topic].split(), 4 // len(topics))]
    words += chance.sample(_FILLER.split(), 6)
    chance.shuffle(words)
    return " ".join(words)


def rows(clear, mixed=0, start=0):
    """A mixed ticket is billing or shipping by the toss of a coin."""
    found = [
        (ticket(CATEGORIES[n % 3], seed=n), CATEGORIES[n % 3]) for n in range(start, start + clear)
    ]
    for n in range(start, start + mixed):
        found.append((ticket(*CATEGORIES[:2], seed=n), random.Random(n).choice(CATEGORIES[:2])))
    return [{"text": text, "expected": {"category": category}} for text, category in found]


def desk(settings="", model="none", examples=None, cases=None):
    folder = Path("desk")
    folder.mkdir(exist_ok=True)
    head = f'kind = "triage"\nmodel = "{model}"\nencoder = "small"\n'
    (folder / "feature.toml").write_text(head + settings, encoding="utf-8")
    write_lines(folder / "examples.jsonl", rows(180, 60) if examples is None else examples)
    write_lines(folder / "cases.jsonl", rows(45, 10, start=1000) if cases is None else cases)
    return folder
