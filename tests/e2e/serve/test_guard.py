"""Web pages are kept out. Every request here goes to our own mcpkeep; only its headers vary."""

import pytest
from scripted import Scripted
from timing import starts

CALL = {"tool": "s_echo", "params": {"text": "in"}}
ALLOW = "Access-Control-Allow-Origin"


@pytest.fixture
def serve(box):
    entry = Scripted(box, "s").entry
    return lambda *flags, **options: box.serve({"s": entry}, *flags, **options)


def assert_forbidden(service, headers, flag):
    for reply in (
        service.post(CALL, headers),
        service.request("GET", "/tools", headers=headers),
        service.request("OPTIONS", "/tools", headers=headers),
        service.request("GET", "/api/servers", headers=headers),
    ):
        assert (reply.status, reply.headers[ALLOW]) == (403, None), headers
        assert flag in reply.json["message"]


def assert_admitted(service, headers):
    reply = service.post(CALL, headers)
    assert (reply.status, reply.json) == (200, {"plain_text_response": "in"}), headers
    assert reply.headers[ALLOW] == headers.get("Origin")


def test_a_foreign_or_null_origin_is_refused_before_anything_starts(serve):
    service = serve()
    for origin in [
        "https://site.example",
        "null",
        "",
        "http://localhost.site.example",
        "http://127.0.0.1.site.example",
        "http://notlocalhost",
        "http://localhost@site.example",
        "http://site.example/.localhost",
    ]:
        assert_forbidden(service, {"Origin": origin}, "--cors-origins")
    assert starts(service) == {"s": 0}


def test_a_cross_site_request_without_an_origin_is_refused_before_anything_starts(serve):
    service = serve()
    assert_forbidden(service, {"Sec-Fetch-Site": "cross-site"}, "--cors-origins '*'")
    assert starts(service) == {"s": 0}
    for site in ("none", "same-origin", "same-site"):
        assert_admitted(service, {"Sec-Fetch-Site": site})


def test_a_foreign_host_is_refused_before_anything_starts(serve):
    service = serve("--cors-origins", "*")
    for host in ["site.example", "site.example:7427", "localhost.example", "127.0.0.1.example"]:
        assert_forbidden(service, {"Host": host}, "--allowed-hosts")
    assert starts(service) == {"s": 0}
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:7427", "[::1]:7427"]:
        assert_admitted(service, {"Host": host})


def test_pages_on_localhost_get_cors(serve):
    service = serve()
    for origin in ["http://localhost:8080", "https://localhost", "http://127.0.0.1:3000"]:
        assert_admitted(service, {"Origin": origin, "Sec-Fetch-Site": "cross-site"})
    page = {"Origin": "http://[::1]:5173"}
    for reply, status in [
        (service.request("GET", "/tools", headers=page), 200),
        (service.post({**CALL, "stream": True}, page), 200),
        (service.post(b"{", page), 400),
        (service.post({"tool": "s_absent"}, page), 404),
    ]:
        assert reply.status == status
        assert (reply.headers[ALLOW], reply.headers["Vary"]) == (page["Origin"], "Origin")


def test_a_preflight_is_answered_and_starts_nothing(serve):
    service = serve()
    asked = {
        "Origin": "http://localhost:8080",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    reply = service.request("OPTIONS", "/tools", headers=asked)
    assert (reply.status, reply.headers[ALLOW]) == (204, "http://localhost:8080")
    assert reply.headers["Access-Control-Allow-Methods"] == "GET, POST, DELETE, OPTIONS"
    assert reply.headers["Access-Control-Allow-Headers"] == "authorization,content-type"
    assert starts(service) == {"s": 0}


def test_cors_origins_adds_exactly_those_named(serve):
    service = serve("--cors-origins", "https://a.example, https://b.example:8443,null")
    for origin in ["https://a.example", "https://b.example:8443", "null", "http://localhost"]:
        assert_admitted(service, {"Origin": origin})
    for origin in ["http://a.example", "https://b.example", "https://sub.a.example"]:
        assert_forbidden(service, {"Origin": origin}, "--cors-origins")


def test_a_star_admits_every_site(serve):
    service = serve(env={"LLAMA_ARG_CORS_ORIGINS": "*"})
    assert_admitted(service, {"Origin": "https://site.example"})
    assert_admitted(service, {"Sec-Fetch-Site": "cross-site"})


def test_allowed_hosts_adds_exactly_those_named(serve):
    service = serve("--allowed-hosts", "tools.example")
    for host in ["tools.example", "tools.example:7427", "localhost"]:
        assert_admitted(service, {"Host": host})
    assert_forbidden(service, {"Host": "other.example"}, "--allowed-hosts")


@pytest.mark.parametrize("header, prefix", [("Host", ""), ("Origin", "http://")])
def test_a_name_that_begins_like_a_loopback_address_is_foreign(box, header, prefix):
    service = box.serve({})
    expected = {
        "127.0.0.2": 200,
        "127.0.0.example": 403,
        "127.a.site.example:7427": 403,
        "127.example": 403,
    }
    assert {
        name: service.request("GET", "/tools", headers={header: prefix + name}).status
        for name in expected
    } == expected
