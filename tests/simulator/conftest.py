from functools import cache

import pytest

import passline
from passline.simulator import simulate


@cache
def _bundled_run(line, scenario, minutes, cameras):
    plant = passline.load(line).plant
    return plant, simulate(plant, scenario, seed=3, minutes=minutes, cameras=cameras).collect()


@pytest.fixture
def bundled_run():
    """The plant and one seeded run of it, shared between tests."""
    return lambda line, scenario="clean", minutes=30, cameras=False: _bundled_run(line, scenario, minutes, cameras)


@pytest.fixture
def plant_from(tmp_path):
    def load(text):
        path = tmp_path / "plant.line"
        path.write_text(f'line "Test"\n{text}')
        return passline.load(path).plant

    return load
