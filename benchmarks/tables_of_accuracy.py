"""The tables of how often each kind is right."""

from collections import Counter

from cells import Figures, Table, memory, ms, share, target

LANGUAGES = {
    "en": "English", "de": "German", "es": "Spanish", "fr": "French", "nl": "Dutch",
    "pl": "Polish", "ru": "Russian", "uk": "Ukrainian", "zh-CN": "Chinese",
}  # fmt: skip
# MASSIVE has no Ukrainian.
SPOKEN = {code: name for code, name in LANGUAGES.items() if code != "uk"}


def _right(row: Figures, side: str = "") -> str:
    return f"{row[f'{side}right'] / row['total']:.1%} ({row[f'{side}wrong']})"


def _range(rates: list[float]) -> str:
    return f"{100 * min(rates):.0f} to {max(rates):.0%}"


def _summed(section: Figures, prefix: str) -> Counter[str]:
    rows = [row for name, row in section.items() if name.startswith(prefix)]
    return Counter({k: sum(r[k] for r in rows) for k, v in rows[0].items() if isinstance(v, int)})


def headlines(figures: Figures) -> Table:
    home, triage, engine = figures["home"], figures["triage"], figures["engine"]
    ours, peers = (
        [home[f"{side}-{code}"]["right"] / home[f"{side}-{code}"]["total"] for code in SPOKEN]
        for side in ("aside", "peer")
    )
    clinc, acts = figures["intents"]["clinc150"], _summed(figures["meetings"], "acts-")
    automated = [triage[f"tickets-{side}-0.9"]["automated_rate"] for side in ("fullcount", "tfidf")]
    tickets = engine["SmolLM2-1.7B-Instruct-tickets"]
    slower = engine["tickets-json"]["p50_ms"] / engine["tickets-embedded"]["p50_ms"]
    yield "It runs", "Right, on texts that it was not fitted on", "For comparison"
    yield (
        "**[A Home Assistant house](docs/house.md)**, with no examples to write",
        f"{ours[0]:.1%} of {home['aside-en']['total']} commands that people wrote, and "
        f"{_range(ours[1:])} in seven more languages, in {ms(home['speed-50']['p50_ms'])}",
        f"Home Assistant's own matchers: {peers[0]:.1%} in English, "
        f"{_range(peers[1:])} in the others",
    )
    yield (
        "**[Your own intents](docs/intents.md)**, from ten examples each",
        f"{clinc['accuracy']:.1%} of people's queries in 150 intents, in {ms(clinc['p50_ms'])}",
        "The published record: 94.8%",
    )
    yield (
        "**[Triage](docs/triage.md)** at a precision that you choose",
        f"{triage['tickets']['accuracy']:.1%} of {triage['tickets']['total']} real complaints; "
        f"{automated[0]:.0%} routed with no person, at a promised precision of 90%",
        f"TF-IDF: {triage['tickets-tfidf']['accuracy']:.1%} right; {automated[1]:.0%} routed",
    )
    yield (
        "**[Other structured output](docs/structured.md)**, on a small language model",
        f"{tickets['accuracy']:.1%} of {tickets['total']} model-written tickets, with a tool",
        f"llama.cpp's server: {slower:.1f} times as slow",
    )
    yield (
        "**[A watcher](docs/watch.md)** that alerts you while you talk, by rules in plain words",
        f"In real meetings it finds {acts['true'] / acts['met']:.0%} of commitments, suggestions "
        f"and the like; {acts['true'] / (acts['true'] + acts['false']):.0%} of its alerts are true",
        "",
    )


def home_people(figures: Figures) -> Table:
    home = figures["home"]
    yield "", "Commands", "Right (wrong actions)", "Peer", "Target", "Other requests acted on"
    for code, name in SPOKEN.items():
        ours, peer, other = (home[f"{side}-{code}"] for side in ("aside", "peer", "other"))
        least = 0.95 if code == "en" else 0.9
        is_met = ours["right"] >= least * ours["total"] and ours["wrong"] < 0.015 * ours["total"]
        wanted = target(f"{least:.0%} (under 1.5%)", is_met)
        acted = f"{other['wrong']} of {other['total']:,}"
        yield name, ours["total"], _right(ours), _right(peer), wanted, acted


def home_idle(figures: Figures) -> Table:
    home = figures["home"]
    meetings, absent, talk = home["meetings"], _summed(home, "absent-"), _summed(home, "talk-")
    yield "Texts that should change nothing", "Written by", "Acted on", "Target"
    yield (
        "The distinct utterances of the `valid` meetings",
        "people",
        f"{meetings['wrong']} of {meetings['total']:,}, of which {meetings['doors']} a door",
        target(
            "under 0.1%, no door",
            meetings["wrong"] < meetings["total"] / 1000 and not meetings["doors"],
        ),
    )
    for name, row, most in (
        ("Talk, in nine languages", talk, 0.001),
        ("Commands for what the house lacks, in nine languages", absent, 0.015),
    ):
        wanted = target(f"{most:.1%}", row["wrong"] <= most * row["total"])
        yield name, "a model", share(row["wrong"], row["total"]), wanted


def home_cases(figures: Figures) -> Table:
    home = figures["home"]
    yield "", "Model-written cases", "Right (wrong actions)", "Peer", "Home Assistant's sentences"
    for code, name in LANGUAGES.items():
        row, upstream = home[f"cases-{code[:2]}"], home.get(f"upstream-{code}")
        theirs = share(upstream["right"], upstream["total"]) if upstream else ""
        yield name, row["total"], _right(row), _right(row, "peer_"), theirs
    drawn = home["templates"]
    name = f"Drawn from the templates of {drawn['languages']} languages"
    yield name, "", "", "", share(drawn["right"], drawn["total"])


def home_questions(figures: Figures) -> Table:
    section = figures["questions"]
    asked, general = (
        [Counter(section[f"{sort}-{code}"]) for code in SPOKEN] for sort in ("asked", "general")
    )
    right = [(row["answered"] + row["passed"]) / row["total"] for row in asked]
    passed = [row["passed"] / row["total"] for row in general]
    changed = [one["changed"] + other["changed"] for one, other in zip(asked, general, strict=True)]
    far = [row["here"] for row in asked]
    yield "", *SPOKEN.values(), "Target"
    yield (
        f"{asked[0]['total']} that a house may answer: answered, or rightly passed on",
        *(f"{rate:.1%}" for rate in right),
        target("85%", min(right) >= 0.85),
    )
    yield "Of those, about another place and answered for the home", *far, target("0", not any(far))
    yield (
        f"{general[0]['total']} general ones: passed on",
        *(f"{rate:.1%}" for rate in passed),
        target("95%", min(passed) >= 0.95),
    )
    yield "Of both, changed something", *changed, target("0", not any(changed))


def home_replies(figures: Figures) -> Table:
    section = figures["questions"]
    written, declined = _summed(section, "questions"), section["declined"]
    yield "Also", "Measured", "Target"
    yield (
        "Right replies to model-written questions, in English, German, Ukrainian and Chinese",
        share(written["right"], written["total"]),
        target("90%", written["right"] >= 0.9 * written["total"]),
    )
    yield (
        "Declined commands that were passed on, of MASSIVE's and the project's own",
        f"{declined['passed']} of {declined['total']}",
        target("0", not declined["passed"]),
    )


def intents_public(figures: Figures) -> Table:
    section = figures["intents"]
    clinc, small, scoped, snips = (
        section[name] for name in ("clinc150", "clinc150-small", "clinc150-out-of-scope", "snips")
    )

    def cost(row: Figures) -> list[str]:
        return [ms(row["p50_ms"]), ms(row["p95_ms"]), memory(row["peak_mb"])]

    yield "Test split", "Measured", "Target", "p50", "p95", "Peak memory"
    yield (
        f"clinc150, fitted in {clinc['fit_s']:.0f} s",
        share(clinc["correct"], clinc["total"]),
        target("94.8%", clinc["accuracy"] >= 0.948),
        *cost(clinc),
    )
    yield (
        "The same, with the `small` encoder",
        share(small["correct"], small["total"]),
        "",
        *cost(small),
    )
    yield (
        f"The same, with {scoped['total'] - clinc['total']:,} out-of-scope queries and `otherwise`",
        f"{scoped['in_scope']:.1%} in scope, and {scoped['refused']:.1%} of the rest refused",
        target("92% and 90%", scoped["in_scope"] >= 0.92 and scoped["refused"] >= 0.9),
        *cost(scoped),
    )
    yield (
        f"snips, {snips['total']} cases: params by exact key and value",
        f"F1 {100 * snips['f1']:.1f}, on the intents that it chose ({snips['accuracy']:.1%} right)",
        target("F1 85", snips["f1"] >= 0.85),
        *cost(snips),
    )


def intents_example(figures: Figures) -> Table:
    yield "The smart-home example", "Written by", "Wholly right", "Wrong actions", "Sensitive ones"
    for name, label, writer in (
        ("public", "SelenaCore's commands", "its authors"),
        ("cases", "`cases.jsonl`", "a model"),
        ("tricky", "`tricky.jsonl`: remarks, exceptions, corrections and talk", "a model"),
        ("dev", "`dev.jsonl`, which is tuned on", "a model"),
    ):
        row = figures["intents"][f"smart-home-{name}"]
        rates = ("exact_acc", "wrong_action_rate", "wrong_sensitive_rate")
        right, wrong, sensitive = (round(row[rate] * row["total"]) for rate in rates)
        yield label, writer, share(right, row["total"]), wrong, sensitive


def triage_cases(figures: Figures) -> Table:
    section = figures["triage"]
    ours, peer, audit = section["tickets"], section["tickets-tfidf"], section["tickets-audit"]
    yield f"On the {ours['total']} cases", "fullcount", "TF-IDF", "Target"
    for name, key, form, wanted in (
        ("Accuracy", "accuracy", ".1%", target("85%", ours["accuracy"] >= 0.85)),
        ("Macro F1", "macro_f1", ".3f", target("0.76", ours["macro_f1"] >= 0.76)),
        (
            "Calibration error, in ten bins",
            "calibration_error",
            ".3f",
            target("under 0.04", ours["calibration_error"] < 0.04),
        ),
        ("Automated, at `precision = 0.95`", "automated_rate", ".1%", ""),
    ):
        yield name, format(ours[key], form), format(peer[key], form), wanted
    yield "Right, of those automated", f"{ours['automated_precision']:.1%}", "", ""
    yield (
        "p50; p95; peak memory",
        f"{ms(ours['p50_ms'])}; {ms(ours['p95_ms'])}; {memory(ours['peak_mb'])}",
        "",
        target("p95 300 ms; 1 GB", ours["p95_ms"] <= 300 and ours["peak_mb"] <= 1000),
    )
    yield "Cases that nearly copy an example, as people file form letters", ours["leaked"], "", ""
    found = [f"{min(audit[side])} to {max(audit[side])}" for side in ("fullcount", "cleanlab")]
    name = "Of 40 labels changed at random, among the first 80 of `audit`, in five draws"
    yield name, found[0], f"{found[1]}, with cleanlab", ""


def triage_promise(figures: Figures) -> Table:
    yield (
        "`precision`",
        "Promise broken",
        "Nothing automated",
        "Lowest precision",
        "Mean share automated",
        "TF-IDF's",
        "Target",
    )
    for precision in (0.9, 0.95):
        ours, peer = (figures["triage"][f"tickets-{s}-{precision}"] for s in ("fullcount", "tfidf"))
        yield (
            precision,
            f"{ours['broken']} of 10",
            f"{ours['none_automated']} of 10",
            f"{ours['lowest']:.1%}",
            f"{ours['automated_rate']:.1%}",
            f"{peer['automated_rate']:.1%}",
            target("1.3 times TF-IDF's", ours["automated_rate"] >= 1.3 * peer["automated_rate"]),
        )


def watch_acts(figures: Figures) -> Table:
    section = figures["meetings"]
    yield "Rule", "Utterances that meet it", "Found", "False alerts"
    for row in (row for name, row in section.items() if name.startswith("acts-")):
        yield row["rule"], row["met"], row["true"], row["false"]
    total = _summed(section, "acts-")
    recall, precision = (
        total["true"] / total["met"],
        total["true"] / (total["true"] + total["false"]),
    )
    yield (
        "All",
        total["met"],
        f"Recall {recall:.0%}; target {target('70%', recall >= 0.7)}",
        f"Precision {precision:.0%}; target {target('85%', precision >= 0.85)}",
    )


def watch_hours(figures: Figures) -> Table:
    row = figures["meetings"]["hours"]
    yield (
        f"Rule that fired in {row['hours']:g} hours, of {row['utterances']:,} utterances",
        "Alerts",
    )
    yield from row["alerts"].items()


def watch_audio(figures: Figures) -> Table:
    audio = figures["audio"]
    yield "", "Precision", "Recall", "Misses that were misheard", "Target"
    for name, prefix, least in (
        ("English, two held-out talks", "test-en-", 0.9),
        ("Bilingual, two held-out talks", "test-mixed-", 0.85),
        ("The example's English talk", "english", 0.8),
        ("The example's bilingual talk", "scenario", 0.8),
    ):
        row = _summed(audio, prefix)
        true = row["true_alerts"]
        alerts, triggers = true + row["false_alerts"], true + row["misses"]
        wanted = target(f"{least:.0%} each", true >= least * max(alerts, triggers))
        yield name, share(true, alerts), share(true, triggers), row["misheard"], wanted


def watch_hearing(figures: Figures) -> Table:
    audio = figures["audio"]
    yield (
        "Speech",
        "Word errors",
        "Alerts from both",
        "From audio only",
        "From text only",
        "Hinted names that crept in",
    )
    for name, label in (
        ("asterisk", "telephone prompts at 8 kHz"),
        ("pocketsphinx", "read passages"),
    ):
        row = audio[f"watch-voices-{name}"]
        counts = (row[key] for key in ("both", "audio", "text", "invented"))
        yield f"{row['clips']} {label}", share(row["errors"], row["words"]), *counts


def watch_hints(figures: Figures) -> Table:
    yield "Ten made-up names", "Spelt rightly", "Put into a sentence that only sounds like one"
    for name in ("without", "with"):
        row = figures["audio"][f"watch-hints-{name}"]
        yield f"{name.capitalize()} hints", row["spelt"], row["invented"]


TABLES = {
    one.__name__: one
    for one in (
        headlines, home_people, home_idle, home_cases, home_questions, home_replies, intents_public,
        intents_example, triage_cases, triage_promise, watch_acts, watch_hours, watch_audio,
        watch_hearing, watch_hints,
    )
}  # fmt: skip
