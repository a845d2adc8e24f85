import pytest

from tests.explorer.driving import Network


@pytest.fixture
def network(page):
    return Network(page)
