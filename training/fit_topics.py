"""Fit what tells a text's topic, and write it into the package. README.md says more."""

import argparse
import pickle
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import sources
from scipy import sparse

from examples import Maker
from fullcount.commands.tagging import Tagged
from fullcount.core.home import Thing
from fullcount.kinds.home.questions import topics
from fullcount.language import pack

MOST_FEATURES, BATCH, EPOCHS, RATE = 120_000, 256, 5, 0.25
# The share of a sentence's features that each step leaves out, so that no one word decides.
DROPPED = 0.25
# How many sentences are drawn: for each template of a topic, of the wording for the network, of
# Home Assistant's templates, and of the meetings.
EACH_TEMPLATE, FROM_WORDING, FROM_TEMPLATES, FROM_TALK = 130, 5_000, 1_500, 5_000
# A word of people's counts as mere wording if so many of their questions on the topic have it.
SEEN = {"weather": 1, "time": 2, "calendar": 3, "list": 3}
# By the start of MASSIVE's intent, the topics of which any will do.
_MASSIVE = {
    "weather_query": "weather",
    "datetime_query": "time",
    "datetime_convert": "time general",
    "calendar_query": "calendar",
    "calendar_": "reminder",
    "lists_query": "list",
    "lists_": "lists",
    "alarm_": "alarm",
    "music_query": "state general",
    "play_game": "general",
    **dict.fromkeys(("music_likeness", "music_dislikeness"), "general order"),
    **dict.fromkeys(("iot_", "audio_", "play_", "music_"), "order"),
    "": "general",
}
# The same for the network's verbs. The rest are orders.
_VERBS = {
    "ask": "state",
    "topic": "time weather order",
    "list": "lists",
    "talk": "general",
    "other": "general order alarm reminder",
}
# The slots of MASSIVE that hold a name.
_NAMES = {"place_name", "event_name", "person", "list_name", "time_zone", "relation", "date"}


def of_people(code):
    """Each sentence with its topics, and with a role on the pieces that are names."""
    for row in sources.massive_rows(code):
        wanted = next(some for start, some in _MASSIVE.items() if row["intent"].startswith(start))
        pieces = [(text, slot if slot in _NAMES else None) for text, slot in sources.marked(row)]
        yield sources.Sentence(pieces, frozenset()), wanted.split()


def of_the_network(maker):
    code, chance = maker.code, maker.chance
    drawn = [maker.in_context(maker.worded()) for _ in range(FROM_WORDING)]
    drawn += sources.from_templates(code, maker.wording, FROM_TEMPLATES)
    drawn += list(sources.cases(code)) * 2
    drawn += chance.sample(sources.meetings(), FROM_TALK) if code == "en" else []
    for one in drawn:
        # A name alone is on no topic.
        verbs = {"talk"} if one.verbs == sources.NO_COMMAND else one.verbs - {"bare"}
        if verbs:
            yield one, " ".join(_VERBS.get(verb, "order") for verb in verbs).split()


def of_wording(maker):
    wording = maker.wording
    for topic, templates in wording.topics.items():
        for template in templates * EACH_TEMPLATE * (1 if topic == "state" else 2):
            wording.home = maker.chance.choice(maker.houses)
            yield wording.sampled(template), [topic]


def furnished(home, wording):
    """With what questions are about, and the houses of the commands' cases mostly lack."""
    sorts = {"device": "sensor", "person": "person"}
    things = [
        Thing(f"{domain}.added_{n}", name.split(" ")[-1], kind=domain)
        for key, domain in sorts.items()
        for n in range(6)
        if (name := "".join(text for text, _ in wording.phrase(key)).strip())
    ]
    return replace(home, things=(*home.things, *things))


def examples(code):
    """The keys and topics of each sentence, and the keys of the words that are mere wording."""
    maker, made, seen = Maker(code), [], Counter()
    people = list(of_people(code))
    maker.wording.strangers = maker.unknown_words(
        [one for one, _ in people[::4]] or [maker.worded() for _ in range(2000)]
    )
    richer = {id(home): furnished(home, maker.wording) for home in maker.houses}
    own = list(of_wording(maker))
    # Only the first two mark every name.
    for source, is_marked in ((people, True), (own, True), (of_the_network(maker), False)):
        for sentence, wanted in source:
            home = sentence.home or maker.chance.choice(maker.houses)
            names = maker.names(richer.get(id(home), home)).asking
            said = Tagged(sentence.text, names)
            if said.spans:
                made.append((np.array(topics.described(said, names), np.uint32), wanted))
            if is_marked:
                _count_words(seen, said, sentence, wanted, source is people, maker)
    return made, [key for key, weight in seen.items() if weight > 0.99]


def _count_words(seen, said, sentence, wanted, is_by_people, maker):
    """A word counts for its topic's wording where it is no name, and against it where it is one.

    Of the weather, all that matters is that a word is no place, which any sentence can show. But
    a single character cannot.
    """
    own = {*wanted} & {*topics.ANSWERED} if len(wanted) == 1 else set()
    roles = [role for text, role in sentence.pieces for _ in text]
    for topic in own | ({"weather"} if is_by_people and maker.space else set()):
        weight = 1 / SEEN.get(topic, 1) if is_by_people else 1
        for span in said.spans:
            role = roles[span.end - 1]
            is_against = is_by_people and role and (topic in own or role == "place_name")
            for key in topics.word_keys(span.words, topic, maker.code):
                seen[key] += -weight if is_against else 0 if role else weight


def fit(made):
    """A softmax regression, by Adagrad. Where several topics will do, their sum is to be high."""
    chance = np.random.default_rng(0)
    every, sizes = np.concatenate([keys for keys, _ in made]), np.array([len(k) for k, _ in made])
    keys, counts = np.unique(every, return_counts=True)
    keys = np.sort(keys[np.argsort(-counts, kind="stable")[:MOST_FEATURES]])
    columns = np.searchsorted(keys, every).clip(max=len(keys) - 1)
    values = np.repeat(sizes**-0.25, sizes) * (keys[columns] == every)
    rows = sparse.csr_matrix((values.astype(np.float32), columns, np.r_[0, np.cumsum(sizes)]))
    right = np.array([[topic in wanted for topic in topics.TOPICS] for _, wanted in made])
    weights = np.zeros((len(keys), len(topics.TOPICS)), np.float32)
    squares = np.full((len(keys), 1), 0.02, np.float32)
    for epoch in range(EPOCHS):
        loss = 0.0
        for batch in np.array_split(chance.permutation(len(made)), len(made) // BATCH):
            some = rows[batch]
            used, places = np.unique(some.indices, return_inverse=True)
            kept = some.data * (chance.random(some.nnz) > DROPPED) / (1 - DROPPED)
            some = sparse.csr_matrix((kept, places, some.indptr))
            scores = some @ weights[used]
            chances = np.exp(scores - scores.max(1, keepdims=True)) + 1e-12
            chances /= chances.sum(1, keepdims=True)
            share = (chances * right[batch]).sum(1, keepdims=True)
            slope = some.T @ (chances - chances * right[batch] / share)
            squares[used] += np.square(slope).mean(1, keepdims=True)
            weights[used] -= RATE * (1 - epoch / EPOCHS) * slope / np.sqrt(squares[used])
            loss -= np.log(share).sum()
        print(f"epoch {epoch + 1}: loss {loss / len(made):.3f}", flush=True)
    return keys.astype(np.uint32), weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each language's examples")
    keep, made, wording = parser.parse_args().keep, [], []
    for code in pack.having("questions.toml"):
        path = keep and keep / f"{code}.topics.pickle"
        own = pickle.loads(path.read_bytes()) if path and path.exists() else examples(code)
        if path:
            path.write_bytes(pickle.dumps(own))
        made, wording = made + own[0], wording + own[1]
    print(f"{len(made):,} sentences", flush=True)
    keys, weights = fit(made)
    # In 7 bits, which compress well.
    scale = np.abs(weights).max() / 63
    rounded = np.round(weights / scale).astype(np.int8)
    wording = np.unique(np.array(wording, np.uint32))
    np.savez_compressed(topics.FILE, keys=keys, weights=rounded, scale=scale, wording=wording)


if __name__ == "__main__":
    main()
