import pytest

from trainables.data.numbers import parse_number, parse_together


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (" 3 ", 3),
        ("\N{MINUS SIGN}.5", -0.5),
        ("2E-3", 0.002),
        ("1,5", None),
        ("nan", None),
        ("1e999", None),
        ("", None),
    ],
)
def test_a_number_is_finite_and_has_a_point(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("texts", "numbers"), [(["1,5", "2", "x"], [1.5, 2]), (["1,250", "0,750"], [1.25, 0.75]), (["50 %", "0"], [0.5, 0])]
)
def test_commas_and_percentages_are_read_where_their_neighbours_make_them_clear(texts, numbers):
    assert list(parse_together(dict.fromkeys(texts, "here")).values()) == numbers


@pytest.mark.parametrize("texts", [["300", "1,200"], ["300", "1.200"], ["2.5", "1,5"], ["3", "50%"]])
def test_a_number_that_could_mean_two_things_is_refused_with_its_place(texts):
    with pytest.raises(ValueError, match=f"^second is '{texts[1]}'"):
        parse_together(dict(zip(texts, ["first", "second"], strict=True)))
