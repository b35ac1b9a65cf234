import numpy as np
import pytest

from somviz.model import InputError, Labelling, Settings, parse_numbers


@pytest.mark.parametrize(
    ("text", "numbers"), [("4,16", (4, 16)), (" 4, 16 ", (4, 16)), ("4 16;64", (4, 16, 64)), ("None", ()), ("", ())]
)
def test_lists_as_people_type_them(text, numbers):
    assert parse_numbers(text) == numbers


@pytest.mark.parametrize("text", ["4x4", "1.5", "-2", "four"])
def test_other_text_is_quoted_back(text):
    with pytest.raises(InputError, match=text):
        parse_numbers(text)


@pytest.mark.parametrize(
    "wrong", [{"sides": (1,)}, {"sides": (513,)}, {"sides": ()}, {"dims": (0,)}, {"seed": -1}, {"scale": "log"}]
)
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(InputError):
        Settings(**wrong)


def test_the_order_of_sides_does_not_make_another_study():
    assert Settings(sides=[16, 4, 16]) == Settings(sides=(4, 16))


def test_classes_may_overlap_be_empty_and_leave_objects_out():
    labelling = Labelling.from_pairs("keywords", ["sky", "sand", "sea"], np.array([4, 0, 0]), np.array([2, 2, 0]))
    assert [labelling.members_of(index).tolist() for index in range(3)] == [[0], [], [0, 4]]
