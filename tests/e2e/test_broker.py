"""The tool `mcp`, through which a model reaches every server."""

import pytest
from scripted import Scripted
from timing import starts

SCRIPT = """
    server.definitions[0]["description"] = "Says it back"
    server.tool(lambda *_: str(os.getpid()), "my.pid", description="Two\\n  lines")
    server.tool(lambda *_: {**text("no luck"), "isError": True}, "fail")
"""


@pytest.fixture
def servers(box):
    return {name: Scripted(box, name, SCRIPT) for name in ("notes", "git")}


@pytest.fixture
def serve(box, servers):
    entries = {name: server.entry for name, server in servers.items()}
    return lambda **more: box.serve({**entries, **more}, "--tools", "mcp")


def test_the_broker_is_listed_first_as_a_builtin_that_may_write(serve):
    broker, *others = serve().tools()
    assert (broker["tool"], broker["type"]) == ("mcp", "builtin")
    assert broker["permissions"] == {"write": True}
    parameters = broker["definition"]["function"]["parameters"]
    assert list(parameters["properties"]) == ["action", "query", "server", "tool", "arguments"]
    assert [tool["type"] for tool in others] == ["mcp"] * 6


def test_without_the_flag_there_is_no_broker(box):
    service = box.serve({})
    reply = service.post({"tool": "mcp", "params": {"action": "list"}})
    assert (service.tools(), reply.status) == ([], 404)
    assert "--tools mcp" in reply.json["message"]


def test_listing_the_servers_starts_nothing(serve):
    service = serve(off={"command": "true", "disabled": True})
    assert service.call("mcp", action="list") == "- notes\n- git"
    assert starts(service) == {"notes": 0, "git": 0, "off": 0}


def test_listing_a_server_starts_exactly_that_one_and_gives_a_line_for_each_tool(serve):
    service = serve()
    assert service.call("mcp", action="list", server="git").split("\n") == [
        "echo — Says it back",
        "my.pid — Two lines",
        "fail — (no description)",
    ]
    assert starts(service) == {"notes": 0, "git": 1}


def test_listing_a_server_starts_it_even_if_its_tools_are_cached(serve, servers):
    first = serve()
    names = first.names()
    first.stop()
    servers["git"].rewrite("server.definitions[0]['description'] = 'New'")
    service = serve()
    assert (service.names(), starts(service)) == (names, {"notes": 0, "git": 0})
    assert service.call("mcp", action="list", server="git") == "echo — New"
    assert starts(service) == {"notes": 0, "git": 1}


def test_a_call_uses_the_process_that_was_listed(serve, servers):
    service = serve()
    service.call("mcp", action="list", server="git")
    pid = service.call("mcp", action="call", server="git", tool="my.pid")
    assert service.call("git_echo", text="direct") == "direct"
    assert (servers["git"].pids, servers["notes"].pids) == ([int(pid)], [])


def test_arguments_reach_the_server_unchanged(serve, servers):
    arguments = '{"text":"\\u00e9","n":1.50}'
    params = f'{{"action":"call","server":"git","tool":"echo","arguments":{arguments}}}'
    reply = serve().post(f'{{"tool":"mcp","params":{params}}}'.encode())
    assert reply.json == {"plain_text_response": "é"}
    assert servers["git"].notes("received")[-1].endswith(f'"arguments":{arguments}}}}}')


def test_a_tools_error_is_the_same_as_without_the_broker(serve):
    service = serve()
    failure = service.fail("mcp", action="call", server="git", tool="fail")
    assert (failure["error"], failure) == ("no luck", service.fail("git_fail"))


def test_an_unknown_server_or_tool_is_an_error_that_the_model_can_act_on(serve):
    service = serve()
    failure = service.fail("mcp", action="list", server="note")
    assert (failure["kind"], failure["error"]) == (
        "unknown_tool",
        'Server "note" is not in the config. Did you mean "notes"? '
        '{"action": "list"} gives the servers.',
    )
    failure = service.fail("mcp", action="call", server="git", tool="ecko")
    assert (failure["kind"], failure["error"]) == (
        "unknown_tool",
        'Server "git" has no tool "ecko". Did you mean "echo"?',
    )


def test_a_malformed_action_is_explained_and_starts_nothing(serve):
    service = serve()
    for params, member in [
        ({}, "action"),
        ({"action": "run"}, "action"),
        ({"action": "call", "tool": "echo"}, "server"),
        ({"action": "list", "server": 1}, "server"),
        ({"action": "call", "server": "git"}, "tool"),
        ({"action": "call", "server": "git", "tool": 1}, "tool"),
        ({"action": "call", "server": "git", "tool": "echo", "arguments": [1]}, "arguments"),
    ]:
        failure = service.fail("mcp", **params)
        assert (failure["kind"], failure["may_have_run"]) == ("invalid_request", False), params
        assert failure["error"].startswith(f'"{member}" must be '), params
    assert starts(service) == {"notes": 0, "git": 0}


def test_listing_a_server_that_cannot_start_gives_the_cause(serve):
    service = serve(bad={"command": "sh", "args": ["-c", "echo no token >&2; exit 4"]})
    failure = service.fail("mcp", action="list", server="bad")
    assert (failure["server"], failure["kind"], failure["exit_code"]) == ("bad", "exited", 4)
    assert failure["error"].endswith("Last of its stderr:\nno token")


def test_the_broker_is_no_way_round_the_config(box, serve):
    hidden = Scripted(box, "hidden", SCRIPT, deny_tools=["my.*", "fail"])
    service = serve(hidden=hidden.entry, off={**hidden.entry, "disabled": True})
    assert service.call("mcp", action="list", server="hidden") == "echo — Says it back"
    for server, tool in [("hidden", "fail"), ("off", "echo")]:
        failure = service.fail("mcp", action="call", server=server, tool=tool)
        assert failure["kind"] == "unknown_tool"
    assert service.post({"tool": "hidden_fail"}).status == 404
    assert hidden.received("tools/call") == []
