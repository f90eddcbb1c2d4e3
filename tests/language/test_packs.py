"""A language is one more folder, and changes no other file."""

import re

import pytest
from support.features import ROOT, intent_folder, labelled

import fullcount
from fullcount import language
from fullcount.commands import cues, lexicon
from fullcount.commands.refusal import REASONS
from fullcount.core.errors import InputError
from fullcount.core.home import Home
from fullcount.kinds.home import templates
from fullcount.kinds.home.intents import SORTS
from fullcount.kinds.home.phrasing import Phrasing
from fullcount.kinds.home.questions.facts import MEASURES
from fullcount.kinds.watch import claims, wording
from fullcount.language import pack
from fullcount.language.asides import HARMLESS, REQUEST
from fullcount.language.numbers import Numbers

COMMANDS = """
source = "A test."
numbers.spelt = { twee = 2, tien = 10 }
clock.seconds = { 60 = "minuut minute" }
"""
CUES = """
source = "A test."
[cues]
article = "die"
glue = "in, op, vir"
not = "nie, nooit"
polite = "asseblief, kan jy"
"""
RULES = r"""
source = "A test."
telltale = '\b(?:ek|waarsku)\b'
asking = '^waarsku my as'
speaker = "ek"
person = '^ek\b'
[claims]
act = "Die spreker{}."
topic = "Die spreker noem {}."
exception = "Dit gaan oor {}."
"""


@pytest.fixture
def afrikaans(tmp_path, monkeypatch):
    """The smallest pack for intents. The Swedish one of docs/languages.md lies beside it."""
    folder = tmp_path / "packs" / "af"
    folder.mkdir(parents=True)
    page = (ROOT / "docs" / "languages.md").read_text(encoding="utf-8")
    (folder.parent / "sv").mkdir()
    for name, written in re.findall(r"`(sv/\w+\.toml)`:\n\n```text\n(.*?)```", page, re.DOTALL):
        (folder.parent / name).write_text(written, encoding="utf-8")
    (folder / "commands.toml").write_text(COMMANDS)
    (folder / "home.toml").write_text(CUES)
    (folder / "rules.toml").write_text(RULES)
    monkeypatch.setattr(language, "__path__", [*language.__path__, str(folder.parent)])
    pack.having.cache_clear()
    yield folder
    pack.having.cache_clear()


@pytest.mark.usefixtures("afrikaans")
def test_a_new_pack_brings_numbers_and_the_rule_for_actions():
    examples = [
        *(labelled(f"stel die wekker vir {n} minute", "timer", seconds=60 * n) for n in (3, 5, 7)),
        *(labelled(text, "open") for text in ("oopmaak die deur", "maak die deur oop", "deur oop")),
    ]
    settings = 'language = "af-ZA"\n[params]\nseconds = "duration"\n[intents.open]\naction = true\n'
    feature = fullcount.load(intent_folder(settings=settings, examples=examples))
    assert feature("stel die wekker vir tien minute").params == {"seconds": 600}
    assert feature("maak die deur oop asseblief").output == {"intent": "open", "params": {}}
    assert feature("maak die deur nie oop nie").output["declined"]["reason"] == "negated"


@pytest.mark.usefixtures("afrikaans")
def test_a_new_pack_reads_a_watchers_rule():
    (trigger,) = wording.read("waarsku my as ek vloek").triggers
    assert claims.plain(trigger) == "Die spreker vloek."


@pytest.mark.usefixtures("afrikaans")
def test_a_new_pack_serves_a_home_with_no_refitting(cli):
    assert cli("init", "home", "hem").code == 0
    home, lamp = fullcount.load("hem"), {"id": "light.tak", "name": "Taklampa", "area": "k"}
    home.set_home({"areas": [{"id": "k", "name": "Kök"}], "entities": [lamp]})

    def calls(text):
        return [(one["intent"], *one["targets"]) for one in home(text, lang="sv").output["calls"]]

    assert calls("släck ljuset i köket") == [("HassTurnOff", "light.tak")]
    assert calls("kan du tända taklampan") == [("HassTurnOn", "light.tak")]
    assert calls("tänd inte taklampan") == calls("tänd taklampan klockan sju") == []
    assert calls("är taklampan tänd") == [("HassGetState", "light.tak")]
    assert calls("sätt en timer på tio minuter") == [("HassStartTimer",)]
    assert "Taklampa" in home("vilka lampor är tända", lang="sv").output["reply"]
    # It has no replies, so Home Assistant's are used, and not English ones.
    assert home("blubb", lang="sv").output["reply"] == templates.load("sv").errors["no_intent"]


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("of verb", 'did you mean "off"'),
        ("kind:webcam", "Adding a kind of device"),
        ("state:close", "closed"),
    ],
)
def test_a_wrong_cue_is_refused_with_its_file_and_what_to_do(afrikaans, key, advice):
    (afrikaans / "home.toml").write_text(f'source = "A test."\n[cues]\n"{key}" = "af"\n')
    with pytest.raises(InputError, match=rf"home\.toml.*{key}.*{advice}"):
        lexicon.of("af")


def test_every_kind_that_a_pack_may_name_means_something_to_a_home():
    assert SORTS.keys() == cues.KINDS
    assert MEASURES.keys() == cues.CHOICES["measure"]


def test_a_reply_with_a_value_that_it_is_not_given_names_its_file(afrikaans):
    (afrikaans / "home.toml").write_text('source = "A test."\nreplies.more = "{ding} meer"\n')
    with pytest.raises(InputError, match=r'home\.toml: the reply "more" may hold \{count\}'):
        Phrasing(Home(), lexicon.of("af")).say("more", count=2)


@pytest.mark.parametrize("pattern", ["^[ld]'", "^[ld](?=')"])
def test_an_elided_word_is_cut_whether_or_not_the_pattern_has_the_apostrophe(pattern):
    tokens = Numbers(elision=re.compile(pattern)).tokens("l'avviso")
    assert [token.text for token in tokens] == ["l", "avviso"]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('words.determiner = "de"', "determiner"),
        ('names.stemmer = "italiano"', '"italiano".*italian,'),
        ('numbers.locale = "italian"', 'no locale is "italian"'),
    ],
)
def test_a_wrong_key_or_value_is_refused_with_the_files_name(afrikaans, line, named):
    (afrikaans / "commands.toml").write_text(f'source = "A test."\n{line}\n')
    with pytest.raises(InputError, match=rf"commands\.toml.*{named}"):
        _ = pack.for_commands("af").grammar


@pytest.mark.parametrize(
    ("code", "found"),
    [("EN_us", "en"), (None, "en"), ("enm", None), ("zh-CN", "zh"), ("tlh", None)],
)
def test_a_pack_for_commands_is_found_by_its_whole_code(code, found):
    assert getattr(pack.for_commands(code), "code", None) == found


def test_the_english_samples_have_labels_that_the_output_knows():
    assert {sample.label for sample in pack.default().asides} <= {HARMLESS, REQUEST, *REASONS}
