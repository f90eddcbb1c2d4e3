"""Fit the costs that rank a home's readings, on text that the network has not seen."""

import functools
import json
import sys

import msgspec
import sources

import fullcount
from fullcount.evaluate.cases.records import StoredCase
from fullcount.kinds.home import costs, expected, network, templates
from fullcount.kinds.home.scoring import HomeScoring

sys.path.append(str(sources.ROOT / "benchmarks"))
import home_people
import home_upstream

# What a wrong action costs, where a refusal of a good command costs 1.
WRONG = 2.5
# And on idle talk, of which there is twenty times as much as there are commands.
WRONG_ON_TALK = 1.0
TRIED = {
    "no_command": (-1.0, -0.3, 0.4),
    "unlisted": (0.0, 0.5, 1.0),
    "unnamed": (0.0, 0.5, 1.0, 2.0),
    "unknown_word": (0.0, 0.3, 0.6, 1.0),
    "template": (-0.5, 0.5, 1.5),
    "matched_word": (0.3, 0.6, 1.0),
    "pattern": (-2.0, -1.0, -0.3),
    "doubted": (0.25, 0.4, 0.7),
    "misheard": (0.0, 0.5, 1.5),
    "undirected": (0.0, 1.0, 2.5),
    "contrary": (1.0, 2.0, 4.0),
    "stated": (2.0, 3.0, 5.0),
    "near_name": (0.5, 1.5, 3.0),
    "question": (0.0, 0.5, 1.2),
    "unresolved": (1.5, 2.5, 4.0),
    "tie": (0.05, 0.2, 0.5),
    "name_bar": (0.5, 0.7, 0.9),
    "unknown_bar": (0.7, 0.9, 0.97),
    "suspect_bar": (0.7, 0.9, 0.97, 0.99),
    "noun_bar": (0.9, 0.97, 0.99),
    "negation_bar": (0.8, 0.95),
}


def own_cases():
    scoring = HomeScoring()
    idle = sources.CASES[0] / "idle.jsonl"
    for path in (*(folder / "cases.jsonl" for folder in sources.CASES), idle):
        driver = fullcount.load(path.parent)._opened()
        spec, lines = driver.declared.logic.spec, path.read_text("utf-8")
        for number, row in enumerate(map(json.loads, lines.splitlines())):
            if sources.is_for_tuning(number) or path == idle:
                wanted = expected.spelt_out(row["expected"])
                case = StoredCase(id=str(number), text=row["text"], expected=wanted, meta=row)
                context, earlier = scoring.situation(spec, case, row.get("lang"))

                def result(driver=driver, spec=spec, case=case, context=context, earlier=earlier):
                    *_, outcome = [driver.run(text, context) for text in (*earlier, case.text)]
                    marks = scoring.mark(spec, case, outcome.output)
                    return "right" if marks["correct"] else "wrong" if marks["wrong_action"] else ""

                yield result


def remembered(function, key):
    kept = {}

    @functools.wraps(function)
    def wrapper(*given):
        found = key(*given)
        if found not in kept:
            kept[found] = given, function(*given)
        return kept[found][1]

    return wrapper


def main():
    network.guess = remembered(
        network.guess, lambda spans, names, *more: (*spans, id(names), *more)
    )
    templates.read = remembered(templates.read, lambda text, code, names: (text, code, id(names)))
    best = costs.load()
    trials = [*own_cases(), *home_people.trials("dev"), *home_upstream.trials(every=7)]
    # Talk that changes nothing even when commands are favoured most cannot tell two settings apart.
    eager = msgspec.structs.replace(
        best, no_command=3.0, unlisted=0.0, unnamed=0.0, unknown_word=0.0
    )
    costs.load = lambda: eager
    idle = [one for one in home_people.idle_trials("dev") if one() == "wrong"]

    def loss(tried):
        costs.load = lambda: tried
        results = [one() for one in trials]
        return sum(
            WRONG if one == "wrong" else one != "right" for one in results
        ) + WRONG_ON_TALK * sum(one() == "wrong" for one in idle)

    least = loss(best)
    for name in sys.argv[1:] or TRIED:
        for tried in (msgspec.structs.replace(best, **{name: value}) for value in TRIED[name]):
            if tried != best and (found := loss(tried)) < least:
                best, least = tried, found
        print(f"{name} {getattr(best, name)}: loss {least:g} on {len(trials):,} texts", flush=True)
    costs.FILE.write_bytes(msgspec.json.format(msgspec.json.encode(best)) + b"\n")


if __name__ == "__main__":
    main()
