import contextlib

import pytest

from .fakes import Model, Receiver
from .postgres import Cluster
from .stack import Stack


@pytest.fixture(scope="session")
def cluster():
    started = Cluster()
    yield started
    started.remove()


@pytest.fixture
def closing():
    """Closes what it is given when the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture(params=["postgres", "sqlite"])
def either(request):
    return request.getfixturevalue("cluster") if request.param == "postgres" else None


@pytest.fixture
def desk(either, closing, tmp_path):
    """The helpdesk on each engine, with nothing started."""
    return closing(Stack(tmp_path / "app", "helpdesk", either))


@pytest.fixture
def shop(either, closing, tmp_path):
    return closing(Stack(tmp_path / "app", "refunds", either))


@pytest.fixture
def postgres_desk(cluster, closing, tmp_path):
    return closing(Stack(tmp_path / "app", "helpdesk", cluster))


@pytest.fixture
def model(closing):
    return closing(Model())


@pytest.fixture
def receiver(closing):
    return closing(Receiver())
