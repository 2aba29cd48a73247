"""The fixtures of the tests with real agents. They also use tests/e2e/support."""

import pytest

pytest.register_assert_rewrite("harness", "scene")

from agents import AGENTS  # noqa: E402
from scene import Scene  # noqa: E402


@pytest.fixture(scope="module", params=AGENTS, ids=lambda agent: agent.name)
def agent(request):
    return request.param


@pytest.fixture
def scene(tmp_path_factory):
    # The path is kept short, since agents put sockets in it.
    made = Scene(tmp_path_factory.mktemp("user"))
    yield made
    made.close()
