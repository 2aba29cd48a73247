from harness import ROOT
from scripted import Scripted


def test_the_example_answers_the_call_that_the_readme_shows(box):
    service = box.serve(None, "--config", ROOT / "examples/mcp.json")
    reply = service.post(b'{"tool": "hello_greet", "params": {"who": "you"}}')
    assert (reply.status, reply.body) == (200, b'{"plain_text_response":"Hello, you!"}')


def test_a_call_needs_no_listing_and_starts_only_its_own_server(box):
    first, second = Scripted(box, "first"), Scripted(box, "second")
    service = box.serve({"first": first.entry, "second": second.entry})
    assert service.call("second_echo", text="hi") == "hi"
    assert (len(first.pids), len(second.pids)) == (0, 1)
