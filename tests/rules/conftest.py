import pytest
from rules.rig import Rig


@pytest.fixture
def start():
    """Starts a plant with every standard rule in force. test_switching_off passes a scenario one that lacks a rule."""
    return Rig
