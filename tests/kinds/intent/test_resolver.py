import pytest

from fullcount.commands.tagging import target_of
from fullcount.core.errors import InputError
from fullcount.core.home import Area, Floor, Home, Thing
from fullcount.kinds.intent import scopes
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.utterance import Reader
from fullcount.language import pack

HOME = Home(
    floors=(Floor("up", "Upstairs"), Floor("down", "Ground Floor")),
    areas=(
        Area("den", "Den", floor="down"),
        Area("bath1", "Bathroom", floor="down"),
        Area("bath2", "Bathroom", floor="up"),
        Area("loft", "Loft", floor="up"),
    ),
    things=(
        Thing("light.den", "Ceiling Light", kind="light", area="den"),
        Thing("light.loft", "Ceiling Light", kind="light", area="loft"),
        Thing("light.bath", "Zoë's Lamp", kind="light", area="bath2"),
        Thing("fan.a", "Bjørn Fan", kind="fan", area="den"),
        Thing("fan.b", "Bjørn 2 Fan", kind="fan", area="den"),
    ),
)


def resolved(text, home=HOME, speaker=None):
    said = Reader(Catalog(home=home), pack.default()).read(text)
    return scopes.scoped(said.reader.names, target_of(said.naming), speaker)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("the ceiling light in the loft", ["light.loft"]),
        ("the upstairs ceiling light", ["light.loft"]),
        ("the lights upstairs", ["light.loft", "light.bath"]),
        ("the light in the upstairs bathroom", ["light.bath"]),
        ("zoes lamp", ["light.bath"]),
        ("the bjorn fan", ["fan.a"]),
        ("bjorn fan number two", ["fan.b"]),
    ],
)
def test_words_resolve_to_ids(text, ids):
    assert [thing.id for thing in resolved(text).things] == ids


@pytest.mark.parametrize(
    ("text", "candidates"),
    [
        ("the ceiling light", ["light.den", "light.loft"]),
        ("the bathroom light", ["bath1", "bath2"]),
        ("the bjorn fans", ["fan.a", "fan.b"]),
        ("the bjorn fan upstairs", []),
        ("the den upstairs", []),
    ],
)
def test_words_that_fit_several_or_none_are_not_guessed_at(text, candidates):
    assert list(resolved(text).candidates) == candidates


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"things": (Thing("a", "One"), Thing("a", "Two"))}, 'two things have the id "a"'),
        ({"things": (Thing("a", "One", area="den"),)}, 'unknown area "den"'),
        ({"areas": (Area("den", "Den", floor="up"),)}, 'unknown floor "up"'),
    ],
)
def test_a_home_whose_ids_do_not_hold_together_is_refused(parts, message):
    with pytest.raises(InputError, match=message):
        Home(**parts)


@pytest.mark.parametrize(
    ("is_plural", "speaker", "ids"),
    [(False, None, ["tv"]), (False, "den", ["tv"]), (False, "loft", []), (True, None, [])],
)
def test_the_only_thing_of_a_kind_is_meant_unless_the_speaker_is_elsewhere(is_plural, speaker, ids):
    home = Home(HOME.floors, HOME.areas, (Thing("tv", "Big Screen", kind="tv", area="den"),))
    found = resolved("the tvs" if is_plural else "the tv", home, speaker)
    assert [thing.id for thing in found.things] == ids
