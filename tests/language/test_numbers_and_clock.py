import pytest

from fullcount.language import pack

numbers, clock = pack.default().grammar.numbers, pack.default().grammar.clock


def first(find, text):
    found = find([token.text for token in numbers.tokens(text)])
    return found[0].value if found else None


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("twenty-two degrees", [22]),
        ("a hundred and five", [105]),
        ("two thousand three hundred", [2300]),
        ("seven thirty", [7, 30]),
        ("twenty one point five", [21.5]),
        ("19 point 5", [19.5]),
        ("nineteen and a half", [19.5]),
        ("minus five or -3", [-5, -3]),
        ("1,200 or 21,5 or 50%", [1200, 21.5, 50]),
        ("someone's tent", []),
    ],
)
def test_numbers_are_read_as_digits_or_words(text, values):
    assert [token.value for token in numbers.tokens(text) if token.value is not None] == values


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("a ten-minute timer", 600),
        ("an hour and a half", 5400),
        ("half an hour", 1800),
        ("two and a half minutes", 150),
        ("a quarter of an hour", 900),
        ("three quarters of an hour", 2700),
        ("1 hour and 10 minutes", 4200),
        ("set a 30 second timer", 30),
        ("90s", 90),
        ("one hour and a quarter", 4500),
        ("a second timer for 5 minutes", 300),
        ("1 hour 20", 4800),
        ("5 minutes and 10 minutes", 300),
        ("set a timer", None),
        ("at 7 am", None),
    ],
)
def test_durations_are_in_seconds(text, seconds):
    assert first(clock.durations, text) == seconds


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("wake me at seven", "07:00"),
        ("6:45 pm", "18:45"),
        ("7:30am", "07:30"),
        ("seven oh five", "07:05"),
        ("six forty five in the morning", "06:45"),
        ("half past nine tonight", "21:30"),
        ("quarter to one pm", "12:45"),
        ("ten to midnight", "23:50"),
        ("12 am", "00:00"),
        ("noon", "12:00"),
        ("good evening, seven am", "07:00"),
        ("i am up for 630", "06:30"),
        ("in 10 minutes", None),
        ("at 99", None),
    ],
)
def test_times_of_day_are_on_the_24_hour_clock(text, time):
    assert first(clock.times_of_day, text) == time
