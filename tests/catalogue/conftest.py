import os

import pytest


@pytest.fixture
def exhaustive():
    """The crawl and the examples take minutes in full, so they are sampled unless GFXLENS_EXHAUSTIVE=1."""
    return os.environ.get("GFXLENS_EXHAUSTIVE") == "1"
