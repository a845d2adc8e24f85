"""Outside programs that some tests need. A missing one skips the test, except in CI, where it fails."""

import os
import shutil

import pytest


def missing(what):
    if os.environ.get("GFXLENS_REQUIRE_PROGRAMS") == "1":
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def require_program(name):
    return shutil.which(name) or missing(name)
