"""Rules, scenarios and timed transcripts, as people and their tools save them."""

import json
from pathlib import Path

import pytest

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


def refusal(read, *given):
    with pytest.raises(InputError) as raised:
        read(*given)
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
    as_json = json.dumps(yaml_rows.documents(written("plain.yaml", YAML))[0], ensure_ascii=False)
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
