"""A long-running process forgets what it has learned, and answers the same afterwards."""

import subprocess
import sys

from tools.servers import CHECKOUT

# In a process of its own, since other tests hold on to subtargets.
SCRIPT = """
import gc
from starlette.testclient import TestClient
from app.main import app
from app.web import jobs
from app.web import memory
from isa_db.codec.forms import Form
from isa_db.codec.subtarget import Subtarget
from tools.load.traffic import Traffic

def alive():
    gc.unfreeze()
    return sum(isinstance(it, (Form, Subtarget)) for it in gc.get_objects())

jobs.HEAVIEST_INLINE = jobs.HEAVIEST_MEDIUM
traffic, client, keeper = Traffic(), TestClient(app), memory.Upkeep()
paths = [make().path for make in (traffic.single, traffic.page) for _ in range(30)]
before = [client.get(path).content for path in paths]
keeper.tidy()
assert alive() > 100, "it forgot within its budget"
memory.MOST_BLOCKS = 0
gc.disable()
gc.collect = lambda: 0  # freeing cycles would pause the server
keeper.tidy()
assert alive() == 0, "forms or subtargets are in a cycle, or in a cache that the upkeep does not know"
assert [client.get(path).content for path in paths] == before
"""


def test_past_its_budget_a_process_lets_go_of_every_subtarget():
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=CHECKOUT, check=True)
