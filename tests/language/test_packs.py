"""A language is one more folder, and changes no other file."""

import re

import pytest
from support.features import ROOT, intent_folder, labelled

import fullcount
from fullcount import language
from fullcount.core.errors import InputError
from fullcount.kinds.intent.refusal import REASONS
from fullcount.kinds.watch import claims, wording
from fullcount.language import pack
from fullcount.language.asides import HARMLESS, REQUEST

RULES = r"""
source = "A test."
telltale = '\b(?:ik|waarschuw)\b'
asking = '^waarschuw me als'
speaker = "ik"
person = '^ik\b'
[claims]
act = "De spreker{}."
topic = "De spreker noemt {}."
exception = "Dit gaat over {}."
"""


@pytest.fixture
def dutch(tmp_path, monkeypatch):
    """The pack that docs/languages.md shows."""
    folder = tmp_path / "packs" / "nl"
    folder.mkdir(parents=True)
    page = (ROOT / "docs" / "languages.md").read_text(encoding="utf-8")
    (folder / "commands.toml").write_text(re.search(r"```text\n(.*?)```", page, re.DOTALL)[1])
    (folder / "rules.toml").write_text(RULES)
    monkeypatch.setattr(language, "__path__", [*language.__path__, str(folder.parent)])
    pack.having.cache_clear()
    yield folder
    pack.having.cache_clear()


@pytest.mark.usefixtures("dutch")
def test_a_new_pack_brings_numbers_and_the_rule_for_actions():
    examples = [
        *(labelled(f"zet een wekker op {n} minuten", "timer", seconds=60 * n) for n in (3, 5, 7)),
        *(labelled(text, "open") for text in ("open de deur", "maak de deur open", "deur open")),
    ]
    settings = 'language = "nl-BE"\n[params]\nseconds = "duration"\n[intents.open]\naction = true\n'
    feature = fullcount.load(intent_folder(settings=settings, examples=examples))
    assert feature("zet een wekker op tien minuten").params == {"seconds": 600}
    assert feature("maak de deur open alsjeblieft").output == {"intent": "open", "params": {}}
    assert feature("maak de deur niet open").output["declined"]["reason"] == "negated"


@pytest.mark.usefixtures("dutch")
def test_a_new_pack_reads_a_watchers_rule():
    assert claims.trigger(wording.read("waarschuw me als ik vloek")) == "De spreker vloek."


def test_a_wrong_key_is_refused_with_the_files_name(dutch):
    (dutch / "commands.toml").write_text('source = "A test."\n[words]\ndeterminer = "de"\n')
    with pytest.raises(InputError, match=r"commands\.toml.*determiner"):
        _ = pack.for_commands("nl").grammar


@pytest.mark.parametrize(
    ("code", "found"), [("EN_us", "en"), (None, "en"), ("enm", None), ("zh", None)]
)
def test_a_pack_for_commands_is_found_by_its_whole_code(code, found):
    assert getattr(pack.for_commands(code), "code", None) == found


def test_the_english_samples_have_labels_that_the_output_knows():
    assert {sample.label for sample in pack.default().asides} <= {HARMLESS, REQUEST, *REASONS}
