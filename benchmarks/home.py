"""A home, beside Home Assistant's own matchers. See docs/benchmarks.md.

Usage: home.py cases FOLDER [CORPUS]   right answers and wrong actions, by language
       home.py speed                   time a call at 50 and 2,000 entities; set_home; first fit
       home.py upstream                Home Assistant's own test sentences
       home.py templates               sentences drawn from every language's templates
       home.py people [dev|aside]      people's commands, their other requests, and talk
       home.py questions               model-written questions, with each wrong reply
       home.py passing [dev|aside]     people's questions, and what is passed on
"""

import json
import resource
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import home_people
import home_questions
import home_samples
import home_upstream
from home_peers import Peers

from fullcount.engine.driver import Driver
from fullcount.evaluate.cases import plan
from fullcount.evaluate.cases.records import StoredCase
from fullcount.kinds.folder import declare
from fullcount.kinds.home import expected, home_file
from fullcount.kinds.home.scoring import HomeScoring

HOUSE = Path(__file__).resolve().parents[1] / "examples" / "house"


def cases(folder, corpus=None):
    declared, scoring = declare(Path(folder)), HomeScoring()
    driver, spec, peers = Driver(declared, "none", Path()), declared.logic.spec, {}
    counts = defaultdict(Counter)
    for read in plan.read_cases(Path(corpus or f"{folder}/cases.jsonl"), spec, scoring, {}, []):
        case = StoredCase(id=read.id, text=read.text, expected=read.expected, meta=dict(read.meta))
        language = case.meta.get("lang") or declared.language or "en"
        context, earlier = scoring.situation(spec, case, language)
        key, row = (id(context.home.home), language), f"{language} {case.meta.get('kind', '')}"
        peer = peers[key] = peers.get(key) or Peers(context.home.home, language)
        for text in earlier:
            driver.run(text, context)
        answers = {
            "fullcount": expected.spelt_out(driver.run(case.text, context).output)["calls"],
            "hassil": peer.calls(peer.hassil(case.text, context.area), context),
            "then gazetteer-matcher": peer.calls(
                peer.both(case.text, context.area, earlier), context
            ),
        }
        for name, calls in answers.items():
            marks = scoring.mark(spec, case, {"calls": calls, "declined": None})
            counts[row, name].update(n=1, right=marks["correct"], wrong=marks["wrong_action"])
    for (language, name), count in counts.items():
        share = count["right"] / count["n"]
        print(f"{language:14}{name:24}{count['n']:5} cases{share:8.1%}{count['wrong']:4} wrong")


def grown(size):
    """The example's house, with rooms of ten things added until it has `size` entities."""
    home = json.loads((HOUSE / "home.json").read_text(encoding="utf-8"))
    things = (
        "Spot",
        "Sconce",
        "Uplight",
        "Pendant",
        "Globe",
        "Torch",
        "Beacon",
        "Glow",
        "Arc",
        "Orb",
    )
    for number in range(size - len(home["entities"])):
        room, name = f"Suite {number // 10 + 10}", things[number % 10]
        if not number % 10:
            home["areas"].append({"id": room, "name": room})
        entity = {"id": f"light.n{number}", "name": f"{room} {name}", "area": room, "state": "off"}
        home["entities"].append(entity)
    return home


def timed(work, *arguments, **named):
    began = time.perf_counter()
    work(*arguments, **named)
    return (time.perf_counter() - began) * 1000


def _is_plain_command(case):
    return case["expected"]["calls"] and not case.keys() & {"home", "earlier"}


def speed():
    for language in ("en", "de", "nl", "uk", "zh-CN"):
        seconds = timed(home_upstream.feature_for, language, grown(50)) / 1000
        print(f"first load of {language}: {seconds:.1f} s")
    feature = home_upstream.feature_for("en", {})
    lines = map(json.loads, (HOUSE / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    said = [(one["text"], one.get("area")) for one in lines if _is_plain_command(one)]
    homes = {size: grown(size) for size in (50, 2000)}
    first, again = (timed(feature.set_home, homes[2000]) for _ in range(2))
    print(f"set_home with 2,000 entities: {first:.0f} ms; with the same names: {again:.0f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    for size, home in homes.items():
        feature.set_home(home)
        peers, ours, theirs = Peers(home_file.parse(home).home, "en"), [], []
        peers.both("turn on the warm-up", None)
        feature("turn on the warm-up")
        for text, area in said:
            ours.append(timed(feature, text, area=area))
            theirs.append(timed(peers.both, text, area))
        (p50, p95), (peer_p50, peer_p95) = (
            (statistics.median(ms), statistics.quantiles(ms, n=20)[-1]) for ms in (ours, theirs)
        )
        print(
            f"{size:5} entities: p50 {p50:.2f} ms, p95 {p95:.1f} ms; hassil then gazetteer-matcher "
            f"p50 {peer_p50:.2f} ms, p95 {peer_p95:.1f} ms; {peer_p50 / p50:.1f} times as fast"
        )


def upstream():
    for path in sorted(home_upstream.DATA.glob("upstream-*.jsonl")):
        total, wrong = home_upstream.score(path)
        print(f"{path.stem:16}{total - len(wrong):6} of {total:5}{1 - len(wrong) / total:8.1%}")


def people(split="aside"):
    for language in home_people.LANGUAGES:
        ours = Counter(one() for one in home_people.trials(split, [language]))
        theirs = Counter(home_people.by_peers(language, split))
        idle = Counter(one() for one in home_people.idle_trials(split, [language], False))
        print(
            f"{language:6}{ours.total():4} commands {ours['right'] / ours.total():6.1%}, "
            f"{ours['wrong']} wrong; peer {theirs['right'] / theirs.total():6.1%}, "
            f"{theirs['wrong']} wrong; {idle['wrong']} of {idle.total():,} other requests acted on"
        )
    feature, talk = home_upstream.feature_for("en", grown(0)), home_people.talk()
    changes = [home_people.changes(feature(text, area="den").output) for text in talk]
    doors = [c for some in changes for c in some if c["targets"][0].startswith(("lock", "cover.g"))]
    print(f"{sum(map(bool, changes))} of {len(talk):,} utterances acted on; {len(doors)} a door")


if __name__ == "__main__":
    modes = {one.__name__: one for one in (cases, speed, upstream, people)}
    modes["templates"] = home_samples.report
    modes |= {"questions": home_questions.report_written, "passing": home_questions.report}
    if len(sys.argv) < 2 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    modes[sys.argv[1]](*sys.argv[2:])
