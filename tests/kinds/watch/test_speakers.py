"""Who speaks: read from transcripts, kept apart, and held to a rule's "I"."""

import json
from pathlib import Path

import pytest
from support import replaying
from support.features import write_lines

import fullcount
from fullcount.kinds.watch.files import transcript

CUES = ("00:00:01.000 --> 00:00:04.000", "00:00:04.000 --> 00:00:06.000")


def captions(*texts, name="talk.vtt"):
    Path(name).write_text("WEBVTT\n\n" + "".join(map("{}\n{}\n\n".format, CUES, texts)))
    return Path(name)


def said(path):
    return [(line.heard.speaker, line.heard.text) for line in transcript.read(path, []).lines]


def alerts(rules, *turns, me=None, **settings):
    Path("talk").mkdir(exist_ok=True)
    Path("talk/feature.toml").write_text('kind = "watch"\n[speech]\nlanguages = ["en"]\n')
    rows = (
        {"speaker": who, "text": text, "start": 3 * n, "end": 3 * n + 3}
        for n, (who, text) in enumerate(turns)
    )
    Path("said.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = []
    with fullcount.watch("talk", rules=rules, me=me, **settings) as watcher:
        watcher.listen("said.jsonl", on_alert=found.append)
    return [(alert.speaker, alert.quote) for alert in found]


@pytest.mark.parametrize(
    ("form", "one", "two"),
    [
        ("<v {}>{}</v>", "Front Desk", "R&D"),
        ("<v.loud {}>{}", "Front Desk", "Office"),
        ("{}: {}", "Front Desk", "Dr. B (she/her)"),
        ("{}：{}", "前台", "客户"),
        ("({})\n{}", "Front Desk", "Office"),
        ("[{}]: {}", "SPEAKER_00", "SPEAKER_01"),
        ("[{}] {}", "SPEAKER_00", "SPEAKER_01"),
        ("{}: {}", "Speaker 1", "Speaker 2"),
        ("&gt;&gt; {}: {}", "HOST", "GUEST"),
    ],
)
def test_a_label_names_the_speaker_and_is_no_speech(form, one, two):
    path = captions(form.format(one, "Good morning."), form.format(two, "Hello: all."))
    assert said(path) == [(one, "Good morning."), (two, "Hello: all.")]


def test_a_line_with_no_label_goes_on_with_its_speaker():
    assert said(captions("[SPEAKER_00]: It is no", "problem."))[1] == ("SPEAKER_00", "problem.")


def test_speech_that_only_opens_like_a_label_stays():
    for texts in (["Note: it is due.", "(laughs) It is."], ["I promise this: Friday."]):
        assert said(captions(*texts)) == [(None, text) for text in texts]


def test_two_voices_in_one_cue_and_a_bare_change_of_speaker_are_parted():
    assert said(captions("<v A>No</v>\n<v B>problem</v>")) == [("A", "No"), ("B", "problem")]
    assert len({who for who, _ in said(captions(">> No", ">> problem"))}) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.sbv", "0:00:01.000,0:00:04.000\nIt is due.\n"),
        ("a.vtt", "00:00:01.000 --> 00:00:04.000\n\nIt is due.\n"),
        ("a.csv", "start,end,text\n1000,4000,It is due.\n"),
        ("a.json", '[{"text": "It is due.", "start": 1, "duration": 3}]'),
        ("a.json", '{"text": "x", "chunks": [{"text": "It is due.", "timestamp": [1.0, 4.0]}]}'),
        (
            "a.json",
            '{"transcription": [{"text": " It is due.", '
            '"timestamps": {"from": "00:00:01,000", "to": "00:00:04,000"}}]}',
        ),
    ],
)
def test_each_tools_way_of_writing_times_is_read(name, content):
    Path(name).write_text(content)
    [(_, heard)] = transcript.read(Path(name), []).lines
    assert (heard.text, heard.start, heard.end) == ("It is due.", 1, 4)


def test_words_timed_in_milliseconds_are_not_read_as_seconds():
    Path("a.csv").write_text("start,end,text\n0,180,It\n180,360,is\n")
    assert transcript.read(Path("a.csv"), []).lines[-1].heard.end == 0.36


def test_two_speakers_words_are_never_joined():
    rules = ['Alert when I say "no problem".']
    assert alerts(rules, ("A", "My answer is no"), ("B", "problem two is cost")) == []
    assert alerts(rules, ("A", "It is no"), ("A", "problem")) == [("A", "It is no problem")]


@pytest.mark.parametrize(
    ("rule", "speakers"),
    [
        ('Alert when I say "budget".', ["Me"]),
        ('Alert when someone says "budget".', ["Them", "Me", None]),
    ],
)
def test_with_me_a_rules_i_is_that_speaker_alone(rule, speakers):
    turns = ("Them", "The budget."), ("Me", "My budget."), (None, "A budget.")
    # Words that nobody is named for may be mine.
    assert {who for who, _ in alerts([rule], *turns, me="me")} == {*speakers, None}


def test_an_evaluation_takes_me_too(evaluate):
    said = [("Them", 1, "The budget."), ("Ann", 61, "My budget.")]
    write_lines(
        "t.jsonl", [{"speaker": w, "start": t, "end": t + 2, "text": s} for w, t, s in said]
    )
    theirs = replaying.block("a", "The budget.", start=0, end=5)
    mine = replaying.block("b", "My budget.", "b", start=60, end=65)
    folder = replaying.talk(theirs, mine, rules={"b": 'Alert when I say "budget".'})
    assert replaying.counts(evaluate(folder, "--transcript", "t.jsonl").first) == (1, 1, 0)
    done = evaluate(folder, "--transcript", "t.jsonl", "--me", "Ann")
    assert replaying.counts(done.first) == (1, 0, 0)


def test_a_me_who_never_speaks_is_refused():
    with pytest.raises(fullcount.FullcountError, match='nobody who speaks is "Fran"'):
        alerts(['Alert when I say "x".'], ("Front", "x"), me="Fran")


def test_rules_that_only_name_words_need_no_model(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    rules = [*(f'Alert when I say "w{letter}".' for letter in "abcdefgh"), "当我说“保证”时提醒我。"]
    assert alerts(rules, (None, "It is wa.")) == [(None, "It is wa")]


def test_a_cool_down_holds_back_only_a_repeat_of_the_same_matter():
    texts = (
        "I promise it by Friday.",
        "As I said, I promise it by Friday.",
        "I promise it by Monday.",
    )
    turns = [turn for text in texts for turn in (("A", text), ("B", "Hm."))]
    found = alerts(['Alert when I say "promise".'], *turns)
    assert [quote for _, quote in found] == ["I promise it by Friday", "I promise it by Monday"]


@pytest.mark.real
def test_my_short_answer_to_a_question_can_be_a_promise_and_their_promise_is_not_mine():
    asked = ("Them", "Can you have it done by Monday?")
    turns = [("Them", "I promise we will pay you by Friday."), asked, ("Me", "No, I can't.")]
    turns += [("Them", "Did you have a nice weekend?"), ("Me", "Yes, I did.")]
    turns += [asked, ("Me", "Yes, absolutely.")]
    rules = ["Alert when I promise a date; hopes and refusals do not count."]
    assert alerts(rules, *turns, me="Me") == [("Me", "Yes, absolutely")]
