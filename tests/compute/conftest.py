import pytest

from tests.compute.small_studies import target_of


@pytest.fixture(scope="session")
def labelled():
    """Makes the target of the plain vote of five neighbours."""
    return lambda labels, **options: target_of(labels, **{"balanced": False, "k": 5} | options)
