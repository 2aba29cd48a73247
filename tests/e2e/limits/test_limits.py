"""Each limit of docs/limits.md, just below and just above, under a cap on memory and time."""

import json
import resource
import select
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import DEADLINE, RELEASE_BINARY, until
from processes import MIB, capped, memory
from raw_http import HEALTH, Client, ask, call_body, chunks, head, post
from scripted import Scripted
from timing import gated, open_gate

KIB = 1024
CHUNKED = head(b"Transfer-Encoding: chunked")

TOOLS = r"""
def reply(request, result):
    return b'{"jsonrpc":"2.0","id":%d,"result":%s}' % (request["id"], result)
def sized(request, size):
    empty = reply(request, b'{"content":[{"type":"text","text":"%s"}]}')
    return empty % (b"x" * (size - len(empty) + 2))
server.tool(lambda arguments, _: str(len(arguments["text"])), "count")
server.tool(lambda arguments, request: write(sized(request, arguments["size"]) + b"\n"), "line")
@server.tool
def nest(arguments, request):
    inner = arguments["depth"] - 3
    deep = b'{"content":[],"structuredContent":{"a":%s}}' % (b"[" * inner + b"]" * inner)
    write(reply(request, deep) + b"\n")
held = []
def release():
    while not os.path.exists(FOLDER + "/release"):
        time.sleep(0.01)
    for id in held:
        send(id=id, result=text("released"))
@server.tool
def hold(arguments, request):
    held.append(request["id"])
    if len(held) == 1:
        threading.Thread(target=release, daemon=True).start()
# Large calls are not worth the disk.
import mcp_server
mcp_server.note = lambda name, line: note(name, line if len(line) < 200 else "{}")
sys.setrecursionlimit(5000)
"""
GATED = gated("gate()\n")


@pytest.fixture
def serve(box):
    """Starts mcpkeep with the server `s`, and returns both."""

    def start(script=TOOLS, cap=128 * MIB, **limits):
        server = Scripted(box, "s", script)
        options = {"binary": RELEASE_BINARY, "preexec_fn": capped(cap), "limits": limits}
        return box.serve({"s": server.entry}, **options), server

    return start


@pytest.fixture
def many_sockets():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 4400:
        pytest.skip("the hard limit on descriptors is under 4,400")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    clients = []
    yield clients
    for client in clients:
        client.close()
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def body_of_size(size):
    """A call of `count`, and the answer to it."""
    length = size - len(call_body("s_count", text=""))
    return call_body("s_count", text="x" * length), str(length)


def setting(name, value, default):
    return {} if value == default else {name: value}


@pytest.mark.parametrize("limit", [5000, 64 * MIB])
def test_max_message_bytes_bounds_a_request(serve, limit):
    service, _ = serve(cap=400 * MIB, **setting("max_message_bytes", limit, 64 * MIB))
    body, count = body_of_size(limit)
    refusal = 413, f"The request's body is over the limit of {limit} bytes (max_message_bytes)."
    assert ask(service, post(body)).text == count
    assert ask(service, CHUNKED + chunks(body[:100], body[100:], b"")).text == count
    # Neither waits for the bytes that would be too many.
    assert ask(service, head(b"Content-Length: %d" % (limit + 1))).refusal == refusal
    assert ask(service, CHUNKED + chunks(body[:100]) + b"%x\r\n" % (limit - 99)).refusal == refusal


@pytest.mark.parametrize("limit", [5000, 64 * MIB])
def test_max_message_bytes_bounds_a_reply(serve, limit):
    service, server = serve(cap=400 * MIB, **setting("max_message_bytes", limit, 64 * MIB))
    failure = service.fail("s_line", size=limit + 1)
    assert failure["kind"] == "limit_exceeded"
    assert f"{limit + 1} bytes, over the limit of {limit} (max_message_bytes)" in failure["error"]
    envelope = len('{"jsonrpc":"2.0","id":5,"result":{"content":[{"type":"text","text":""}]}}')
    assert len(service.call("s_line", size=limit)) == limit - envelope
    assert len(server.pids) == 1


def test_a_line_far_larger_than_all_memory_is_skipped(serve):
    script = """
        @server.tool
        def endless(arguments, request):
            write('{"jsonrpc":"2.0","result":"')
            for _ in range(256):
                write(b"x" * 2**20)
            write('","id":%d}\\n' % request["id"])
        """
    service, _ = serve(script, max_message_bytes=MIB)
    assert f"sent a message of {256 * MIB + 36} bytes" in service.fail("s_endless")["error"]


@pytest.mark.parametrize("limit, listed", [(3000, 3), (2999, 2)])
def test_max_message_bytes_bounds_all_pages_of_a_list(serve, limit, listed):
    script = """
        @server.on("tools/list")
        def _(request):
            page = int(request["params"].get("cursor", 0))
            result = {"tools": [{"name": str(page), "inputSchema": {"type": "object"}}], "pad": ""}
            if page < 2:
                result["nextCursor"] = str(page + 1)
            return {**result, "pad": "x" * (1000 - len(json.dumps(result)))}
        """
    service, _ = serve(script, max_message_bytes=limit)
    assert service.names() == ["s_0", "s_1", "s_2"][:listed]
    cut = ["the list was cut short: its pages hold over 2999 bytes (max_message_bytes)"]
    assert service.status("s")["catalog"]["notes"] == ([] if listed == 3 else cut)


@pytest.mark.parametrize("limit", [10, 512])
def test_max_json_depth_bounds_both_directions(serve, limit):
    service, _ = serve(**setting("max_json_depth", limit, 512))

    def nested(depth):
        inner = b"[" * (depth - 2) + b"]" * (depth - 2)
        return post(b'{"tool":"s_echo","params":{"text":"deep","a":%s}}' % inner)

    assert ask(service, nested(limit)).text == "deep"
    assert service.call("s_nest", depth=limit).count("[") == limit - 3
    for depth in (limit + 1, 1_000_000):
        refusal = ask(service, nested(depth)).refusal
        assert refusal == (400, f"The body is nested deeper than {limit} (max_json_depth).")
        failure = service.fail("s_nest", depth=depth)
        assert failure["kind"] == "limit_exceeded"
        assert f"nested deeper than {limit} (max_json_depth)" in failure["error"]


@pytest.mark.parametrize("limit", [3, 10_000])
@pytest.mark.parametrize("more", [0, 1])
def test_max_tools(serve, limit, more):
    script = f"for n in range(1, {limit + more}): server.tool(lambda *_: 'ran', 't%d' % n)"
    service, _ = serve(script, **setting("max_tools", limit, 10_000))
    assert service.names() == ["s_echo"] + [f"s_t{n}" for n in range(1, limit)]
    assert service.call(f"s_t{limit - 1}") == "ran"
    service.stop()
    assert (f"it has over {limit} tools (max_tools)" in service.log) == bool(more)


@pytest.mark.parametrize("limit", [24, 64])
def test_max_name_length(serve, limit):
    script = f"for n in ({limit - 2}, {limit - 1}): server.tool(lambda *_, n=n: str(n), 'x' * n)"
    service, _ = serve(script, **setting("max_name_length", limit, 64))
    _, fits, shortened = service.names()
    assert fits == "s_" + "x" * (limit - 2)
    assert len(shortened) <= limit and shortened != fits
    assert service.call(shortened) == str(limit - 1)


@pytest.mark.parametrize("limit", [2, 4096])
def test_max_connections(serve, many_sockets, limit):
    service, _ = serve(**setting("max_connections", limit, 4096))
    many_sockets += [Client(service, HEALTH) for _ in range(limit)]
    assert [client.receive().status for client in many_sockets] == [200] * limit
    refusal = ask(service, HEALTH).refusal
    assert refusal == (503, f"mcpkeep already has {limit} connections (max_connections).")
    assert many_sockets[0].ask(post(call_body("s_echo", text="hi"))).text == "hi"
    many_sockets.pop().close()
    until(lambda: ask(service, HEALTH).status == 200, "the place to be free")


@pytest.mark.parametrize("limit", [2, 4096])
def test_max_open_calls(serve, many_sockets, limit):
    service, server = serve(max_connections=5000, **setting("max_open_calls", limit, 4096))
    many_sockets += [Client(service, post(call_body("s_hold"))) for _ in range(limit)]
    server.await_received("tools/call", limit)
    assert service.fail("s_echo")["error"] == (
        f'Server "s" already has {limit} open calls (max_open_calls). The call was not sent.'
    )
    (server.folder / "release").touch()
    assert [client.receive().text for client in many_sockets] == ["released"] * limit
    assert service.call("s_echo", text="hi") == "hi"


def first_to_be_answered(clients):
    ready = select.select([client.socket for client in clients], [], [], DEADLINE)[0]
    (first,) = [client for client in clients if client.socket in ready]
    return first


@pytest.mark.parametrize("limit", [4000, 256 * MIB])
def test_max_queue_bytes(serve, limit):
    limits = setting("max_queue_bytes", limit, 256 * MIB)
    service, server = serve(GATED + TOOLS, cap=900 * MIB, **limits)
    length = limit // 8 - len('{"text":""}')
    request = post(b'{"tool":"s_count","params":{"text":"%s"}}' % (b"x" * length))
    clients = [Client(service, request) for _ in range(9)]
    refused = first_to_be_answered(clients)
    assert refused.receive().json["error"] == (
        f'Server "s" has {limit} bytes of calls waiting, and may have {limit} (max_queue_bytes). '
        "The call was not sent."
    )
    open_gate(server)
    assert [c.receive().text for c in clients if c is not refused] == [str(length)] * 8


def test_max_buffer_bytes_bounds_one_message_either_way(serve):
    service, _ = serve(max_buffer_bytes=MIB)
    body, count = body_of_size(MIB)
    assert ask(service, post(body)).text == count
    status, message = ask(service, post(body + b" ")).refusal
    assert status == 503 and message.endswith(f"may hold {MIB} bytes (max_buffer_bytes).")
    assert service.call("s_line", size=MIB).startswith("xxx")
    failure = service.fail("s_line", size=MIB + 1)
    assert f"all buffers together may hold {MIB} (max_buffer_bytes)" in failure["error"]


def test_the_largest_unfinished_message_gives_way(serve):
    service, _ = serve(max_buffer_bytes=MIB)
    large, _ = body_of_size(900 * KIB)
    small, count = body_of_size(300 * KIB)
    with Client(service, post(large)[:-1]) as hoarder:
        # Again and again, as its bytes may still be on their way.
        for _ in range(100 * DEADLINE):
            assert ask(service, post(small)).text == count
            if select.select([hoarder.socket], [], [], 0.01)[0]:
                break
        assert hoarder.receive().status == 503


def test_lengths_that_are_only_claimed_cost_no_memory(serve):
    service, _ = serve()
    claim = head(b"Content-Length: %d" % (64 * MIB)) + b"{"
    clients = [Client(service, claim) for _ in range(200)]
    assert service.call("s_echo", text="hi") == "hi"
    assert select.select([client.socket for client in clients], [], [], 0)[0] == []


@pytest.mark.parametrize("budget, size", [(32 * MIB, 8 * MIB), (512 * MIB, 48 * MIB)])
def test_many_large_requests_at_once_stay_within_the_budget(serve, budget, size):
    limits = setting("max_buffer_bytes", budget, 512 * MIB)
    service, _ = serve(cap=2 * budget + 4 * size + 64 * MIB, **limits)
    clients = [Client(service, head(b"Content-Length: %d" % size)) for _ in range(32)]
    body, count = body_of_size(size)
    for at in range(0, size, MIB):
        piece = body[at:at + MIB]
        for client in clients:
            if not select.select([client.socket], [], [], 0)[0]:
                client.send(piece)
        assert service.call("s_echo", text="small") == "small"
    answers = [client.receive().json for client in clients]
    served = answers.count({"plain_text_response": count})
    refused = [a for a in answers if "(max_buffer_bytes)" in a.get("error", "")]
    refused += [a for a in answers if "(max_queue_bytes)" in a.get("error", "")]
    assert served > 0 and served + len(refused) == 32
    assert memory(service.pid, "VmHWM") < budget + 3 * size + 32 * MIB


def test_many_large_replies_that_nobody_reads_stay_within_the_budget(serve):
    service, server = serve(cap=200 * MIB, max_buffer_bytes=40 * MIB)
    clients = [Client(service, post(call_body("s_line", size=12 * MIB))) for _ in range(24)]
    server.await_received("tools/call", 24)
    assert service.call("s_echo", text="small") == "small"
    assert memory(service.pid, "VmHWM") < 100 * MIB
    for client in clients:
        client.close()
    until(lambda: b"xxx" in service.post(call_body("s_line", size=30 * MIB)).body, "the room")


def test_many_servers_with_large_replies_at_once_stay_within_the_budget(box):
    entries = {f"s{n}": Scripted(box, f"s{n}", TOOLS).entry for n in range(10)}
    limits = {"max_buffer_bytes": 32 * MIB}
    service = box.serve(entries, limits=limits, binary=RELEASE_BINARY, preexec_fn=capped(200 * MIB))
    service.tools()
    with ThreadPoolExecutor(10) as threads:
        bodies = [call_body(f"{name}_line", size=20 * MIB) for name in entries]
        answers = [reply.body[:400] for reply in threads.map(service.post, bodies)]
    served = [answer for answer in answers if answer.startswith(b'{"plain_text_response":"xxx')]
    refused = [answer for answer in answers if b"(max_buffer_bytes)" in answer]
    assert served and len(served) + len(refused) == 10


@pytest.mark.parametrize("limit", [200, 64 * KIB])
def test_max_header_bytes_bounds_the_head_a_chunks_header_and_the_trailer(serve, limit):
    service, _ = serve(**setting("max_header_bytes", limit, 64 * KIB))
    body = call_body("s_echo", text="hi")

    def padded(template, size):
        return template % (b"x" * (size - len(template) + 2))

    def requests(size):
        return [
            padded(head(b"Content-Length: %d" % len(body), b"Note: %s"), size) + body,
            CHUNKED + padded(b"%x;%%s\r\n" % len(body), size) + body + b"\r\n0\r\n\r\n",
            CHUNKED + chunks(body) + b"0\r\n" + padded(b"Note: %s\r\n\r\n", size),
        ]

    refusal = 431, f"The request's headers are over the limit of {limit} bytes (max_header_bytes)."
    assert [ask(service, request).text for request in requests(limit)] == ["hi"] * 3
    assert [ask(service, request).refusal for request in requests(limit + 1)] == [refusal] * 3
    assert ask(service, b"GET /" + b"x" * limit).refusal == refusal


@pytest.mark.parametrize("limit", [10, 4 * KIB])
@pytest.mark.parametrize("more", ["", "<"])
def test_stderr_tail_bytes(serve, limit, more):
    script = f"for fd in (1, 2): os.write(fd, b'{more}' + b'x' * {limit})\nos._exit(1)"
    service, _ = serve(script, **setting("stderr_tail_bytes", limit, 4 * KIB))
    tail = ("…" if more else "") + "x" * limit
    error = service.fail("s_echo")["error"]
    assert error.endswith(f"stderr:\n{tail}\nStray output on its stdout:\n{tail}")


def test_http_timeout_ms_bounds_a_request_but_not_the_call_or_the_pause_after_it(serve):
    service, _ = serve("server.tool(lambda *_: time.sleep(1) or 'ok', 'slow')", http_timeout_ms=500)
    with Client(service, post(call_body("s_slow"))) as client:
        assert client.receive().text == "ok"
        assert select.select([client.socket], [], [], 1)[0] == []
        refusal = client.ask(HEALTH[:-1]).refusal
    assert refusal == (408, "The request did not arrive within 500 ms (http_timeout_ms).")


def test_an_idle_connection_is_closed_in_the_end(serve):
    service, _ = serve(http_timeout_ms=400)
    with Client(service, HEALTH) as client:
        assert (client.receive().status, client.rest()) == (200, b"")


def test_list_wait_ms_is_waited_out_only_by_a_slower_server(serve):
    service, server = serve(GATED, list_wait_ms=200)
    assert service.names() == []
    open_gate(server)
    until(lambda: service.names() == ["s_echo"], "the late tools")
    assert len(server.pids) == 1


@pytest.mark.parametrize("limit, pause, listed", [(20_000, 0.3, 2), (300, 20, 1)])
def test_list_timeout_ms(serve, limit, pause, listed):
    script = f"""
        @server.on("tools/list")
        def _(request):
            if "cursor" not in request["params"]:
                return {{"tools": server.definitions, "nextCursor": "2"}}
            page = {{"tools": [{{"name": "late", "inputSchema": {{"type": "object"}}}}]}}
            later = threading.Timer({pause}, send, [], {{"id": request["id"], "result": page}})
            later.daemon = True
            later.start()
        """
    service, _ = serve(script, list_timeout_ms=limit)
    assert service.names() == ["s_echo", "s_late"][:listed]
    cut = ["the list was cut short: its pages took over 300 ms (list_timeout_ms)"]
    assert service.status("s")["catalog"]["notes"] == ([] if listed == 2 else cut)


@pytest.mark.parametrize("limit, flags", [(5000, ["--max-config-bytes", "5000"]), (64 * MIB, [])])
def test_max_config_bytes(box, limit, flags):
    servers = json.dumps({"s": Scripted(box, "s").entry})
    history = '{"display":"an old prompt","pasted":{},"at":1700000000},' * ((limit - 1000) // 56)
    path = box.folder / "large.json"
    path.write_text(f'{{"history":[{history}0],"mcpServers":{servers}}}'.ljust(limit))
    assert path.stat().st_size == limit
    options = {"binary": RELEASE_BINARY, "preexec_fn": capped(400 * MIB)}
    assert box.serve(None, "--config", path, *flags, **options).call("s_echo", text="hi") == "hi"

    with path.open("a") as file:
        file.write(" ")
    ended = box.run("serve", "--port", "0", "--config", path, *flags, **options)
    path.unlink()
    assert ended.returncode == 1 and "--max-config-bytes" in ended.stderr


def test_mcpkeep_raises_its_own_limit_on_descriptors_and_not_its_servers(box):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    server = Scripted(box, "s")
    service = box.serve(
        {"s": server.entry},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, hard)),
    )
    service.call("s_echo")
    assert resource.prlimit(service.pid, resource.RLIMIT_NOFILE) == (hard, hard)
    assert resource.prlimit(*server.pids, resource.RLIMIT_NOFILE) == (200, hard)
