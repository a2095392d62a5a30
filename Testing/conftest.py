import pytest
from hypothesis import settings

from neuroonc.workflows.demo import meningioma_example, synthetic_scans

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def synthetic():
    """The synthetic patient's scans, by visit and sequence."""
    return synthetic_scans()


@pytest.fixture(scope="session")
def meningioma():
    """The example: a meningioma of the olfactory groove."""
    return meningioma_example()
