"""The libraries that only the `training` extra installs."""

from importlib.util import find_spec

from spyhop.errors import SpyhopError


def need(*modules: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        raise SpyhopError(
            f'this needs {" and ".join(missing)}: in the checkout, run `make install` or `pip install ".[training]"`'
        )
