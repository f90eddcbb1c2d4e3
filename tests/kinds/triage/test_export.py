import csv
import json
from pathlib import Path

import pytest
from support.features import write_lines
from support.tickets import rows

import fullcount


def export(head, more=(), count=60):
    with Path("export.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(head)
        for n, row in enumerate(rows(count)):
            subject, body = row["text"][:20].strip(), f"<p>{row['text']}</p><p>Thanks,<br>A.</p>"
            category = row["expected"]["category"]
            table.writerow([n, subject, body, category, "High", "someone@example.com"])
        table.writerows(more)
    return "export.csv"


def written():
    names = ("examples.jsonl", "cases.jsonl")
    return [json.loads(line) for n in names for line in Path("desk", n).read_text().splitlines()]


@pytest.mark.parametrize(
    ("head", "options"),
    [
        ("Id,Subject,Description,Group,Priority,Requester", []),
        ("id,Summary,Description,Issue Type,priority,Reporter", []),
        ("Ticket ID,Ticket Subject,Ticket Description,Ticket Type,Priority,Email", []),
        ("Nr,Betreff,Beschreibung,Queue,Prio,Von", []),
        ("no,kopf,inhalt,fach,priority,wer", ["--columns", "text=kopf+inhalt,category=fach"]),
    ],
)
def test_an_export_becomes_cleaned_tickets_with_a_category_and_nothing_else(cli, head, options):
    assert cli("init", "triage", "desk", "--from", export(head.split(",")), *options).code == 0
    wanted = {f"{r['text'][:20].strip()}\n\n{r['text']}": r["expected"] for r in rows(60)}
    assert {row["text"]: row["expected"] for row in written()} == wanted
    assert all(row.keys() == {"id", "text", "expected"} for row in written())


def test_tickets_with_no_category_or_text_are_left_out_with_a_note(cli):
    more = [[98, "Hello", "Anyone there?", "", "", ""], [99, "", "", "billing", "", ""]]
    source = export(["id", "subject", "body", "category", "priority", "from"], more)
    done = cli("init", "triage", "desk", "--from", source)
    assert (done.code, len(written())) == (0, 60)
    assert "left out 2 tickets" in done.err
    assert "export.csv:62" in done.err


def test_columns_that_cannot_be_told_are_asked_for(cli):
    done = cli("init", "triage", "desk", "--from", export(["a", "subject", "c", "d", "e", "f"]))
    assert (done.code, Path("desk").exists()) == (2, False)
    assert "--columns category=NAME; it has a, subject, c, d, e, f" in done.err


def test_lines_of_json_keep_every_label(cli):
    cli("init", "triage", "starter")
    assert cli("init", "triage", "desk", "--from", "starter/examples.jsonl").code == 0
    assert all(len(row["expected"]) == 4 for row in written())


@pytest.mark.real
def test_two_commands_take_an_export_to_a_gated_feature(cli, evaluate):
    source = export(["id", "subject", "body", "category", "priority", "from"], count=240)
    cli("init", "triage", "desk", "--from", source)
    done = evaluate("desk")
    assert (done.code, done.first["promised_precision"], done.first["leaked"]) == (0, 0.95, 0)
    assert done.first["automated_rate"] > 0.8


def test_a_body_that_the_first_ticket_lacks_is_still_read(cli):
    tickets = [
        {"title": "Bare", "label": "bug"},
        {"title": "Crash", "body": "On start", "label": "bug"},
    ]
    cli("init", "triage", "desk", "--from", write_lines("issues.jsonl", tickets))
    assert {row["text"] for row in written()} == {"Bare", "Crash\n\nOn start"}


def test_a_ticket_keeps_the_id_that_the_desk_gave_it(cli):
    head = ["Ticket ID", "Subject", "Description", "Group", "Priority", "Email"]
    cli("init", "triage", "desk", "--from", export(head))
    assert sorted(int(row["id"]) for row in written()) == list(range(60))


def test_harvested_tickets_are_taught_as_they_were_written_and_stay_private(cli):
    cli("init", "triage", "desk", "--from", export(["id", "subject", "body", "group", "a", "b"]))
    texts = {'Qwerty zorp\n\nblim\tflorp, "x"', "5 zorps\nblim", "'tis a=b in C:\\new"}
    texts |= {"-5 zorps", "@zorp blim", "' =florp", "'+' zorps"}
    with fullcount.load("desk", log="calls.jsonl") as desk:
        assert all(desk(text).output["needs_human"] for text in sorted(texts))
    assert cli("harvest", "calls.jsonl", "--out", "review.csv").code == 0
    drafted = Path("review.csv").read_text(encoding="utf-8")
    Path("review.csv").write_text(drafted.replace('","","",', '","billing","",'), encoding="utf-8")
    assert cli("correct", "desk", "--from", "review.csv").code == 0
    taught = Path("desk/corrections.jsonl").read_text().splitlines()
    assert {json.loads(line)["text"] for line in taught} == texts
    cli("eval", "desk", "--tag", "run", "--runs-dir", "kept")
    holders = [*Path("desk").glob("*.jsonl"), Path("kept/run")]
    assert [path.stat().st_mode & 0o077 for path in holders] == [0] * 4
