"""Makes a scripted server say all that a server can, in either era, when a tool tells it to."""

import itertools
import json
import os

from mcp_server import FOLDER, send, text

KEY = "io.modelcontextprotocol/"
NAME = os.path.basename(FOLDER).removeprefix("server-")


class Talker:
    def __init__(self, server, modern=False):
        self.server = server
        self.modern = modern
        self.held = []
        self.questions = {}
        self.numbers = itertools.count(1)
        self.listens = {}
        self.prompts = [{"name": "greet"}]
        self.resources = [
            {"name": "own", "uri": f"{NAME}://own"},
            {"name": "both", "uri": "x://both"},
        ]
        templates = [{"name": "item", "uriTemplate": NAME + "://item/{id}"}]
        server.capabilities = {
            "tools": {"listChanged": True},
            "prompts": {"listChanged": True},
            "resources": {"listChanged": True, "subscribe": True},
            "logging": {},
            "completions": {},
        }
        for tool in (self.pid, self.hold, self.release, self.log, self.ask, self.update, self.grow):
            server.tool(tool)
        server.tool(lambda *_: os._exit(1), "crash")
        server.handlers |= {
            None: lambda answer: self.questions.pop(answer["id"])(answer),
            "prompts/list": lambda _: {"prompts": self.prompts},
            "prompts/get": lambda request: {"description": self.said(request), "messages": []},
            "resources/list": lambda _: {"resources": self.resources},
            "resources/templates/list": lambda _: {"resourceTemplates": templates},
            "resources/read": self.read,
            "completion/complete": lambda request: {"completion": {"values": [self.said(request)]}},
        }
        if modern:
            del server.handlers["initialize"]
            server.handlers |= {
                "server/discover": self.discover,
                "subscriptions/listen": self.listen,
                "notifications/cancelled": lambda n: self.listens.pop(n["params"]["requestId"], 0),
            }
        else:
            for method in ("resources/subscribe", "resources/unsubscribe", "logging/setLevel"):
                server.handlers[method] = lambda _: {}

    def discover(self, _):
        return {
            "supportedVersions": ["2026-07-28"],
            "capabilities": self.server.capabilities,
            "_meta": {KEY + "serverInfo": {"name": "scripted", "version": "1.0"}},
        }

    def listen(self, request):
        self.listens[request["id"]] = request["params"]["notifications"]

    def said(self, request):
        """Who was asked, and for which name."""
        subject = request["params"].get("ref", request["params"])
        return f"{NAME} {subject.get('name', subject.get('uri'))}"

    def read(self, request):
        uri = request["params"]["uri"]
        if uri.startswith((NAME + "://", "x://")):
            return {"contents": [{"uri": uri, "text": NAME}]}
        error = {"code": -32602 if self.modern else -32002, "message": "None", "data": {"uri": uri}}
        send(id=request["id"], error=error)

    def question(self, method, params, then):
        number = next(self.numbers)
        self.questions[number] = then
        send(id=number, method=method, params=params)

    # Tools

    def pid(self, *_):
        return str(os.getpid())

    def hold(self, _, request):
        self.held.append(request)

    def release(self, *_):
        """Answers the held calls, the last first, each with its text as progress and as result."""
        while self.held:
            request = self.held.pop()
            said = request["params"]["arguments"].get("text", "")
            if (token := request["params"].get("_meta", {}).get("progressToken")) is not None:
                params = {"progressToken": token, "progress": 1, "message": said}
                send(method="notifications/progress", params=params)
            send(id=request["id"], result=text(said))
        return ""

    def log(self, arguments, request):
        """With `after`, the message follows the reply."""
        if arguments.get("after"):
            send(id=request["id"], result=text(""))
        params = {"level": arguments.get("level", "info"), "data": arguments["text"]}
        send(method="notifications/message", params=params)
        return None if arguments.get("after") else ""

    def ask(self, arguments, request):
        """Returns the client's answer, or its error, as JSON."""
        method, params = arguments["method"], arguments.get("params", {})
        if self.modern and "inputResponses" in request["params"]:
            return json.dumps(request["params"]["inputResponses"]["q"])
        if self.modern:
            asked = {"q": {"method": method, "params": params}}
            return {"resultType": "input_required", "inputRequests": asked, "requestState": "own"}

        def then(answer):
            said = json.dumps(answer.get("result", answer.get("error")))
            send(id=request["id"], result=text(said))

        self.question(method, params, then)

    def update(self, arguments, _):
        uri, method = arguments["uri"], "notifications/resources/updated"
        if not self.modern:
            send(method=method, params={"uri": uri})
        for id, wanted in self.listens.items():
            if uri in wanted.get("resourceSubscriptions", []):
                send(method=method, params={"uri": uri, "_meta": {KEY + "subscriptionId": id}})
        return ""

    def grow(self, arguments, _):
        """Adds an item to a list, and announces that."""
        kind = arguments["list"]
        if kind == "tools":
            self.server.tool(self.pid, "new")
        else:
            getattr(self, kind).append({"name": "new", "uri": f"{NAME}://new"})
        send(method=f"notifications/{kind}/list_changed")
        return ""
