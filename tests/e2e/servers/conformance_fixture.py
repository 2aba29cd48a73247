"""The tools, prompts and resources that the official conformance suite calls by name.

Usage: conformance_fixture.py [both|modern]

A stdio server of both eras, with a thread for each request. With `modern`, it refuses the
legacy handshake.
"""

import hmac
import itertools
import json
import os
import queue
import re
import sys
import threading
import time
from base64 import b64encode
from io import BytesIO
from wave import Wave_write

META = "io.modelcontextprotocol/"
MODERN = "2026-07-28"
LEGACY = "2025-11-25"
IDENTITY = {"name": "conformance-fixture", "version": "1.0.0"}
CAPABILITIES = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"subscribe": True},
    "logging": {},
    "completions": {},
}
NEEDS = {
    "elicitation/create": "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}
SIGNING_KEY = os.urandom(32)

output = threading.Lock()
question_ids = itertools.count()
open_questions = {}
listeners = {}
handshake = {}
handlers = {"tools": {}, "prompts": {}}
definitions = {"tools": {}, "prompts": {}}


def send(**message):
    with output:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Refusal(Exception):
    def __init__(self, code, message, **data):
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}


class InputRequired(Exception):
    def __init__(self, questions, state):
        self.result = {"resultType": "input_required", "inputRequests": questions}
        if state is not None:
            self.result["requestState"] = sign(state)


def sign(state):
    return f"{state}.{hmac.new(SIGNING_KEY, state.encode(), 'sha256').hexdigest()}"


class Request:
    def __init__(self, message):
        self.id = message["id"]
        self.method = message["method"]
        self.params = message.get("params", {})
        self.arguments = self.params.get("arguments", {})
        self.meta = self.params.get("_meta", {})
        self.modern = META + "protocolVersion" in self.meta
        self.capabilities = self.meta.get(META + "clientCapabilities", handshake)

    @property
    def state(self):
        """What an earlier round stored, or None."""
        signed = self.params.get("requestState")
        if signed is None:
            return None
        state = signed.rpartition(".")[0]
        if signed != sign(state):
            raise Refusal(-32602, "The request's state was altered")
        return state

    def log(self, words):
        if not self.modern or self.meta.get(META + "logLevel") in ("debug", "info"):
            send(method="notifications/message", params={"level": "info", "data": words})

    def ask(self, state=None, **questions):
        """The client's answers, as JSON. In the modern era, lacking any ends this round."""
        lacking = {NEEDS[q["method"]] for q in questions.values()} - set(self.capabilities)
        if lacking:
            required = {name: {} for name in lacking}
            raise Refusal(-32021, "The client lacks a capability", requiredCapabilities=required)
        if not self.modern:
            return json.dumps({key: ask_directly(q) for key, q in questions.items()})
        given = self.params.get("inputResponses", {})
        if not isinstance(given, dict) or not all(isinstance(a, dict) for a in given.values()):
            raise Refusal(-32602, "inputResponses must be an object of objects")
        if self.state != state or not set(questions) <= set(given):
            raise InputRequired(questions, state)
        return json.dumps({key: given[key] for key in questions})


def ask_directly(question):
    number = next(question_ids)
    mailbox = open_questions[number] = queue.SimpleQueue()
    send(id=number, **question)
    reply = mailbox.get()
    if "error" in reply:
        raise Refusal(-32603, f"The client refused: {reply['error']['message']}")
    return reply["result"]


def form(message, **properties):
    schema = {"type": "object", "properties": properties}
    return {
        "method": "elicitation/create",
        "params": {"message": message, "requestedSchema": schema},
    }


def sample(prompt):
    return {
        "method": "sampling/createMessage",
        "params": {"messages": [{"role": "user", "content": text(prompt)}], "maxTokens": 100},
    }


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Hi"}}


def silence():
    file = BytesIO()
    with Wave_write(file) as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    return b64encode(file.getvalue()).decode()


PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
IMAGE = {"type": "image", "mimeType": "image/png", "data": PIXEL}
AUDIO = {"type": "audio", "mimeType": "audio/wav", "data": silence()}
STRING = {"type": "string"}
NAME = form("Who are you?", name=STRING)
CONFIRM = form("Go on?", ok={"type": "boolean"})
ROOTS = {"method": "roots/list", "params": {}}


def offer(kind, name, handler, *arguments):
    """`handler` takes the Request and returns content blocks. All arguments are strings."""
    name = f"test_{name}"
    definition = {"name": name, "description": name.replace("_", " ")}
    if kind == "tools":
        properties = dict.fromkeys(arguments, STRING)
        definition["inputSchema"] = {"type": "object", "properties": properties}
    else:
        definition["arguments"] = [{"name": argument, "required": True} for argument in arguments]
    handlers[kind][name] = handler
    definitions[kind][name] = definition


def fixed(*blocks):
    return lambda request: list(blocks)


def asking(state=None, **questions):
    return lambda request: [text(request.ask(state, **questions))]


def fail(request):
    raise RuntimeError("This tool always fails")


def in_steps(report):
    def handler(request):
        for percent in (0, 50, 100):
            report(request, percent)
            # The SDK's client drops progress that it reads together with the result.
            time.sleep(0.05)
        return [text("Done")]

    return handler


def report_progress(request, percent):
    if "progressToken" in request.meta:
        params = {"progressToken": request.meta["progressToken"], "progress": percent}
        send(method="notifications/progress", params={**params, "total": 100})


def report_in_log(request, percent):
    request.log(f"{percent}% done")


def growing(kind):
    """mcpkeep announces only real changes, so each call adds to the list."""

    def handler(request):
        offer(kind, f"added_{len(definitions[kind])}", fixed(text("New")))
        method = f"notifications/{kind}/list_changed"
        if not request.modern:
            send(method=method)
        for listener, wanted in list(listeners.items()):
            if wanted.get(f"{kind}ListChanged"):
                send(method=method, params={"_meta": {META + "subscriptionId": listener}})
        return [text("Added")]

    return handler


def two_rounds(request):
    if request.state != "second":
        request.ask("first", step1=NAME)
    return [text(request.ask("second", step2=form("Which color?", color=STRING)))]


def confirm_with_state(request):
    return [text("state-ok " + request.ask("asked", confirm=CONFIRM))]


def ask_what_is_declared(request):
    questions = {"elicitation": NAME, "sampling": sample("Say hello"), "roots": ROOTS}
    return [text(request.ask(**{k: q for k, q in questions.items() if k in request.capabilities}))]


def sample_the_prompt(request):
    return [text(request.ask(reply=sample(request.arguments["prompt"])))]


def elicit_with_message(request):
    question = form(request.arguments["message"], username=STRING, email=STRING)
    return [text(request.ask(user=question))]


DEFAULTS = form(
    "Check these",
    name={"type": "string", "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
PLAIN = {"type": "string", "enum": ["option1", "option2", "option3"]}
TITLED = [{"const": f"value{n}", "title": f"Value {n}"} for n in (1, 2, 3)]
ENUMS = form(
    "Choose",
    untitledSingle=PLAIN,
    titledSingle={"type": "string", "oneOf": TITLED},
    legacyEnum={"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["A", "B", "C"]},
    untitledMulti={"type": "array", "items": PLAIN},
    titledMulti={"type": "array", "items": {"anyOf": TITLED}},
)

for row in [
    ("simple_text", fixed(text("Plain words"))),
    ("image_content", fixed(IMAGE)),
    ("audio_content", fixed(AUDIO)),
    ("embedded_resource", fixed(embedded("test://embedded-resource"))),
    ("multiple_content_types", fixed(text("Three kinds"), IMAGE, embedded("test://mixed"))),
    ("error_handling", fail),
    ("tool_with_progress", in_steps(report_progress)),
    ("tool_with_logging", in_steps(report_in_log)),
    ("logging_tool", in_steps(report_in_log)),
    ("sampling", sample_the_prompt, "prompt"),
    ("elicitation", elicit_with_message, "message"),
    ("elicitation_sep1034_defaults", asking(defaults=DEFAULTS)),
    ("elicitation_sep1330_enums", asking(enums=ENUMS)),
    ("missing_capability", asking(reply=sample("Say hello"))),
    ("streaming_elicitation", asking(user_name=NAME)),
    ("trigger_tool_change", growing("tools")),
    ("trigger_prompt_change", growing("prompts")),
    ("input_required_result_elicitation", asking(user_name=NAME)),
    ("input_required_result_sampling", asking(capital_question=sample("Name a capital"))),
    ("input_required_result_list_roots", asking(client_roots=ROOTS)),
    ("input_required_result_request_state", confirm_with_state),
    ("input_required_result_tampered_state", confirm_with_state),
    (
        "input_required_result_multiple_inputs",
        asking("asked", user_name=NAME, greeting=sample("Say hello"), client_roots=ROOTS),
    ),
    ("input_required_result_multi_round", two_rounds),
    ("input_required_result_capabilities", ask_what_is_declared),
]:
    offer("tools", *row)

SCHEMAS = {
    "header_tool": {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}},
    "json_schema_2020_12_tool": {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": STRING, "email": STRING},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": False,
    },
}
for name, schema in SCHEMAS.items():
    handlers["tools"][name] = fixed(text("Done"))
    schema = {"type": "object", **schema}
    definitions["tools"][name] = {"name": name, "description": name, "inputSchema": schema}

for row in [
    ("simple_prompt", fixed(text("Plain words"))),
    ("prompt_with_arguments", lambda r: [text(json.dumps(r.arguments))], "arg1", "arg2"),
    (
        "prompt_with_embedded_resource",
        lambda r: [embedded(r.arguments["resourceUri"]), text("Read this")],
        "resourceUri",
    ),
    ("prompt_with_image", fixed(IMAGE, text("Describe this"))),
    ("input_required_result_prompt", asking(user_context=form("About what?", context=STRING))),
]:
    offer("prompts", *row)

RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Plain words"},
    "test://static-binary": {"mimeType": "image/png", "blob": PIXEL},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Never changes"},
}
LISTED = [{"uri": uri, "name": uri, "description": "A resource"} for uri in RESOURCES]
TEMPLATE = {"uriTemplate": "test://template/{id}/data", "name": "data", "description": "By id"}


def run(kind, request):
    name = request.params["name"]
    if name not in handlers[kind]:
        raise Refusal(-32602, f"{name} is not among the {kind}")
    return handlers[kind][name](request)


def call_tool(request):
    try:
        return {"content": run("tools", request)}
    except RuntimeError as error:
        return {"content": [text(str(error))], "isError": True}


def get_prompt(request):
    return {"messages": [{"role": "user", "content": block} for block in run("prompts", request)]}


def read_resource(request):
    uri = request.params["uri"]
    if match := re.fullmatch("test://template/([^/]+)/data", uri):
        body = {"mimeType": "application/json", "text": json.dumps({"id": match[1]})}
    elif not (body := RESOURCES.get(uri)):
        raise Refusal(-32602 if request.modern else -32002, "No such resource", uri=uri)
    return {"contents": [{"uri": uri, **body}]}


def initialize(request):
    if sys.argv[1:] == ["modern"]:
        raise Refusal(-32022, "Modern clients only", supported=[MODERN], requested=LEGACY)
    handshake.update(request.params["capabilities"])
    return {"protocolVersion": LEGACY, "capabilities": CAPABILITIES, "serverInfo": IDENTITY}


def listen(request):
    wanted = request.params["notifications"]
    params = {"notifications": wanted, "_meta": {META + "subscriptionId": request.id}}
    send(method="notifications/subscriptions/acknowledged", params=params)
    listeners[request.id] = wanted


CACHEABLE = {
    "server/discover": lambda r: {"supportedVersions": [MODERN], "capabilities": CAPABILITIES},
    "tools/list": lambda r: {"tools": list(definitions["tools"].values())},
    "prompts/list": lambda r: {"prompts": list(definitions["prompts"].values())},
    "resources/list": lambda r: {"resources": LISTED},
    "resources/templates/list": lambda r: {"resourceTemplates": [TEMPLATE]},
    "resources/read": read_resource,
}
METHODS = {
    **CACHEABLE,
    "initialize": initialize,
    "tools/call": call_tool,
    "prompts/get": get_prompt,
    "completion/complete": lambda r: {"completion": {"values": ["one", "two"]}},
    **dict.fromkeys(
        ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"], lambda r: {}
    ),
}


def answer(request):
    try:
        if request.method not in METHODS:
            raise Refusal(-32601, f"No method {request.method}")
        result = METHODS[request.method](request)
    except Refusal as refusal:
        return send(id=request.id, error=refusal.error)
    except InputRequired as pause:
        result = pause.result
    if request.modern:
        result = {"resultType": "complete", "_meta": {META + "serverInfo": IDENTITY}, **result}
        if request.method in CACHEABLE:
            result.update(ttlMs=0, cacheScope="private")
    send(id=request.id, result=result)


for line in sys.stdin:
    message = json.loads(line)
    if "method" not in message:
        open_questions.pop(message["id"]).put(message)
    elif message["method"] == "notifications/cancelled":
        listeners.pop(message["params"]["requestId"], None)
    elif message["method"] == "subscriptions/listen":
        # Not in a thread, so that it is in place before a later request changes a list.
        listen(Request(message))
    elif "id" in message:
        threading.Thread(target=answer, args=[Request(message)], daemon=True).start()
