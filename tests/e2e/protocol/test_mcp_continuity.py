"""What must hold across a death, a reconnection, or a second mcpkeep."""

from harness import BINARY, until
from mcp_client import LEGACY, MODERN, connect
from scripted import Scripted, talker

SAMPLE = "sampling/createMessage"
COMPLETE = "notifications/elicitation/complete"


def test_a_question_passes_through_two_mcpkeeps(box):
    inner = {"command": BINARY, "args": ["stdio", "--", *talker(box).command]}
    service = box.serve({"s": inner})
    traits = {"capabilities": {"sampling": {}}, "answers": {SAMPLE: {"a": 1}}}
    for version in (MODERN, LEGACY):
        client = connect(service, "/mcp/s", version=version, **traits)
        assert client.call("ask", method=SAMPLE) == '{"a": 1}'


def test_a_server_that_dies_is_started_again_for_a_client_that_only_listens(box):
    server = talker(box)
    service = box.serve({"s": server.entry})
    listener = connect(service, "/mcp/s", version=MODERN)
    filter = {"resourceSubscriptions": ["s://own"]}
    listener.begin("subscriptions/listen", id="L", notifications=filter)
    listener.await_heard("notifications/subscriptions/acknowledged")
    assert service.fail("s_crash")["kind"] == "exited"
    subscribed = server.await_received("resources/subscribe", 2)
    assert ([m["params"]["uri"] for m in subscribed], len(server.pids)) == (["s://own"] * 2, 2)


def test_a_client_that_has_reconnected_hears_that_its_url_elicitation_is_complete(box):
    server = Scripted(box, "s", f"""
        @server.tool
        def login(arguments, request):
            send(id=request["id"], result=text("go"))
            send(method={COMPLETE!r}, params={{"elicitationId": "e"}})
    """)
    service = box.serve({"s": server.entry})
    for _ in range(2):
        client = connect(service, "/mcp/s", listens=True, capabilities={"elicitation": {"url": {}}})
        assert client.call("login") == "go"
        until(lambda: client.heard(COMPLETE), "the notification")
        client.close()
    assert len(server.pids) == 1
