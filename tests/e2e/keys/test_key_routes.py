"""Every route against no key, a wrong key, a limited key and an admin key."""

import json

from keyed import ADMIN, UNAUTHORIZED, add_key, bearer
from mcp_client import ACCEPT, LEGACY, message
from scripted import Scripted

INITIALIZE = message("initialize", {"protocolVersion": LEGACY, "capabilities": {}}, 1)

# The limited key may use the server `mine`, and not `other`. The statuses are for no key or a
# wrong one, for the limited key, and for an admin key.
ROUTES = [
    ("GET /health", None, 200, 200, 200),
    ("HEAD /health", None, 200, 200, 200),
    ("GET /v1/health", None, 200, 200, 200),
    ("POST /health", None, 401, 405, 405),
    ("OPTIONS /tools", None, 204, 204, 204),
    ("OPTIONS /mcp/other", None, 204, 204, 204),
    ("GET /tools", None, 401, 200, 200),
    ("HEAD /tools", None, 401, 200, 200),
    ("GET http://localhost/tools", None, 401, 200, 200),
    ("GET /tools?/health", None, 401, 200, 200),
    ("GET /health/../tools", None, 401, 404, 404),
    ("GET /nowhere", None, 401, 404, 404),
    ("POST /tools", {"tool": "mine_echo"}, 401, 200, 200),
    ("POST /tools", {"tool": "other_echo"}, 401, 404, 200),
    ("POST /tools", {"tool": "mcp", "params": {"action": "list"}}, 401, 200, 200),
    ("POST /mcp", INITIALIZE, 401, 200, 200),
    ("POST /mcp?mode=broker", INITIALIZE, 401, 200, 200),
    ("POST /mcp/mine", INITIALIZE, 401, 200, 200),
    ("POST /mcp/other", INITIALIZE, 401, 404, 200),
    ("POST /mcp/%6fther/", INITIALIZE, 401, 404, 200),
    ("GET /mcp", None, 401, 405, 405),
    ("DELETE /mcp", None, 401, 405, 405),
    ("GET /api/servers", None, 401, 200, 200),
]


def test_every_route_against_every_kind_of_key(box):
    mine, other = Scripted(box, "mine"), Scripted(box, "other")
    limited = add_key(box, "limited", "--servers", "mine")
    named_admin = add_key(box, "root", "--admin")
    servers = {"mine": mine.entry, "other": other.entry}
    service = box.serve(servers, "--api-key", ADMIN, "--tools", "mcp")

    def check(key, column):
        found = []
        for route, body, *_ in ROUTES:
            headers = {"Accept": ACCEPT, "Content-Type": "application/json", **bearer(key)}
            reply = service.request(*route.split(), body and json.dumps(body), headers)
            found.append((route, body, reply.status))
            if reply.status == 401 and not route.startswith("HEAD"):
                assert reply.json == UNAUTHORIZED
                assert reply.headers["WWW-Authenticate"] == 'Bearer realm="mcpkeep"'
        assert found == [(route, body, statuses[column]) for route, body, *statuses in ROUTES]

    for key in (None, "wrong", ADMIN[:-1], ADMIN + "x"):
        check(key, 0)
    assert (mine.pids, other.pids) == ([], [])
    check(limited, 1)
    assert other.pids == []
    check(ADMIN, 2)
    check(named_admin, 2)
