import pytest

from somviz.model import InputError
from somviz.settings import Settings, parse_numbers, parse_setting


@pytest.mark.parametrize(
    ("text", "numbers"), [("4,16", (4, 16)), (" 4, 16 ", (4, 16)), ("4 16;64", (4, 16, 64)), ("None", ()), ("", ())]
)
def test_lists_as_people_type_them(text, numbers):
    assert parse_numbers(text) == numbers


@pytest.mark.parametrize("text", ["4x4", "1.5", "-2", "four", "4-2", "1-99999"])
def test_other_text_is_quoted_back(text):
    with pytest.raises(InputError, match=text):
        parse_numbers(text)


@pytest.mark.parametrize(
    "wrong",
    [
        {"sides": (1,)},
        {"sides": (513,)},
        {"sides": ()},
        {"sides": ["1x14"]},
        {"grid": "round"},
        {"dims": (0,)},
        {"seed": -1},
        {"scale": "log"},
        {"k": 0},
        {"hidden": 0},
        {"lattices": (50, 50)},
        {"lattices": (50, 50, 65, 7)},
        {"dims": range(1, 300)},
    ],
)
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(InputError):
        Settings(**wrong)


def test_the_order_of_sides_does_not_make_another_study():
    assert Settings(sides=[16, 4, 16]) == Settings(sides=(4, 16))


def test_oblong_sides_as_people_type_them():
    typed = Settings(sides=parse_setting("sides", "16, 10 X 14; 4×4"))
    assert typed.sides == Settings(sides=[(10, 14), 16, 4]).sides == ("4", "10x14", "16")
    assert Settings(sides="8x8").sides == (8,)


def test_ranges_as_people_type_them():
    assert parse_numbers("1-3, 8 – 9,12..13") == (1, 2, 3, 8, 9, 12, 13)
