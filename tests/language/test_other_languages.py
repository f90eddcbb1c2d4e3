"""Numbers, durations, negation and inflected names, in each pack but English."""

import pytest

from fullcount.core.home import Area, Home
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.utterance import Reader
from fullcount.language import pack

# A number, an hour and a half, a negated command, and a room with a text that has it.
ROWS = {
    "de": ("fünfundzwanzig", "anderthalb Stunden", "mach das nicht an", "Flur", "des Flurs"),
    "es": ("veinticinco", "una hora y media", "no lo abras", "Baño", "en los baños"),
    "fr": ("vingt-cinq", "une heure et demie", "n'allume pas", "Entrée", "dans l'entrée"),
    "nl": ("vijfentwintig", "anderhalf uur", "doe dat niet aan", "Kamer", "in de kamers"),
    "pl": ("dwadzieścia pięć", "półtorej godziny", "nie włączaj", "Łazienka", "w łazience"),
    "ru": ("двадцати пяти", "полтора часа", "не включай", "Гостиная", "в гостиной"),
    "uk": ("двадцять п'ять", "півтори години", "не вмикай", "Вітальня", "у вітальні"),
    "zh": ("二十五", "一个半小时", "不要开灯", "客厅", "把客厅的灯打开"),
}


@pytest.mark.parametrize("code", ROWS)
def test_a_pack_reads_its_language(code):
    number, duration, negated, room, text = ROWS[code]
    language = pack.for_commands(code)
    grammar = language.grammar
    reader = Reader(Catalog(home=Home(areas=(Area("r", room),))), language)
    assert [token.value for token in grammar.numbers.tokens(number)] == [25]
    assert [one.value for one in grammar.clock.durations(reader.read(duration).words)] == [5400]
    assert reader.read(negated).mood == "negated"
    assert [thing.value for thing in reader.read(text).things.values()] == ["r"]
