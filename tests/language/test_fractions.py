"""Fractions and durations in every language. The wording is model-written."""

import re

import pytest

from fullcount.language import pack

DURATIONS = {
    "en": "a minute and a half=90, hour and a half=5400, a third of an hour=1200, 1h30=5400,"
    "two thirds of an hour=2400, an hour less a quarter=2700, a couple of minutes=120,"
    "two hours and three quarters=9900, a half hour=1800, 2m30s=150, an hour and twenty=4800,"
    "one point two five hours=4500, 1 hour 5 minutes and 3 seconds=3903, a second and a half=1.5",
    "de": "eine Viertelstunde=900, Dreiviertelstunde=2700, eine dreiviertel Stunde=2700,"
    "drei viertel Stunden=2700, anderthalb Minuten=90, zweieinhalb Stunden=9000, 1,5 Std=5400,"
    "eineinhalb Stunden=5400, eineinviertel Stunden=4500, ein halbes Stündchen=1800,"
    "zwei und eine halbe Minute=150, eine Stunde zwanzig=4800, eine Drittelstunde=1200",
    "es": "minuto y medio=90, dos horas y cuarto=8100, tres cuartos de hora=2700, media hora=1800,"
    "una hora menos cuarto=2700, un par de minutos=120, una hora y veinte=4800,"
    "un tercio de hora=1200, una hora menos diez minutos=3000, dos coma cinco minutos=150",
    "fr": "une demi-heure=1800, un petit quart d'heure=900, deux heures et quart=8100, 2h05=7500,"
    "une heure trois quarts=6300, deux heures moins le quart=6300, une minute trente=90,"
    "trois minutes et demie=210, un tiers d'heure=1200, une heure et un quart d'heure=4500",
    "nl": "drie kwartier=2700, driekwartier=2700, een halfuurtje=1800, anderhalf uur=5400,"
    "drieënhalve minuut=210, vijfenhalf uur=19800, twee en een halve minuut=150, 1u30=5400,"
    "een uur en een kwartier=4500, kwartiertje=900, driekwart uur=2700, één minuut=60",
    "pl": "półtorej minuty=90, trzy kwadranse=2700, dwie i pół godziny=9000, godzinę i pół=5400,"
    "godzinę bez kwadransa=2700, trzy czwarte godziny=2700, minutę=60, pół minuty=30,"
    "dwudziestu pięciu minut=1500, jedną trzecią godziny=1200, godzinę i kwadrans=4500",
    "ru": "полчаса=1800, полминуты=30, полчасика=1800, три четверти часа=2700, треть часа=1200,"
    "полторы минуты=90, полутора часов=5400, два часа без четверти=6300, минут пять=300,"
    "две с половиной минуты=150, минуту с четвертью=75, час двадцать=4800, пару минут=120",
    "uk": "півгодини=1800, пів хвилини=30, півтори години=5400, три чверті години=2700,"
    "хвилину з половиною=90, годину без чверті=2700, дванадцяти хвилин=720, годину=3600,"
    "дві з половиною години=9000, третину години=1200, хвилин десять=600",
    "zh": "三分半钟=210, 一个半小时=5400, 半个钟头=1800, 三刻钟=2700, 一小时零五分钟=3900,"
    "四分之三小时=2700, 两个小时一刻钟=8100, 一分三十秒=90, 半分钟=30, 一点五小时=5400",
}
NUMBERS = {
    "en": "68 degrees and a half=68.5, a degree and a half=1.5, half a degree=0.5,"
    "minus two degrees and a half=-2.5, twenty point two five=20.25, 3 point 05=3.05",
    "de": "einundzwanzigeinhalb Grad=21.5, ein halbes Grad=0.5, anderthalb Grad=1.5,"
    "zwanzig Komma fünfundzwanzig=20.25, 19,5 Grad=19.5, ein Grad=1",
    "es": "veintiún grados y medio=21.5, un grado y medio=1.5, grado y medio=1.5, medio grado=0.5",
    "fr": "dix-huit degrés et demi=18.5, d'un degré et demi=1.5, un demi-degré=0.5",
    "nl": "negentienenhalf=19.5, 18 graden en een half=18.5, een halve graad=0.5",
    "pl": "dwudziestu dwóch stopni i pół=22.5, półtora stopnia=1.5, pół stopnia=0.5",
    "ru": "двадцати трёх градусов=23, полградуса=0.5, градус с половиной=1.5,"
    "двадцать целых пять десятых=20.5, сорока пяти=45",
    "uk": "чотирнадцяти=14, двадцяти трьох градусів з половиною=23.5, півградуса=0.5,"
    "двадцять п'ять=25, двадцять шість=26, сто двадцять сім=127, двадцяти одного=21",
    "zh": "二十二度半=22.5, 半度=0.5, 二十点五度=20.5, 一半=1",
}


def cases(table):
    pairs = [(code, *one.split("=")) for code, text in table.items() for one in _listed(text)]
    return [(code, text.strip(), float(value)) for code, text, value in pairs]


def _listed(text):
    return re.findall(r"([^=]+=[-\d.]+),?", text)


def read(code, text):
    grammar = pack.for_commands(code).grammar
    tokens = grammar.numbers.tokens(text)
    return tokens, grammar.clock.durations([token.text for token in tokens])


@pytest.mark.parametrize(("code", "text", "seconds"), cases(DURATIONS))
def test_a_duration_is_one_quantity_over_all_its_words(code, text, seconds):
    tokens, found = read(code, f"xx {text}")
    assert found == [(seconds, range(1, len(tokens)))]


@pytest.mark.parametrize(("code", "text", "value"), cases(NUMBERS))
def test_a_number_takes_its_fraction(code, text, value):
    assert [token.value for token in read(code, text)[0] if token.value is not None] == [value]


def test_the_unit_stays_and_the_fraction_gives_no_token():
    tokens, _ = read("es", "a 18 grados y medio ya")
    assert [token.text for token in tokens] == ["a", "18.5", "grados", "ya"]


@pytest.mark.parametrize(
    ("code", "text", "seconds"),
    [
        ("en", "cancel the 5 minute one", [300]),
        ("en", "for 10 minutes 50 percent", [600]),
        ("en", "10 minutes and a half hour", [600, 1800]),
        ("en", "two half hour timers", [1800]),
        ("en", "a third hour", []),
        ("fr", "1h15 pour le rôti", [4500]),
        ("es", "qué hora es", []),
        ("pl", "która godzina", []),
        ("ru", "сколько минут осталось", []),
        ("zh", "定时半小时", [1800]),
        ("zh", "调到三分之一", []),
    ],
)
def test_a_duration_takes_no_words_that_are_not_its_own(code, text, seconds):
    assert [one.value for one in read(code, text)[1]] == seconds


def test_a_rule_in_digits_has_its_fraction_once():
    assert pack.default().in_digits("over 20 degrees and a half") == "over 20.5 degrees"


def test_equal_durations_stay_apart_however_many():
    assert len(read("en", "0s" * 1000)[1]) == 1000
