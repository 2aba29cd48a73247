"""Servers built on the official SDKs, and servers that are only a shell loop."""

import json
import re

import pytest
from harness import NODE, until
from processes import alive
from real_servers import HELLO, reference
from timing import open_call, starts, together

# Silent on whatever it does not know, the version probe included.
SHELL_LOOP = r"""
while IFS= read -r line; do
  printf '%s\n' "$line" >> received
  id=$(printf '%s\n' "$line" | sed -n 's/^{"id":\([0-9][0-9]*\),.*/\1/p')
  case $(printf '%s\n' "$line" | sed -n 's/.*"method":"\([^"]*\)".*/\1/p') in
    initialize) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}' ;;
    tools/list) result='{"tools":[{"name":"shout","inputSchema":{"type":"object"}}]}' ;;
    tools/call)
      word=$(printf '%s\n' "$line" | sed -n 's/.*"text":"\([^"]*\)".*/\1/p' | tr a-z A-Z)
      result='{"content":[{"type":"text","text":"'$word'"}]}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
"""


def modern(legacy, **settings):
    return {"command": "node", "args": [str(NODE / "servers/modern.mjs"), legacy], **settings}


@pytest.fixture
def serve(box):
    # On a busy machine Node may take longer to start than a listing would wait.
    return lambda **servers: box.serve(servers, limits={"list_wait_ms": 50_000})


def assert_ends_by_itself(service, name):
    status = service.status(name)
    assert (status["starts"], alive(status["pid"])) == (1, True)
    assert service.stop() == 0
    assert not alive(status["pid"])
    assert "signalled" not in service.log


def test_the_everything_server_gives_every_kind_of_result(serve):
    service = serve(all=reference("everything"))
    assert {"all_echo", "all_get-sum", "all_get-tiny-image"} <= set(service.names())
    assert service.status("all")["catalog"]["protocol_version"] == "2025-11-25"
    assert service.status("all")["catalog"]["notes"] == []

    echoes = together(8, lambda n: service.call("all_echo", message=f"é {n}"))
    assert echoes == [f"Echo: é {n}" for n in range(8)]
    assert service.call("all_get-sum", a=2, b=3) == "The sum of 2 and 3 is 5."
    image = service.call("all_get-tiny-image").split("\n")
    assert len(image) == 3 and re.fullmatch(r"\[image: image/png, \d+ bytes\]", image[1])
    weather = json.loads(service.call("all_get-structured-content", location="Chicago"))
    assert set(weather) == {"temperature", "conditions", "humidity"}
    assert service.call("all_get-resource-links", count=2).count("\n[resource link: demo://") == 2
    done = service.call("all_trigger-long-running-operation", duration=0.1, steps=2)
    assert done.startswith("Long running operation completed.")
    assert service.fail("all_get-sum", a="two")["kind"] == "tool_error"

    status = service.status("all")
    assert (status["starts"], service.stop(), alive(status["pid"])) == (1, 0, False)


def test_the_filesystem_server_works_in_the_folder_that_it_was_given(box, serve):
    folder = box.folder / "files"
    folder.mkdir()
    service = serve(fs={**reference("filesystem", folder), "stop_grace_ms": 20_000})
    content = 'é "quoted"\r\n\ttab 😀\n' * 20_000
    service.call("fs_write_file", path=str(folder / "a.txt"), content=content)
    assert (folder / "a.txt").read_bytes() == content.encode()
    assert service.call("fs_read_text_file", path=str(folder / "a.txt")) == content
    assert service.call("fs_list_directory", path=str(folder)) == "[FILE] a.txt"

    failure = service.fail("fs_read_text_file", path=str(box.folder / "config.json"))
    assert (failure["kind"], failure["error"][:13]) == ("tool_error", "Access denied")

    writes = {tool["tool"]: tool["permissions"]["write"] for tool in service.tools()}
    assert (writes["fs_read_text_file"], writes["fs_write_file"]) == (False, True)
    assert_ends_by_itself(service, "fs")


def test_a_picture_that_the_filesystem_server_repeats_as_structured_content_is_a_marker(box, serve):
    (box.home / "a.png").write_bytes(b"\x89PNG" * 1000)
    service = serve(fs=reference("filesystem", box.home))
    picture = service.call("fs_read_media_file", path=str(box.home / "a.png"))
    assert picture == "[image: image/png, 4000 bytes]"


@pytest.mark.parametrize(
    "legacy, protocol, version",
    [
        ("serve", "auto", "2026-07-28"),
        ("reject", "auto", "2026-07-28"),
        ("serve", "legacy", "2025-11-25"),
    ],
)
def test_a_modern_server_is_called_followed_and_cancelled(serve, legacy, protocol, version):
    service = serve(m=modern(legacy, protocol=protocol, stop_grace_ms=20_000))
    assert json.loads(service.call("m_add", a=2, b=3)) == {"sum": 5}
    assert service.fail("m_add", a="two")["kind"] == "tool_error"
    catalog = service.status("m")["catalog"]
    assert (catalog["protocol_version"], catalog["server_info"]["name"]) == (version, "modern")

    service.call("m_grow", name="late")
    until(lambda: service.status("m")["catalog"]["tools"] == 5, "the change to be followed")
    assert service.names() == ["m_add", "m_grow", "m_wait", "m_count", "m_late"]
    assert service.call("m_late") == "I am late"

    with open_call(service, "m_wait"):
        until(lambda: service.call("m_count") == "1 waited, 0 cancelled", "the call to arrive")
    until(lambda: service.call("m_count") == "1 waited, 1 cancelled", "the cancellation")
    assert_ends_by_itself(service, "m")


def test_a_modern_only_server_that_is_set_to_legacy_says_what_it_speaks(serve):
    failure = serve(m=modern("reject", protocol="legacy")).fail("m_add")
    assert (failure["stage"], failure["may_have_run"]) == ("handshake", False)
    assert "2026-07-28" in failure["error"]


def test_the_example_script_serves_many_callers_and_ends_with_its_stdin(serve):
    service = serve(hello={**HELLO, "stop_grace_ms": 20_000})
    names = ["Ada", 'a "b" \\ c', "%s é\n", "$HOME"]
    greetings = together(4, lambda n: service.call("hello_greet", who=names[n]))
    assert greetings == [f"Hello, {name}!" for name in names]
    assert_ends_by_itself(service, "hello")


def test_a_shell_loop_that_ignores_the_probe_is_probed_only_once(box, serve):
    for _ in range(2):
        service = serve(sh={"command": "sh", "args": ["-c", SHELL_LOOP]})
        reply = service.post(b'{"tool": "sh_shout", "params": {\n  "text" : "a b"\n}}')
        assert (reply.json, starts(service)) == ({"plain_text_response": "A B"}, {"sh": 1})
        service.stop()
    lines = (box.folder / "received").read_text().splitlines()
    run = ["initialize", "notifications/initialized", "tools/list", "tools/call"]
    assert [json.loads(line)["method"] for line in lines] == ["server/discover", *run, *run]
