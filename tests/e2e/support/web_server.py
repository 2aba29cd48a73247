"""A remote MCP server and its OAuth issuer, on threads of the test."""

import base64
import contextlib
import hashlib
import http.server
import itertools
import json
import queue
import socket
import struct
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from harness import DEADLINE, until
from mcp_client import KEY, LEGACY, MODERN


def text(value):
    return {"content": [{"type": "text", "text": value}]}


class Request(http.server.BaseHTTPRequestHandler):
    """One connection, and the request that is being served on it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = self.headers.get("Content-Type") == "application/json"
        self.message = json.loads(self.body) if is_json else {}
        self.method = self.message.get("method", self.command)
        site = self.server.site
        handler = site.overrides.get(self.method, site.serve)
        site.seen.append(Seen(self))
        handler(self)

    do_GET = do_POST = do_DELETE = do_CONNECT = serve

    def log_message(self, *_):
        pass

    def respond(self, status, body=b"", type="application/json", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, type, Content_Length=len(body), **headers)
        self.wfile.write(body)

    def begin(self, status=200, type="text/event-stream", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": type, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.close_connection = "Content_Length" not in headers

    def reply(self, result):
        return {"jsonrpc": "2.0", "id": self.message["id"], "result": result}

    def answer(self, result, **headers):
        self.respond(200, self.reply(result), **headers)

    def event(self, message=None, **fields):
        fields["data"] = json.dumps(message) if message else fields.get("data", "")
        self.wfile.write("".join(f"{k}: {v}\n" for k, v in fields.items()).encode() + b"\n")

    def cut(self):
        self.close_connection = True

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()
        self.cut()

    def await_close(self):
        self.cut()
        with contextlib.suppress(OSError):
            self.connection.recv(1)
        self.server.site.abandoned.append(self.method)


class Seen:
    def __init__(self, request):
        self.method, self.path, self.headers = request.method, request.path, request.headers
        self.message, self.port = request.message, request.client_address[1]
        self.form = dict(parse_qsl(request.body.decode() or urlsplit(self.path).query))


class Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def get_request(self):
        connection, address = super().get_request()
        self.site.connections.append(connection)
        return connection, address

    def handle_error(self, *_):
        pass


class Site:
    """`overrides` maps a JSON-RPC or HTTP method to a handler that takes the place of `serve`."""

    def __init__(self, port=0):
        self.seen, self.connections, self.abandoned, self.overrides = [], [], [], {}
        self._listener = Listener(("127.0.0.1", port), Request)
        self._listener.site = self
        self.port = self._listener.server_port
        self.origin = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()

    def serve(self, request):
        request.respond(404)

    def received(self, method):
        return [seen for seen in self.seen if seen.method == method]

    def await_received(self, method, count=1):
        until(lambda: len(self.received(method)) >= count, f"{count} of {method}")
        return self.received(method)

    def cut_connections(self):
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown()
        self._listener.server_close()
        self.cut_connections()


class WebServer(Site):
    """Streamable HTTP in one era, with the tool `echo`. With `issuer` set, it wants a token."""

    def __init__(self, era=LEGACY, port=0):
        self.era = era
        self.tools = [{"name": "echo", "inputSchema": {"type": "object"}}]
        self.capabilities = {"tools": {}}
        self.sessions = set()
        self.issuer = None
        self.scopes = {}  # that a method needs
        self._numbers = itertools.count(1)
        super().__init__(port)
        self.url = self.origin + "/mcp"
        self.entry = {"url": self.url}

    def serve(self, request):
        if self.issuer and not self.admits(request):
            return
        method, session = request.method, request.headers["Mcp-Session-Id"]
        greeting = {"capabilities": self.capabilities, "serverInfo": {"name": "web"}}
        if method == "server/discover" and self.era == MODERN:
            meta = {KEY + "serverInfo": greeting.pop("serverInfo")}
            request.answer({**greeting, "supportedVersions": [MODERN], "_meta": meta})
        elif method == "initialize" and self.era != MODERN:
            self.sessions.add(session := f"session-{next(self._numbers)}")
            request.answer({**greeting, "protocolVersion": self.era}, Mcp_Session_Id=session)
        elif method == "initialize" or (self.era != MODERN and session not in self.sessions):
            request.respond(404 if session else 400)
        elif method in ("GET", "DELETE"):
            request.respond(405)
        elif "id" not in request.message or "method" not in request.message:
            request.respond(202)
        elif method == "tools/list":
            request.answer({"tools": self.tools})
        elif method == "tools/call":
            request.answer(text(request.message["params"]["arguments"].get("text", "")))
        else:
            request.answer({})

    def admits(self, request):
        place = "/.well-known/oauth-protected-resource/mcp"
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        challenge = f'Bearer resource_metadata="{self.origin}{place}"'
        needed = self.scopes.get(request.method, "read")
        if request.path == place:
            metadata = {"resource": self.url, "authorization_servers": [self.issuer.origin]}
            request.respond(200, metadata)
        elif token not in self.issuer.tokens:
            request.respond(401, WWW_Authenticate=f'{challenge}, scope="read"')
        elif needed not in self.issuer.tokens[token].split():
            lack = f'error="insufficient_scope", scope="{needed}"'
            request.respond(403, WWW_Authenticate=f"{challenge}, {lack}")
        else:
            return True

    def offer_stream(self):
        """What is put into the queue goes out on the GET stream. None ends that."""
        events = queue.Queue()

        def stream(request):
            if request.headers["Mcp-Session-Id"] not in self.sessions:
                return request.respond(404)
            request.begin()
            while event := events.get(timeout=2 * DEADLINE):
                request.event(**event)

        self.overrides["GET"] = stream
        return events


class Issuer(Site):
    """Grants whatever it is asked for. Each refresh token can be spent once."""

    def __init__(self):
        self.tokens, self.refresh_tokens, self.codes = {}, {}, {}
        self.lifetime = 3600
        self.on_refresh = lambda request: False  # true if it has dealt with the request
        self._numbers = itertools.count(1)
        super().__init__()
        self.metadata = {
            "issuer": self.origin,
            "code_challenge_methods_supported": ["S256"],
            **{f"{n}_endpoint": f"{self.origin}/{n}"
               for n in ("authorization", "token", "registration")},
        }

    @property
    def refreshes(self):
        return [seen.form["refresh_token"] for seen in self.seen if "refresh_token" in seen.form]

    def serve(self, request):
        path, form = urlsplit(request.path).path, Seen(request).form
        if path == "/.well-known/oauth-authorization-server":
            request.respond(200, self.metadata)
        elif path == "/registration":
            request.respond(201, {"client_id": "registered"})
        elif path == "/authorization":
            self.codes[code := f"code-{next(self._numbers)}"] = form
            answer = urlencode({"code": code, "state": form["state"]})
            request.respond(302, Location=f"{form['redirect_uri']}?{answer}")
        elif path != "/token":
            request.respond(404)
        elif form["grant_type"] == "authorization_code":
            asked = self.codes.pop(form["code"])
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            is_right = base64.urlsafe_b64encode(digest).decode()[:-1] == asked["code_challenge"]
            self.grant(request, asked["scope"] if is_right else None)
        elif not self.on_refresh(request):
            self.grant(request, self.refresh_tokens.pop(form["refresh_token"], None))

    def grant(self, request, scope):
        if scope is None:
            return request.respond(400, {"error": "invalid_grant"})
        number = next(self._numbers)
        access, refresh = f"access-token-{number}", f"refresh-token-{number}"
        self.tokens[access] = self.refresh_tokens[refresh] = scope
        tokens = {"access_token": access, "refresh_token": refresh, "expires_in": self.lifetime}
        request.respond(200, {**tokens, "token_type": "Bearer"})


@pytest.fixture
def sites():
    """Takes each site that a test makes, and closes it at the end."""
    with contextlib.ExitStack() as stack:
        yield lambda site: stack.enter_context(contextlib.closing(site))
