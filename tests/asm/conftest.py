from tests.cli.conftest import gfxlens  # noqa: F401
