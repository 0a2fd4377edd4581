import pytest
from pydantic import field_validator

from spyhop import SpyhopError
from spyhop.settings import Settings, load


class Sample(Settings):
    paths: tuple[str, ...] = ()

    @field_validator("paths")
    @classmethod
    def _few(cls, paths):
        if len(paths) > 1:
            raise ValueError("give one")
        return paths


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (r'paths = ["a\u0000"]', "a.toml: holds a NUL"),
        ("paths = " + "9" * 5000, "not valid TOML"),
        ('paths = ["a", "b"]', "a.toml: paths: give one$"),
    ],
    ids=["nul", "digits", "check"],
)
def test_a_wrong_setting_is_explained_in_plain_words(tmp_path, text, said):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(SpyhopError, match=said):
        load(tmp_path / "a.toml", Sample)
