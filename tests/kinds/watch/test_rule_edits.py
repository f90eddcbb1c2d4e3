"""An edit changes one rule in the user's file, and nothing else."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fullcount.core.errors import InputError
from fullcount.kinds.watch.files import rule_edits, rules
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.rules import Rule

LINES = """\
# Mine.
- Alert when I promise a date,  # keep 1
  unless I only hope.

# keep 2
[pay] Tell me if I reveal a salary.
  fires: She gets ninety # thousand.
  # keep 3
  quiet: Salaries are private.
[rude] Alert when I swear.
"""
TABLES = """\
# Mine.
kind = "watch"

[[rules]]
text = "Alert when I promise a date, unless I only hope."  # keep 1

# keep 2
[[rules]]
id = "pay"
text = "Tell me if I reveal a salary."
fires = ["She gets ninety # thousand."]
# keep 3
quiet = ["Salaries are private."]

[[rules]]
id = "rude"
text = "Alert when I swear."

[timing]
cooldown_s = 1
"""
INLINE = """\
# Mine.
kind = "watch"
rules = [
  "Alert when I promise a date, unless I only hope.",  # keep 1
  # keep 2
  {id = "pay", text = "Tell me if I reveal a salary.", fires = ["She gets ninety # thousand."], \
quiet = ["Salaries are private."]},
  # keep 3
  {id = "rude", text = "Alert when I swear."},
]
"""


def saved(source):
    Path("feature.toml").write_text('kind = "watch"\n')
    path = Path("rules.txt" if source is LINES else "feature.toml")
    path.write_text(source)
    return path


def read():
    return list(open_folder(Path()).rules())


@pytest.mark.parametrize("source", [LINES, TABLES, INLINE], ids=["lines", "tables", "inline"])
@pytest.mark.parametrize(
    ("index", "change"),
    [
        (0, {"text": "Alert when I name a day."}),
        (0, {"fires": ["By Friday."], "off": True}),
        (1, {"fires": [], "quiet": ["Salaries are private.", 'He said "no" # twice.']}),
        (1, None),
        (2, None),
        (3, Rule("当我道歉时提醒我", quiet=["没关系"])),
    ],
)
def test_one_rule_changes_and_every_comment_stays(source, index, change):
    path = saved(source)
    before = read()
    assert (before[1].fires, before[1].quiet) == (
        ("She gets ninety # thousand.",),
        ("Salaries are private.",),
    )
    was = before[index] if index < 3 else None
    now = replace(was, **change) if isinstance(change, dict) else change
    rule_edits.change_rule(path, was, now)
    assert read() == [*before[:index], *filter(None, [now]), *before[index + 1 :]]
    assert all(comment in path.read_text() for comment in ("Mine", "keep 1", "keep 2", "keep 3"))


@pytest.mark.parametrize("source", [LINES, TABLES], ids=["lines", "tables"])
def test_an_undone_example_leaves_the_file_as_it_was_to_the_byte(source):
    path = saved(source)
    path.write_bytes(before := source.replace("\n", "\r\n").encode())
    path.chmod(0o600)
    rule = read()[1]
    taught = replace(rule, quiet=[*rule.quiet, "Never mind."], off=True)
    rule_edits.change_rule(path, rule, taught)
    rule_edits.change_rule(path, taught, rule)
    assert path.read_bytes() == before
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o600


def test_a_comment_stays_with_the_table_below_it():
    path = saved(TABLES.replace("[timing]", "# keep 4\n[timing]"))
    first, source = read()[0], path.read_text()
    rule_edits.change_rule(path, first, taught := replace(first, quiet=["Maybe."]))
    added = rule_edits.change_rule(path, None, Rule("Alert on cats"))
    assert '["Maybe."]\n\n# keep 2\n[[rules]]' in added.after
    assert 'cats"\n\n# keep 4\n[timing]' in added.after
    assert rule_edits.take_back(path, added)
    rule_edits.change_rule(path, taught, first)
    assert path.read_text().replace(f'id = "{first.id}"\n', "") == source
    assert not rule_edits.take_back(path, added)


def test_an_edit_made_elsewhere_is_never_written_over():
    path = saved(LINES)
    _, pay, rude = read()
    path.write_text(elsewhere := LINES.replace("I swear", "I curse"))
    with pytest.raises(rule_edits.EditedElsewhereError):
        rule_edits.change_rule(path, rude, replace(rude, off=True))
    assert path.read_text() == elsewhere
    rule_edits.change_rule(path, pay, replace(pay, off=True))
    assert [(one.text, one.off) for one in read()[1:]] == [
        (pay.text, True),
        ("Alert when I curse.", False),
    ]


@settings(derandomize=True, max_examples=60, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.sampled_from([LINES, TABLES]), *[st.text('ab #\n\r"\\[]:\u2028', max_size=8)] * 2)
def test_any_text_is_saved_as_it_is_or_not_at_all(source, text, example):
    path = saved(source)
    before = read()
    now = replace(before[0], text=f"Alert on {text}", fires=[example])
    try:
        rule_edits.change_rule(path, before[0], now)
    except InputError:
        assert path.read_text() == source
    else:
        assert read() == [now, *before[1:]]


def test_the_last_rule_is_switched_off_rather_than_deleted():
    Path("r.txt").write_text("[only] Alert on cats\n")
    with pytest.raises(InputError, match="switch the last one off"):
        rule_edits.change_rule(Path("r.txt"), Rule("Alert on cats", id="only"), None)


def test_an_example_above_every_rule_is_refused_with_its_line():
    Path("r.txt").write_text("# Mine\n  fires: Cats!\nAlert on cats\n")
    with pytest.raises(InputError, match=r"r\.txt:2: belongs under a rule"):
        rules.read(Path("r.txt"))
