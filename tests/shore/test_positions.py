import pytest

from spyhop.errors import SpyhopError
from spyhop_shore.positions import read_position


@pytest.mark.parametrize(
    "text",
    [
        "42°30.0'N 005°45.0'W",
        "42 30,0 n 5 45,0 o",
        "42°30'00\"N, 5°45'00\"W",
        "N42°30.0' W005°45.0'",
        "n 42.5, w 5.75",
        "42.5,-5.75",
        "42,5; −5,75",
    ],
)
def test_a_position_reads_however_it_is_typed(text):
    assert read_position(text) == (42.5, -5.75)


@pytest.mark.parametrize(
    "text", ["42,5", "42 75 N 5 45 E", "4230.0N 00545.0E", "N42.5 W-5.75", "95, 5", "42,5,5,75", ""]
)
def test_an_impossible_or_ambiguous_position_is_refused(text):
    with pytest.raises(SpyhopError, match="not a position"):
        read_position(text)
