import pytest

pytest.register_assert_rewrite("harness")

from harness import Sandbox  # noqa: E402


@pytest.fixture
def box(tmp_path):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.close()
