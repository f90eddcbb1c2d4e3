import contextlib
import csv
import io
import json
import time
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fullcount.core.errors import InputError
from fullcount.core.shape import Shape
from fullcount.files import cases
from fullcount.files.repeats import Repeats
from fullcount.kinds.intent.folder import SHAPE

KNOWN = replace(SHAPE, labels=("light.on", "timer.set"), params=("level",))
CLEAN = [
    ("café light on, please", {"intent": "light.on", "params": {"level": 5}}),
    ('no "timer"', {"intent": "timer.set"}),
]
ROWS = [{"text": text, "expected": expected} for text, expected in CLEAN]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = 'text,intent,level\n"café light on, please",light.on,5\n"no ""timer""",timer.set,\n'
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(name, content, shape=KNOWN, notes=None):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = cases.read(Path(name), shape, [] if notes is None else notes)
    return [(case.text, case.expected) for case in found]


def workbook(*rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


SAVED = {
    "plain.jsonl": LINES,
    "bom.jsonl": LINES.encode("utf-8-sig"),
    "wide.jsonl": LINES.encode("utf-16"),
    "wide-without-mark.jsonl": LINES.encode("utf-16-le"),
    "blank-lines.jsonl": "\r\n" + LINES.replace("\n", " \r\n\r\n").rstrip(),
    "list.jsonl": json.dumps(ROWS, indent=2),
    "lines.json": LINES,
    "wrapped.json": json.dumps({"note": "[x]", "cases": ROWS}, indent=2),
    "flat.json": json.dumps(
        [
            {"Utterance": t, "Intent": e["intent"].upper(), "params": e.get("params")}
            for t, e in CLEAN
        ]
    ),
    "list.yaml": yaml.safe_dump(ROWS),
    "plain.csv": CSV,
    "pasted.csv": CSV.replace("é ", "e\u0301\u00a0").replace("5", "\uff15"),
    "exponent.csv": CSV.replace("5", "5E+00"),
    "western.CSV": CSV.replace("\n", "\r").encode("cp1252"),
    "titled.csv": "sep=;\nMy cases;;\n;;\n Phrase ; LABEL ;params\n"
    "café light on, please ; Light.On ;level=5\n;;\n"
    '"no ""timer""";timer.set\n',
    "plain.tsv": "text\tintent\tparams.level\n"
    'café light on, please\tlight.on\t5\nno "timer"\ttimer.set\t\n',
    "titled.xlsx": workbook(
        ["My cases"],
        [],
        [None, "Text", "Intent", "Level"],
        [None, CLEAN[0][0], "light.on ", 5.0],
        [],
        [None, CLEAN[1][0], "timer.set"],
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name):
    assert read(name, SAVED[name]) == CLEAN


def test_an_encoding_that_had_to_be_guessed_is_named(caplog):
    read("plain.csv", CSV.replace("é", "e"))
    read("sure.csv", CSV.encode("utf-16"))
    read("guessed.csv", CSV.encode("cp1252"))
    assert [said.split(";")[0] for said in caplog.messages] == ["guessed.csv: read as Windows-1252"]


def test_every_bad_line_is_reported_at_once_with_a_suggestion():
    lines = [
        '{"text": "a", "expected": {"intent": "light.on"}}',
        '{"txet": "b", "expected": {"intent": "light.on"}}',
        '{"text": "c", "expected": {}}',
        '{"text": "d", "expected": {"intent": "ligth.on"}}',
        '{"text": "e", "expected": {"intnet": "light.on"}}',
        '{"text": \u201cf\u201d}',
        '{"text": " ", "expected": "light.on"}',
    ]
    with pytest.raises(InputError) as caught:
        read("c.jsonl", "\n".join(lines))
    assert str(caught.value).split("\n") == [
        'c.jsonl:2: has no "text"; did you mean "text" for "txet"?',
        'c.jsonl:3: "expected" has no "intent"',
        'c.jsonl:4: unknown intent "ligth.on"; did you mean "light.on"?',
        'c.jsonl:5: "expected" has an unknown key "intnet"; did you mean "intent"?',
        'c.jsonl:6: not valid JSON: \u201c at column 10; JSON takes straight double quotes (")',
        'c.jsonl:7: "text" is empty',
    ]


BROKEN = {
    "a.csv": ("text,intent\nlamp on, please,light.on\n", "a.csv:2: has 3 cells"),
    "b.csv": ('text,intent\n"lamp,light.on\nmore,light.on\n', "b.csv:2: a quote is never closed"),
    "c.csv": ("lamp on,light.on\n", "no header row"),
    "d.csv": ("text,intent,Text\na,light.on,b\n", 'two columns are named "text"'),
    "e.csv": (b"text,intent\n" + bytes(range(256)), "e.csv: is not text"),
    "f.json": ('[\n{"text": "a", "expected": "light.on"},\n{"text": "b"}\n]', "f.json:3: has no"),
    "g.yaml": ("- text: a\n\tintent: b\n", "g.yaml:2: not valid YAML"),
    "h.yaml": ("- &a [*a]\n", "nesting limit"),
    "i.xlsx": (b"not a zip", "not a readable xlsx"),
    "j.jsonl": ('{"text": "' + "x" * 4_000_001, "line limit"),
    "k.jsonl": ('{"text": ' + "[" * 5000, "nesting limit"),
    "m.csv": ("text,intent,level\nhi,light.on,#DIV/0!\n", "m.csv:2: .* spreadsheet error"),
    "n.jsonl": ("```json\n{}\n```", "Markdown fence"),
    "l.docx": ("words", "unknown format"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_what_cannot_be_read_is_refused_with_its_cause(name):
    with pytest.raises(InputError, match=BROKEN[name][1]):
        read(name, BROKEN[name][0])


def test_other_columns_can_be_named_and_the_rest_is_metadata():
    Path("c.csv").write_text("Said,Meant,text,Language\nlamp on,light.on,a remark,es\n")
    (case,) = cases.read(
        Path("c.csv"), replace(KNOWN, columns={"text": "said", "intent": "Meant"}), []
    )
    assert (case.text, case.expected, case.meta) == (
        "lamp on",
        {"intent": "light.on"},
        {"text": "a remark", "lang": "es"},
    )


def test_cells_take_the_type_of_their_field():
    shape = Shape(fields={"code": "string", "urgent": "boolean", "price": "number"})
    assert read("c.csv", "ticket;code;urgent;price\nhi;12;Yes;3,5\n", shape) == [
        ("hi", {"code": "12", "urgent": True, "price": 3.5})
    ]


def test_yaml_keeps_words_and_times_as_text():
    found = read("c.yaml", "- text: no\n  intent: on\n  params: {at: 07:30, n: 5}\n", SHAPE)
    assert found == [("no", {"intent": "on", "params": {"at": "07:30", "n": 5}})]


def test_rasa_entities_and_synonyms_become_params():
    notes = []
    rasa = (
        "version: '3.1'\nnlu:\n- intent: fly\n  examples: |\n    - to [NYC](city)\n"
        '    - to [the capital]{"entity": "city", "value": "Oslo"} now\n'
        "- synonym: New York\n  examples: |\n    - NYC\n- regex: zip\n  examples: |\n    - x\n"
    )
    assert read("nlu.yml", rasa, SHAPE, notes) == [
        ("to NYC", {"intent": "fly", "params": {"city": "New York"}}),
        ("to the capital now", {"intent": "fly", "params": {"city": "Oslo"}}),
    ]
    assert notes == ['nlu.yml:10: passed over the regex "zip"']


def test_a_label_that_the_feature_lacks_is_kept_and_noted():
    notes = []
    assert read("c.csv", "text,intent\nhi,greeting\n", notes=notes) == [
        ("hi", {"intent": "greeting"})
    ]
    assert 'has no intent "greeting"' in notes[0]


def test_duplicates_and_conflicts_are_pointed_out():
    Path("c.csv").write_text("text,intent\nLamp on,a\nlamp on!,a\nlamp on,b\n")
    repeats = Repeats("intent")
    for case in cases.read(Path("c.csv"), SHAPE, []):
        repeats.add(case)
    assert repeats.notes("case") == [
        'c.csv:3: "lamp on!" is a duplicate of line 2',
        'c.csv:4: "lamp on" has a conflicting label on line 2',
    ]


def written(texts, **dialect):
    table = io.StringIO()
    csv.writer(table, **dialect).writerows([("text", "intent"), *((t, "light.on") for t in texts)])
    return table.getvalue()


@settings(in_one_folder, max_examples=300)
@given(
    st.lists(st.text("a ,;\"\t\n|\\'é", min_size=1).filter(str.strip), max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["\r\n", "\n"]),
)
def test_any_text_survives_a_table(texts, separator, quoting, ending):
    table = written(texts, delimiter=separator, quoting=quoting, lineterminator=ending)
    assert [text for text, _ in read("c.csv", table)] == [text.strip() for text in texts]


@pytest.mark.parametrize(
    "dialect",
    [
        {"escapechar": "\\", "doublequote": False},
        {"escapechar": "\\", "quoting": csv.QUOTE_NONE},
        {"quotechar": "'"},
        {"quotechar": "'", "quoting": csv.QUOTE_ALL},
    ],
)
def test_pythons_other_ways_to_quote_are_read(dialect):
    texts = ['say "on", now', "it's dark", '"Lamp" on', "C:\\lamps"]
    assert [text for text, _ in read("c.csv", written(texts, **dialect))] == texts


@pytest.mark.parametrize(
    ("cell", "text"), [('"Lamp" on', '"Lamp" on'), ('"lamp on', '"lamp on'), ('"lamp" ', "lamp")]
)
def test_between_tabs_a_quote_is_text_unless_it_wraps_the_cell(cell, text):
    assert read("c.tsv", f"text\tintent\n{cell}\tlight.on\n")[0][0] == text


def test_an_empty_table_has_no_cases():
    assert read("c.csv", "") == read("c.tsv", "\n\n") == []


def test_a_header_with_a_wrapped_cell_is_found():
    assert read("c.csv", '"seen\nby",text,intent\nme,a,light.on\n') == [
        ("a", {"intent": "light.on"})
    ]


@pytest.mark.parametrize("indent", ["\t", 1])
def test_a_record_of_json_has_its_line_whatever_the_texts_above_it_hold(indent):
    rows = [{"text": "\U0001f4a1 \x7f \\ # [", "expected": "light.on"}, {"text": "b"}]
    with pytest.raises(InputError, match=r"c\.json:7: has no"):
        read("c.json", json.dumps({"cases": rows}, indent=indent))


@settings(in_one_folder, max_examples=400)
@given(
    st.sampled_from(sorted(SAVED)),
    st.integers(0, 300),
    st.integers(0, 8),
    st.binary(max_size=4) | st.sampled_from([b"[", b'"', b"null", b"{}", b"\n- "]),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, at, cut, junk):
    content = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    found = []
    with contextlib.suppress(InputError):
        found = read(name, content[:at] + junk + content[at + cut :])
    assert all(text and isinstance(expected["intent"], str) for text, expected in found)


@pytest.mark.parametrize("column", ["Ticket #,10400", "Ticket,INC-0042", "Request,#77"])
def test_reference_numbers_are_not_taken_for_the_texts(column):
    name, number = column.split(",")
    table = f"{name},Details,Category\n{number},lamp on,light.on\n"
    with pytest.raises(InputError, match=f'"{name}" holds reference numbers.*--columns text='):
        read("c.csv", table)
    named = replace(KNOWN, columns={"text": "Details"})
    assert read("c.csv", table, named) == [("lamp on", {"intent": "light.on"})]


def test_two_stray_quotes_do_not_make_one_case_of_several_rows():
    with pytest.raises(InputError, match=r"c\.csv:3: a quote opens here .* down to line 5"):
        read("c.csv", 'text,intent\na,light.on\n"b,timer.set\nc,light.on\n5 by 7",timer.set\n')


@pytest.mark.parametrize(
    "text", ["Hi,\nlamp on", "Hello, team\n\nlamp on, please\nthanks", "red,green\nblue"]
)
def test_a_text_of_several_lines_is_one_case(text):
    assert read("c.csv", f'text,intent\n"{text}",light.on\n') == [(text, {"intent": "light.on"})]


def test_a_formula_without_a_saved_value_is_named():
    with pytest.raises(InputError, match=r"c\.xlsx\[Sheet\]: cell C2 is a formula"):
        read("c.xlsx", workbook(["text", "intent", "level"], ["dim", "light.on", "=2+3"]))


def test_a_merged_cell_serves_each_of_its_rows_and_a_hidden_sheet_is_not_read():
    data = workbook(["text", "intent", "level"], ["a", "light.on", 5], ["b"], ["c", "timer.set"])
    book, notes = openpyxl.load_workbook(io.BytesIO(data)), []
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("C2:C3")
    book.save(saved := io.BytesIO())
    on = {"intent": "light.on", "params": {"level": 5}}
    found = read("c.xlsx", saved.getvalue(), notes=notes)
    assert found == [("a", on), ("b", on), ("c", {"intent": "timer.set"})]
    assert notes == ['c.xlsx: the sheet "Sheet Copy" is hidden, and was not read']


def level(cell, separator):
    table = 'text,intent,level\na,light.on,"@"\n'.replace(",", separator).replace("@", cell)
    return read("c.csv", table)[0][1]["params"]["level"]


@pytest.mark.parametrize(
    ("cell", "separator", "value"),
    [
        ("2,500", ",", 2500),
        ("1,234,567.5", ",", 1234567.5),
        ("3.142", ",", 3.142),
        ("0.250", ",", 0.25),
        ("1.234,5", ";", 1234.5),
        ("21,5", ";", 21.5),
        ("21,5", "\t", 21.5),
        ("1\u00a0200", "\t", 1200),
        ("555 123 456", "\t", "555 123 456"),
        ("2.5000", ";", 2.5),
        ("192.168.100.200", ",", "192.168.100.200"),
    ],
)
def test_a_number_is_read_with_its_thousands_marks(cell, separator, value):
    assert level(cell, separator) == value


@pytest.mark.parametrize(("cell", "separator"), [("2.500", ","), ("2.500", ";"), ("2,500", ";")])
def test_a_number_that_could_be_read_in_two_ways_is_refused(cell, separator):
    with pytest.raises(InputError, match=r"c\.csv:2: .* could be 2500 or 2\.5;"):
        level(cell, separator)


def test_a_param_counts_beside_a_label_and_is_noted_beside_a_whole_answer():
    notes = []
    table = 'text,expected,level\na,light.on,5\nb,"{""intent"": ""light.on""}",5\n'
    assert read("c.csv", table, notes=notes) == [
        ("a", {"intent": "light.on", "params": {"level": 5}}),
        ("b", {"intent": "light.on"}),
    ]
    assert notes == [
        'c.csv:3: "level" is kept as metadata, and not scored; to score it, move it into "expected"'
    ]


def test_a_rasa_example_full_of_unclosed_brackets_is_read_quickly():
    began, text = time.process_time(), "[a][{" * 20_000
    assert read("n.yml", f"nlu:\n- intent: a\n  examples: |\n    - {text}", SHAPE)[0][0] == text
    assert time.process_time() - began < 2


def test_a_cell_that_ends_in_a_line_end_is_read():
    table = 'intent,text\nlight.on,"lamp on\n"\nlight.on,"hall on\n"\n'
    assert [text for text, _ in read("c.csv", table)] == ["lamp on", "hall on"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["włącz światło w łazience", "zaświeć żarówkę nad łóżkiem"]),
        ("cp1251", ["увімкни світло у вітальні", "запали лампу біля ліжка"]),
        ("cp1252", ["allume la lumière du séjour", "éclaire l'entrée, s'il te plaît"]),
        ("cp1252", ["Küchenlicht an", "mach es draußen heller"]),
        ("shift_jis", ["居間の電気をつけて", "寝室の照明をオンにしてください"]),
        ("gbk", ["打开客厅的灯", "请把卧室的台灯打开"]),
    ],
)
def test_a_table_that_windows_saved_reads_in_any_packs_language(encoding, texts):
    table = "text;intent\n" + "".join(f"{text};light.on\n" for text in texts)
    assert [text for text, _ in read("c.csv", table.encode(encoding))] == texts


def test_a_named_column_that_is_missing_is_an_error():
    with pytest.raises(InputError, match=r'c\.csv:2: no column is named "Sayd"'):
        read("c.csv", "text,Said,intent\na,b,light.on\n", replace(KNOWN, columns={"text": "Sayd"}))


JOINED = {
    "c.csv": "Title,Body,intent\nLamp,It is dark,light.on\n,Too dark,light.on\nDark, ,light.on\n",
    "c.yaml": "- {title: Lamp, body: It is dark, intent: light.on}\n"
    "- {body: Too dark, intent: light.on}\n- {title: Dark, body: null, intent: light.on}\n",
}


@pytest.mark.parametrize("name", JOINED)
def test_columns_are_joined_into_the_text_without_the_empty_ones(name):
    found = read(name, JOINED[name], replace(KNOWN, columns={"text": "title+body"}))
    assert [text for text, _ in found] == ["Lamp\n\nIt is dark", "Too dark", "Dark"]


@pytest.mark.parametrize("name", JOINED)
def test_a_joined_column_that_is_missing_is_an_error(name):
    with pytest.raises(InputError, match=r'no column is named "bodie", for the text'):
        read(name, JOINED[name], replace(KNOWN, columns={"text": "title+bodie"}))


def test_a_column_may_have_a_plus_in_its_own_name():
    found = read("c.csv", "Q+A,Q,intent\na,b,light.on\n", replace(KNOWN, columns={"text": "q+a"}))
    assert found == [("a", {"intent": "light.on"})]


def test_records_have_to_hold_a_key_that_was_named_for_them_but_not_one_for_another_file():
    assert read("c.jsonl", LINES, replace(KNOWN, columns={"text": "Said"})) == CLEAN
    with pytest.raises(InputError, match=r'c\.jsonl:1: no column is named "Said"'):
        list(cases.read(Path("c.jsonl"), KNOWN, [], {"text": "Said"}))


def test_a_repeated_column_that_nothing_uses_does_no_harm():
    table = "Tag,Tag,text,intent\nx,y,lamp on,light.on\n"
    assert read("c.csv", table) == [("lamp on", {"intent": "light.on"})]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_few_control_characters_do_not_make_a_table_binary(encoding):
    pasted = "\x1b[31mERROR\x1b[0m in the " + ("hall" if encoding == "ascii" else "café")
    texts = [*(f"turn on the lamp in room {n}" for n in range(40)), pasted]
    table = "text,intent\n" + "".join(f"{text},light.on\n" for text in texts)
    assert [text for text, _ in read("c.csv", table.encode(encoding))] == texts


def test_params_are_scored_for_a_feature_that_declares_no_fields():
    found = read("c.csv", "text,Intent,params\nfind 7,lookup,code=7\n", Shape())
    assert found == [("find 7", {"intent": "lookup", "params": {"code": 7}})]


@pytest.mark.parametrize("shape", [Shape(), KNOWN])
@pytest.mark.parametrize("intent", ["Intent", "expected.intent"])
def test_a_row_of_totals_is_no_case_whether_or_not_the_feature_declares_fields(shape, intent):
    with pytest.raises(InputError, match=r'c\.csv:3: has no "intent"'):
        read("c.csv", f"text,{intent},params.level\ndim it,light.on,7\nTotal,,7\n", shape)


def test_a_heading_in_capitals_names_a_functions_intent():
    found = read("c.csv", "Text,Expected Intent,Expected Params\na,find,code=7\n", Shape())
    assert found == [("a", {"intent": "find", "params": {"code": 7}})]


def test_a_label_is_read_beside_the_fields_of_a_feature_that_declares_only_that():
    found = read("c.csv", "text,Intent,expected.target\na,on,b\n", Shape(label_field="intent"))
    assert found == [("a", {"intent": "on", "target": "b"})]


@pytest.mark.parametrize(("shape", "column"), [(Shape(), "needs_human"), (KNOWN, "Arguments")])
def test_a_column_that_could_be_part_of_the_answer_is_said_not_to_be_scored(shape, column):
    notes = []
    read("c.csv", f"text,intent,{column},lang\na,light.on,b,en\n", shape, notes)
    assert [note.split(";")[0] for note in notes] == [f'c.csv:2: not scored: "{column}"']


def test_whatever_is_passed_over_is_noted():
    notes = []
    Path("c.jsonl").write_text('{"text": "a", "expected": {"intent": "x"}, "slots": {"n": 1}}')
    Path("n.yml").write_text(
        "nlu:\n- intent: x\n  examples: |\n    - [tea](drink) or [gin](drink)\n"
    )
    for name in ("c.jsonl", "n.yml"):
        list(cases.read(Path(name), Shape(), notes))
    assert ['not scored: "slots"' in notes[0], '"gin" was passed over' in notes[1]] == [True] * 2
