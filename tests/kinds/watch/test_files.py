"""Rules, scenarios and timed transcripts, as people and their tools save them."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fullcount.core.errors import InputError
from fullcount.files import toml, yaml_rows
from fullcount.kinds.watch.files import rules, scenario, transcript
from fullcount.kinds.watch.folder import of_document
from fullcount.kinds.watch.rules import Rule

CHINESE = "我透露薪酬时提醒我。"
SAVED = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]


def written(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return Path(name)


def refusal(read, *arguments):
    with pytest.raises(InputError) as raised:
        read(*arguments)
    return str(raised.value)


@pytest.mark.parametrize("encoding", SAVED)
def test_rules_load_without_their_bullets_comments_and_blank_lines(encoding):
    text = f"# Mine\n\n- [date]  Alert on  dates. \n2、[薪酬] {CHINESE}\n1.5 million is too much"
    found = rules.read(written("rules.txt", text, encoding))
    assert [one.text for one in found] == ["Alert on dates.", CHINESE, "1.5 million is too much"]
    assert [one.id for one in found[:2]] == ["date", "薪酬"]


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_chinese_rules_load_as_windows_saves_them(encoding):
    found = rules.read(written("rules.txt", f"Alert on dates.\n{CHINESE}", encoding))
    assert [one.text for one in found] == ["Alert on dates.", CHINESE]


def test_a_rule_keeps_its_id_however_its_accents_are_saved():
    assert rules.read(written("rules.txt", "At the cafe\u0301.")) == (Rule("At the caf\u00e9."),)


def test_every_bad_rule_is_listed_with_its_line():
    said = refusal(rules.read, written("r.txt", "[a] One.\n[A] Two.\n[b]\nSame.\nSame.\n"))
    for problem in ('2: the id "A" is on line 1', "3: a rule needs words", "5: this rule is on"):
        assert f"r.txt:{problem}" in said


TABLES = f"""kind = "watch"
sensitivity = " High"
[[rules]]
id = "date"
text = "Alert on dates."
fires = ["On Friday."]
[[rules]]
id = "pay"
text = "{CHINESE}"
"""


def tables_in(text, encoding="utf-8"):
    return of_document(toml.read(written("feature.toml", text, encoding)))


@pytest.mark.parametrize("encoding", SAVED)
def test_rules_load_from_the_tables_of_feature_toml(encoding):
    folder = tables_in(TABLES, encoding)
    assert folder.settings.sensitivity == "high"
    assert folder.rules() == (
        Rule("Alert on dates.", id="date", fires=["On Friday."]), Rule(CHINESE, id="pay"),
    )  # fmt: skip


def test_a_misspelt_key_in_a_rules_table_is_given_its_line():
    said = refusal(tables_in, TABLES + 'quite = ["No."]')
    assert 'feature.toml:10: unknown key "rules.1.quite"; did you mean "quiet"?' in said


YAML = f"""Format: "1"
rules:
  - id: 7
    text: {CHINESE}
    remarks: the writer's own
  - id: Date
    text: Alert on dates.
blocks:
  - id: 1
    Expected Rules: [date, 7]
    parts:
      - text: " 小王月薪两万。"
        pause-after: "1.5"
  - id: no
    language: EN
    expected_rules: {{low: [], medium: [], high: [DATE]}}
    parts:
      - text: Soon.
"""


@pytest.mark.parametrize("encoding", SAVED)
@pytest.mark.parametrize("name", ["s.yaml", "s.json"])
def test_a_scenario_loads_with_notes_numbers_for_ids_and_any_letter_case(name, encoding):
    as_json = json.dumps(yaml_rows.documents(written("plain.yaml", YAML))[0][0], ensure_ascii=False)
    found = scenario.read(written(name, YAML if name == "s.yaml" else as_json, encoding), ())
    assert [(one.id, one.text) for one in found.rules] == [
        ("7", CHINESE), ("Date", "Alert on dates."),
    ]  # fmt: skip
    assert [(one.id, one.language, one.parts) for one in found.blocks] == [
        ("1", "zh", [("小王月薪两万。", 1.5)]), ("no", "en", [("Soon.", 0)]),
    ]  # fmt: skip
    assert found.expected == {
        "1": {"low": ["7", "Date"], "medium": ["7", "Date"], "high": ["7", "Date"]},
        "no": {"low": [], "medium": [], "high": ["Date"]},
    }


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("pause-after", "pause", '13: unknown key "pause"; did you mean "pause_after"?'),
        ("remarks", "fire", '5: unknown key "fire"; did you mean "fires"?'),
        ("[DATE]", "[dates]", '16: no rule has the id "dates"; did you mean "Date"?'),
        ("id: no", "id: 1", '14: the id "1" is on line 9 too'),
        ("Soon.", '"..."', '14: block "no" has no words'),
        ("language: EN", "start: 3", '14: block "no" needs both "start" and "end"'),
        ("medium: [], ", "", '16: "blocks.1.expected_rules.medium" is missing'),
        ('"1.5"', "-1", '13: "blocks.0.parts.0.pause_after": must be greater'),
        ('Format: "1"', "format: 2", "1: is in format 2"),
    ],
)
def test_a_fault_in_a_scenario_is_given_its_line_and_cause(old, new, said):
    assert f"s.yaml:{said}" in refusal(scenario.read, written("s.yaml", YAML.replace(old, new)), ())


def test_a_fault_in_a_json_scenario_is_given_its_line():
    blocks = [{"id": "a", "parts": [{"text": "Hi."}], "expected_rules": ["gone"]}]
    path = written("s.json", json.dumps({"blocks": blocks}, indent=1))
    assert refusal(scenario.read, path, [Rule("Hi.", id="hi")]).startswith("s.json:10: no rule")


FIRST, SECOND = "00:00:00,500 --> 00:00:02,250", "00:20:00,500 --> 00:20:03,000"
HEARD = [(0.5, 2.25, "It ships, R&D says."), (1200.5, 1203, "再见")]
ROWS = [dict(zip(("start", "end", "text"), one, strict=True)) for one in HEARD]
TRANSCRIPTS = {
    "plain.srt": f"1\n{FIRST}\n<i>It ships,</i>\nR&D says.\n\n2\n{SECOND}\n再见",
    "no-blank-lines.srt": f"1\n{FIRST}\nIt ships, R&D says.\n2\n{SECOND}\n再见\n",
    "named-cues.vtt": (
        "WEBVTT\nKind: captions\n\nNOTE mine\n\nChapter 1\n00:00.500 --> 00:02.250 align:start\n"
        "<v Ann>It ships, R&amp;D says.\n\nlast\n20:00.500 --> 20:03.000\n再见\n"
    ),
    "backwards.jsonl": "\n\n".join(map(json.dumps, ROWS[::-1])),
    "whisper.json": json.dumps({"text": "All of it.", "segments": ROWS}, indent=1),
    "semicolons.csv": "Talk\nStart;End; Text\n0,5;2,25;It ships, R&D says.\n\n1200,5;1203;再见\n",
    "times.csv": 'text,start,end\n"It ships, R&D says.",5e-1,2.25 s\n再见,1.2005E+03,20:03\n',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_transcript_is_the_same_in_every_form(name, encoding):
    found = transcript.read(written(name, TRANSCRIPTS[name], encoding), []).lines
    assert [(one.heard.start, one.heard.end, one.heard.text) for one in found] == HEARD


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("t.srt", f"1\n{FIRST}\nHello\n\n再见\n", ':5: "再见" has no line of times above it'),
        ("t.srt", "1\n00:00:09,000 --> 00:00:02,000\nHi\n", ":2: it ends at 2 s, before it"),
        ("t.csv", "start,end,words\n1,2,Hi\n", ':2: "text" is missing'),
        ("t.csv", "start,end,text\nsoon,2,Hi\n", ':2: "start" is "soon"; write seconds'),
        ("t.jsonl", '{"start": -1, "end": 2, "text": "Hi"}\n', ':1: "start" is "-1"'),
        ("t.txt", "Hello\n", ": plain text has no times"),
    ],
)
def test_a_fault_in_a_transcript_is_given_its_line_and_cause(name, text, said):
    assert refusal(transcript.read, written(name, text), []).startswith(name + said)


def test_a_table_without_a_header_is_told_a_transcripts_own_columns():
    with pytest.raises(InputError, match=r"said\.csv:1: .* text, start and end"):
        transcript.read(written("said.csv", "0,2,hello\n"), [])


def heard(name, text):
    found = transcript.read(written(name, text), []).lines
    return [(one.heard.start, one.heard.end, one.heard.text) for one in found]


def test_rolling_captions_give_each_word_once_and_a_real_repeat_is_kept():
    cues = [
        ("00:01.000 --> 00:02.000", " \nwe<00:00:01.400><c> can</c>"),
        ("00:02.000 --> 00:02.010", "we can\n "),
        ("00:02.010 --> 00:04.000", "we can\nship<00:00:03.000><c> it</c>"),
        ("00:04.000 --> 00:05.000", "ship it"),
    ]
    text = "WEBVTT\n\n" + "\n\n".join(map("\n".join, cues))
    assert heard("t.vtt", text) == [(1, 2, "we can"), (2.01, 4, "ship it"), (4, 5, "ship it")]


def test_angle_brackets_in_speech_are_not_taken_for_tags():
    said = "Keep it <3 weeks, <budget and >10 users."
    assert heard("t.vtt", f"WEBVTT\n\n{FIRST}\n<v.loud Ann Lee>{said}</v>") == [(0.5, 2.25, said)]


def test_a_cue_with_broken_times_is_not_passed_over():
    path = written("t.srt", f"1\n{FIRST}\nHi\n\n2\n00:00:xx,000 --> 00:00:09,000\nBye\n")
    assert refusal(transcript.read, path, []).startswith("t.srt:6: a cue's times must look like")


@pytest.mark.parametrize(
    ("times", "span"), [("1200\t4000", (1.2, 4)), ("1200\t1204", (1200, 1204))]
)
def test_whole_numbers_are_milliseconds_where_no_speech_could_take_so_many_seconds(times, span):
    assert heard("t.tsv", f"start\tend\ttext\n{times}\tHi\n") == [(*span, "Hi")]


def test_a_wrapped_rule_is_one_rule_and_a_comment_is_no_part_of_it():
    text = (
        "- Alert when I name a price,\n  unless it is public.  # from legal\n"
        "Alert on ticket #12\n Alert on dates\n当我透露薪酬时提醒我，\n  说我自己的不算。"
    )
    assert [one.text for one in rules.read(written("r.txt", text))] == [
        "Alert when I name a price, unless it is public.",
        "Alert on ticket #12",
        "Alert on dates",
        "当我透露薪酬时提醒我，说我自己的不算。",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Sales call\n\nAlert on dates.", "1: looks like a title"),
        ("Alert on dates.\nMoney:\nAlert on prices.", "2: looks like a title"),
        ("Alert when I name a price or\na discount.", "2: may be the rest of the rule on line 1"),
        ("Alert on dates.\n   Hopes do not count.", "2: may be the rest of the rule on line 1"),
    ],
)
def test_a_line_that_may_not_be_a_rule_is_named(text, said):
    assert refusal(rules.read, written("r.txt", text)).startswith(f"r.txt:{said}")


DAMAGED = {**TRANSCRIPTS, "s.yaml": YAML, "rules.txt": "# Mine\n- [a] One,\n  two.\nThree."}
DAMAGED |= {"feature.toml": TABLES}
JUNK = ["", "\n", "\n\n", " ", "-->", "<", "[", "{", '"', ":", "#", "9" * 400, "null", "\n- "]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=400)
@given(
    st.sampled_from(sorted(DAMAGED)),
    st.integers(0, 300),
    st.integers(0, 8),
    st.sampled_from(JUNK) | st.text(max_size=3),
)
def test_a_damaged_file_is_read_or_refused_by_name_but_never_crashes(name, at, cut, junk):
    path = written(name, DAMAGED[name][:at] + junk + DAMAGED[name][at + cut :])
    read = {
        "s.yaml": lambda: scenario.read(path, ()),
        "rules.txt": lambda: rules.read(path),
        "feature.toml": lambda: of_document(toml.read(path)).rules(required=False),
    }.get(name, lambda: transcript.read(path, []))
    said = name
    try:
        read()
    except InputError as error:
        said = str(error)
    assert said.startswith(name)


@pytest.mark.parametrize(("name", "text"), [("t.srt", ""), ("t.csv", "start,end,text\n1,2,\n")])
def test_a_transcript_without_words_is_noted(name, text):
    transcript.read(written(name, text), notes := [])
    assert notes == [f"{name}: holds no speech"]
