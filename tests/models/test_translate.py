import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.features import intent_folder, labelled, needs

import fullcount
from fullcount.models.translate import by_argos

APERTIUM = """
[translators.es]
to_english = ["apertium", "-u", "spa-eng"]
from_english = ["apertium", "-u", "eng-spa"]
"""


@pytest.mark.real
def test_apertium_stands_in_front_and_scores_are_split_by_language(evaluate):
    needs(shutil.which("apertium"), "Apertium")
    cases = [
        {**labelled("va a llover mañana", "weather.get"), "lang": "es"},
        labelled("is it raining", "weather.get"),
    ]
    done = evaluate(intent_folder(cases, APERTIUM), "--round-trip", "es", "--no-latency-gate")
    direct, through = done.results
    assert direct["languages"]["es"] == {"total": 1, "correct": 1, "accuracy": 1.0}
    assert "llov" in through["cases"][1]["translated"].lower()


@pytest.mark.real
def test_a_multilingual_encoder_serves_other_languages_from_english_examples():
    folder = intent_folder()
    settings = folder / "feature.toml"
    settings.write_text(settings.read_text().replace('"small"', '"multilingual"'))
    feature = fullcount.load(folder)
    texts = ("увімкни світло", "¿va a llover?", "pon un temporizador")
    assert [feature(text).intent for text in texts] == ["light.on", "weather.get", "timer.set"]


def test_a_round_trip_separates_what_translation_lost(evaluate):
    settings = '[translators.xx]\nto_english = "t.py:back"\nfrom_english = "t.py:there"\n'
    cases = [
        labelled("lamp on", "light.on"),
        labelled("is it raining", "weather.get"),
        labelled("is it snowing", "timer.set"),
    ]
    folder = intent_folder(cases, settings)
    (folder / "t.py").write_text(
        "there = lambda text: text[::-1]\nback = lambda text: "
        "text[::-1].replace('lamp on', 'cheese')\n"
    )
    assert (
        "translation lost 1 and gained 0; the classifier lost 1"
        in evaluate(folder, "--round-trip", "xx").out
    )


def test_a_translator_that_fails_fails_that_call_alone():
    command = f"[{sys.executable!r}, '-c', 'exit(4)']"
    feature = fullcount.load(intent_folder(settings=f"[translators.es]\nto_english = {command}\n"))
    assert "status 4" in feature("hola", lang="es-MX").reason
    assert feature("turn on the light").ok


def test_argos_is_asked_for_the_pack_from_the_language_to_english(monkeypatch):
    def language(code):
        pack = SimpleNamespace(translate=lambda text: "turn on the light")
        return SimpleNamespace(
            code=code, get_translation=lambda to: pack if to.code == "en" else None
        )

    module = SimpleNamespace(get_installed_languages=lambda: [language("en"), language("uk")])
    monkeypatch.setitem(sys.modules, "argostranslate.translate", module)
    tables = "".join(f'[translators.{code}]\nto_english = "argos"\n' for code in ("uk", "de"))
    feature = fullcount.load(Path(intent_folder(settings='language = "uk"\n' + tables)))
    assert feature("увімкни світло").intent == "light.on"
    with pytest.raises(fullcount.FullcountError, match="translate-de_en"):
        feature("Licht an", lang="de")


def test_argos_splits_sentences_without_its_own_splitters_which_use_the_network(monkeypatch):
    def pack():
        return SimpleNamespace(underlying=SimpleNamespace(sentencizer="goes to the network"))

    route = SimpleNamespace(t1=pack(), t2=pack(), translate=str)
    languages = [SimpleNamespace(code=c, get_translation=lambda _: route) for c in ("uk", "de")]
    module = SimpleNamespace(get_installed_languages=lambda: languages)
    monkeypatch.setitem(sys.modules, "argostranslate.translate", module)
    by_argos("uk", "de")
    for leg in (route.t1, route.t2):
        split = leg.underlying.sentencizer.split_sentences(
            "Call Dr. Lee at 3.30 today. Now! 好。是"
        )
        assert split == ["Call Dr. Lee at 3.30 today.", "Now!", "好。", "是"]
