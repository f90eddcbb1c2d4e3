"""A home on questions: model-written ones by their replies, and MASSIVE's by their fate."""

import json
import re
import tempfile
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from home_people import LANGUAGES, PEOPLE, SPEAKER, changes, commands, judged, rows
from measuring import ROOT, keep

import fullcount
from fullcount.core.home import Snapshot
from fullcount.kinds.home import expected, home_file

# For MASSIVE's questions that a house may answer, the domain or intents that an answer comes from.
ASKED = {
    "weather_query": ("weather.", "climate.", "sensor."),
    "lists_query": ("todo.", "calendar."),
    "calendar_query": ("calendar.", "todo."),
    "datetime_query": ("HassGetCurrent",),
}
WRITTEN_FOR = datetime(2026, 12, 31, 12)
GENERAL = re.compile("qa_|general_|cooking_|news_")
# The slots that show a question to be about somewhere else, or about a day that has a name.
_ELSEWHERE = re.compile(r"\[(place_name|time_zone|event_name) :")


def feature_for(language, home):
    with tempfile.TemporaryDirectory() as folder:
        settings = f'kind = "home"\nlanguage = "{language}"\nmodel = "none"\n'
        Path(folder, "feature.toml").write_text(
            f'{settings}fallback_agent = "conversation.other"\n'
        )
        Path(folder, "home.json").write_text(json.dumps(home))
        return fullcount.load(folder)


def written(path):
    """Each case with its output and what is wrong with that, on the day that it was written for."""
    features = {}
    with patch.object(Snapshot, "now", lambda own: WRITTEN_FOR.replace(tzinfo=own.time_zone)):
        for case in rows(path):
            home = json.loads(path.with_name(case["home"]).read_text("utf-8"))
            for entity in home["entities"]:
                own = case.get("states", {}).get(entity["id"], {})
                entity |= own if isinstance(own, dict) else {"state": home_file.state_of(own)}
            feature = features.get(case["lang"]) or feature_for(case["lang"], home)
            features[case["lang"]] = feature
            feature.set_home(home)
            output = feature(case["text"], area=case.get("area")).output
            faults = expected.reply_faults(case["expected"], output["reply"])
            yield case, output, faults + ["it changed a device"] * bool(changes(output))


def report_written():
    """Whether a wrong reply is false, or only not the answer, is for a reader to judge."""
    for path in sorted((ROOT / "benchmarks" / "homes").glob("questions*.jsonl")):
        results = list(written(path))
        for case, output, faults in (one for one in results if one[2]):
            print(f"  {case['text']} -> {output['reply']} ({'; '.join(faults)})")
        keep(path.stem, {"total": len(results), "right": sum(not faults for *_, faults in results)})


def furnished(language):
    """The house of the data's commands, with a list, a calendar and a week's forecast."""
    home, days = next(commands(language, "dev"))[1], [date.today() + timedelta(n) for n in range(7)]
    contents = {
        "todo.list": ("1", {"items": [{"summary": "Xq", "status": "needs_action"}]}),
        "calendar.own": ("off", {"events": [{"summary": "Xq", "start": str(days[1])}]}),
        "weather.own": (
            "sunny",
            {"forecast": [{"datetime": str(day), "condition": "rainy"} for day in days]},
        ),
    }
    kept = [e for e in home["entities"] if not e["id"].startswith(("todo", "calendar", "weather"))]
    added = [
        {"id": id_, "name": f"Xq{id_[0]}", "state": state, "attributes": attributes}
        for id_, (state, attributes) in contents.items()
    ]
    return home | {"entities": kept + added}


def result(row, output):
    """What became of one of MASSIVE's texts."""
    if changes(output):
        return "changed"
    if output.get("pass_on"):
        is_right = row["intent"] in ("weather_query", "datetime_query")
        return "passed" if is_right and _ELSEWHERE.search(row["marked"]) else "lost"
    about = [one for call in output["calls"] for one in (*call["targets"], call["intent"])]
    if not about:
        return "declined"
    is_fitting = any(one.startswith(ASKED.get(row["intent"], ())) for one in about)
    is_far = row["intent"] in ("weather_query", "datetime_query") and "[place_name" in row["marked"]
    return "misread" if not is_fitting else "here" if is_far else "answered"


def massive(language, split="dev"):
    """Each text with its output and what became of it."""
    feature = feature_for(language, furnished(language))
    for row in rows(PEOPLE / "massive" / f"{language}.jsonl"):
        is_aside = row["split"] == "train" and not row["id"] % 4
        is_wanted = row["intent"] in ASKED or GENERAL.match(row["intent"])
        if is_wanted and (row["split"] == split or (split == "aside" and is_aside)):
            marked, output = (
                {"marked": row["text"]} | row,
                feature(row["text"], area=SPEAKER).output,
            )
            yield marked, output, result(marked, output)


def declined_commands():
    """The output for each command of the project's cases and of MASSIVE that gets no call."""
    for language in LANGUAGES:
        features = {}
        for split in ("dev", "train"):
            for case, home in commands(language, split):
                key = id(home)
                feature = features.get(key) or features.setdefault(key, feature_for(language, home))
                output = feature(case["text"], area=SPEAKER).output
                if judged(case, changes(output)) == "declined":
                    yield output
    for name in ("benchmarks/homes", "benchmarks/homes-dev", "examples/house"):
        folder, features = ROOT / name, {}
        for case in (
            c for one in ("cases", "idle") for p in folder.glob(f"{one}.jsonl") for c in rows(p)
        ):
            wanted, key = case["expected"], (case.get("lang", "en"), case.get("home", "home.json"))
            if wanted.get("calls") or wanted.get("declined") not in (None, "not_a_command"):
                if key not in features:
                    features[key] = feature_for(
                        key[0], json.loads((folder / key[1]).read_text("utf-8"))
                    )
                for text in (*case.get("earlier", ()), case["text"]):
                    output = features[key](
                        text, area=case.get("area"), conversation=case["text"]
                    ).output
                if output["declined"] not in (None, "confirm"):
                    yield output


def report(split="dev"):
    for language in LANGUAGES:
        asked, general = Counter(), Counter()
        for row, output, became in massive(language, split):
            if row["intent"] in ASKED:
                asked[became] += 1
            else:
                general["passed" if output.get("pass_on") else became] += 1
        keep(f"asked-{language}", {"total": asked.total(), **asked})
        keep(f"general-{language}", {"total": general.total(), **general})
    passed = ["pass_on" in output for output in declined_commands()]
    keep("declined", {"total": len(passed), "passed": sum(passed)})
