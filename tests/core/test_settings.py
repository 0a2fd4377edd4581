import pytest
from pydantic import field_validator

from spyhop import SpyhopError
from spyhop.settings import Settings, beside, check_host, load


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


@pytest.mark.parametrize(
    "host", ["shore.example.org", "shore.example.org.", "my_shore", "10.0.0.1", "::", "fd00::1"]
)
def test_a_host_is_a_name_or_an_address(host):
    assert check_host(host) == host


@pytest.mark.parametrize(
    "host", ["", "shore..org", "shore:8883", "mqtt://shore", "shore\n", "a:b:c", "a." * 200]
)
def test_anything_more_or_less_is_no_host(host):
    with pytest.raises(ValueError, match="is not a host name or address"):
        check_host(host)


def test_a_path_counts_from_its_file_or_from_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    file = tmp_path / "site" / "a.toml"
    assert beside(file, "clips") == tmp_path / "site" / "clips"
    assert beside(file, "~/clips") == tmp_path / "home" / "clips"
    assert beside(file, tmp_path) == tmp_path
    with pytest.raises(SpyhopError, match="no such home folder"):
        beside(file, "~no-such-user/clips")
