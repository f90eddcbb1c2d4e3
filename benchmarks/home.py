"""A home, beside Home Assistant's own matchers. See docs/benchmarks.md.

Usage: home.py cases [FOLDER]          right answers and wrong actions, by language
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
import time
from collections import Counter, defaultdict
from pathlib import Path

import home_people
import home_questions
import home_templates
import home_upstream
from home_peers import Peers
from measuring import ROOT, keep, run_mode

from fullcount.engine.driver import Driver
from fullcount.evaluate.cases import plan
from fullcount.evaluate.cases.records import StoredCase
from fullcount.kinds.folder import declare
from fullcount.kinds.home import expected, home_file
from fullcount.kinds.home.scoring import HomeScoring

HOUSE = ROOT / "examples" / "house"


def cases(folder=ROOT / "benchmarks" / "homes"):
    """Of its cases, and of its texts for things that the house lacks and of talk."""
    folder = Path(folder)
    for path in (folder / "cases.jsonl", *folder.glob("idle.jsonl")):
        _cases(folder, path)


def _cases(folder, path):
    declared, scoring = declare(folder), HomeScoring()
    driver, spec, peers = Driver(declared, "none", Path()), declared.logic.spec, {}
    counts = defaultdict(Counter)
    for read in plan.read_cases(path, spec, scoring, {}, []):
        case = StoredCase(id=read.id, text=read.text, expected=read.expected, meta=dict(read.meta))
        language = case.meta.get("lang") or declared.language or "en"
        context, earlier = scoring.situation(spec, case, language)
        key = (id(context.home.home), language)
        row = f"{case.meta['kind'] if path.stem == 'idle' else 'cases'}-{language[:2]}"
        peer = peers[key] = peers.get(key) or Peers(context.home.home, language)
        for text in earlier:
            driver.run(text, context)
        answers = {
            "": expected.spelt_out(driver.run(case.text, context).output)["calls"],
            "peer_": peer.calls(peer.both(case.text, context.area, earlier), context),
        }
        counts[row]["total"] += 1
        for side, calls in answers.items():
            marks = scoring.mark(spec, case, {"calls": calls, "declined": None})
            counts[row][f"{side}right"] += marks["correct"]
            counts[row][f"{side}wrong"] += marks["wrong_action"]
    for row, count in counts.items():
        keep(row, count)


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
    languages = ("en", "de", "nl", "uk", "zh-CN")
    loads = [timed(home_upstream.feature_for, language, grown(50)) for language in languages]
    feature = home_upstream.feature_for("en", {})
    lines = map(json.loads, (HOUSE / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    said = [(one["text"], one.get("area")) for one in lines if _is_plain_command(one)]
    homes = {size: grown(size) for size in (50, 2000)}
    first, again = (timed(feature.set_home, homes[2000]) for _ in range(2))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    keep("load", {"loads_ms": [round(ms) for ms in loads], "peak_mb": peak_mb})
    keep("set_home", {"new_ms": first, "same_names_ms": again})
    for size, home in homes.items():
        feature.set_home(home)
        peers, ours, theirs = Peers(home_file.parse(home).home, "en"), [], []
        peers.both("turn on the warm-up", None)
        feature("turn on the warm-up")
        for text, area in said:
            ours.append(timed(feature, text, area=area))
            theirs.append(timed(peers.both, text, area))
        for side, ms in (("speed", ours), ("peer-speed", theirs)):
            p50, p95 = statistics.median(ms), statistics.quantiles(ms, n=20)[-1]
            keep(f"{side}-{size}", {"total": len(ms), "p50_ms": p50, "p95_ms": p95})


def upstream():
    for path in sorted(home_upstream.SENTENCES.glob("upstream-*.jsonl")):
        total, wrong = home_upstream.score(path)
        keep(path.stem, {"total": total, "right": total - len(wrong)})


def people(split="aside"):
    for language in home_people.LANGUAGES:
        for name, results in (
            (split, (one() for one in home_people.trials(split, [language]))),
            ("peer", home_people.by_peers(language, split)),
            ("other", (one() for one in home_people.idle_trials(split, [language], False))),
        ):
            count = Counter(results)
            figures = {"total": count.total(), "right": count["right"], "wrong": count["wrong"]}
            keep(f"{name}-{language}", figures)
    feature, talk = home_upstream.feature_for("en", grown(0)), home_people.talk()
    changes = [home_people.changes(feature(text, area="den").output) for text in talk]
    doors = [c for some in changes for c in some if c["targets"][0].startswith(("lock", "cover.g"))]
    keep("meetings", {"total": len(talk), "wrong": sum(map(bool, changes)), "doors": len(doors)})


if __name__ == "__main__":
    run_mode(
        __doc__,
        cases=cases,
        speed=speed,
        upstream=upstream,
        people=people,
        templates=home_templates.report,
        questions=home_questions.report_written,
        passing=home_questions.report,
    )
