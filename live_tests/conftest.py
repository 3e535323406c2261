import pytest

from rig.machine import Machine
from rig.model import serving


@pytest.fixture
def machine(agent, tmp_path):
    with serving() as model:
        yield Machine(tmp_path, agent, model)
