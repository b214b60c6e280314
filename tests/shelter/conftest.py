import contextlib
import json

import pytest

from .fakes import Model, Receiver
from .payments import TOKEN, Payments, file_for
from .postgres import Cluster
from .site import Site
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
def declare(closing, tmp_path):
    """Makes a stack of a schema, and of tools and actions that need give only what a test is about."""

    def make(cluster, schema, tools=(), actions=(), **more):
        action = {"description": "x", "resource": "it", "summary": "Change it", "public": True}
        action |= {"policy": [{"rule": "true", "message": "No."}], "approvers": "'leads' in approver.groups"}
        tool = {"description": "x", "public": True, "rows": "one"}
        file = {"name": "own", "database": {"schema": ["schema.sql", {"postgres": "grants.sql"}]}, **more}
        file["tools"] = {name: tool | given for name, given in dict(tools).items()}
        file["actions"] = {name: action | given for name, given in dict(actions).items()}
        grants = "GRANT SELECT ON ALL TABLES IN SCHEMA public TO own_reader;"
        grants += "".join(f"GRANT ALL ON ALL {kind} IN SCHEMA public TO own_tools;" for kind in ["TABLES", "SEQUENCES"])
        files = {"shelter.yaml": json.dumps(file, indent=1), "schema.sql": schema, "grants.sql": grants}
        return closing(Stack(tmp_path / "own", "own", cluster, files))

    return make


@pytest.fixture
def payments(closing):
    return closing(Payments())


@pytest.fixture
def fenced(payments, cluster, closing, tmp_path):
    """Makes a stack in front of `payments`, with `tools` running."""

    def make(protocol="http", engine=cluster, **changes):
        stack = closing(Stack(tmp_path / "own", "own", engine, file_for(protocol, payments.url, **changes)))
        assert protocol == "http" or stack.run("pin", UPSTREAM_PAY_TOKEN=TOKEN).returncode == 0
        stack.start_tools(UPSTREAM_PAY_TOKEN=TOKEN)
        return stack

    return make


@pytest.fixture
def model(closing):
    return closing(Model())


@pytest.fixture
def receiver(closing):
    return closing(Receiver())


@pytest.fixture
def site(postgres_desk, model, browser, closing):
    made = Site(postgres_desk, model, browser, closing)
    yield made
    assert made.mistakes == []
