"""What the tests of remote servers have in common."""

import socket

import pytest
from mcp_client import LEGACY, MODERN
from web_server import WebServer

eras = pytest.mark.parametrize("era", [LEGACY, MODERN])


@pytest.fixture
def web(sites):
    return lambda *traits, kind=WebServer: sites(kind(*traits))


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def running(box, server, **options):
    service = box.serve({"s": server.entry}, **options)
    assert service.call("s_echo", text="first") == "first"
    return service


def kind_and_ran(failure):
    """Its kind, and whether the call may have run."""
    return failure["kind"], failure["may_have_run"]


def once(server, method, handler):
    """Overrides the next request of that method, and no later one."""
    server.overrides[method] = lambda request: (server.overrides.pop(method), handler(request))
