"""An editor starts mcpkeep without a shell, so the `~` in its `--config` is still there."""

import pytest
from attached import attach, await_log, save
from scripted import talker


@pytest.mark.parametrize("flags", [[], ["--no-daemon"]])
def test_it_takes_effect_when_it_is_saved(box, flags):
    path = box.config({"old": talker(box, "old").entry}, "home/mcp.json")
    client = attach(box, "-c", "~/mcp.json", "--log-level", "info", *flags)
    save(path, {"new": talker(box, "new").entry}, list_wait_ms=50_000)
    await_log(client, "reloaded the config")
    assert {name.partition("_")[0] for name in client.names()} == {"new"}
