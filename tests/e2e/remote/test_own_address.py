"""An entry whose url leads back to the `serve` that has it."""

import pytest
from harness import until
from scripted import Scripted


def serve_with_entry_for(box, path, **settings):
    servers = {"s": Scripted(box, "s").entry}
    service = box.serve(servers, limits={"list_wait_ms": 20_000})
    box.config({**servers, "me": {"url": service.url + path, **settings}}, list_wait_ms=20_000)
    until(lambda: len(service.request("GET", "/api/servers").json) == 2, "the reload")
    return service


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_one_for_all_servers_is_refused_and_hides_no_other(box, era):
    service = serve_with_entry_for(box, "/mcp", protocol=era)
    assert service.names() == ["s_echo"]
    failure = service.fail("me_s_echo")
    assert (failure["kind"], failure["may_have_run"]) == ("bad_config", False)
    assert "leads back to this mcpkeep's own /mcp" in failure["error"]


def test_one_for_another_server_works(box):
    assert serve_with_entry_for(box, "/mcp/s").call("me_echo", text="hi") == "hi"


def test_one_for_all_servers_of_another_serve_works(box):
    inner = box.serve({"s": Scripted(box, "s").entry}, limits={"list_wait_ms": 20_000})
    outer = box.serve(None, "--config", box.config({"in": {"url": inner.url + "/mcp"}}, "out.json"))
    assert outer.call("in_s_echo", text="hi") == "hi"
