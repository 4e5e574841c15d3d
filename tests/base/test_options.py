"""What `option` declares is checked in one place, for plugins too."""

from dataclasses import dataclass

import numpy as np
import pytest

from topicframe import InputError, option
from topicframe.base.options import as_list, build


@dataclass(frozen=True)
class Declared:
    count: int | None = option(None, help="", parse=int, least=1, most=9)
    share: float = option(0.5, help="", parse=float, above=0, most=1)
    side: str = option("left", help="", choices=("left", "right"))
    switch: bool = option(False, help="")
    free: int = option(0, help="", parse=int)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"count": 0}, "count must be at least 1"),
        ({"count": 10}, "above the limit of 9"),
        ({"count": 2.0}, "whole number"),
        ({"share": 0}, "share must be a number above 0 and at most 1, not 0"),
        ({"share": np.nan}, "share must be a number"),
        ({"share": True}, "share must be a number"),
        ({"share": None}, "share must be a number"),
        ({"side": "lefd"}, "Did you mean 'left'"),
        ({"switch": "no"}, "True or False"),
        ({"switch": np.ones(2)}, "True or False"),
    ],
)
def test_a_value_that_the_declaration_rules_out_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        build(given, Declared)


def test_values_become_plain_and_an_option_without_bounds_is_left_alone():
    given = {"count": np.int8(9), "share": np.float32(1), "switch": np.True_, "free": -2.5}
    (built,) = build(given, Declared)
    assert repr(built) == "Declared(count=9, share=1.0, side='left', switch=True, free=-2.5)"


def test_a_list_may_be_given_in_any_of_its_forms():
    assert [as_list(given) for given in (None, 3, "a", "a, b", ("a,b", 1))] == [
        [], [3], ["a"], ["a", "b"], ["a,b", 1],
    ]  # fmt: skip
    assert as_list("a, b", is_one={"a, b"}.__contains__) == ["a, b"]
