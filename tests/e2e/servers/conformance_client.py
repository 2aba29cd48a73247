"""The client that the conformance suite runs. It plays a user, a browser and an editor, and leaves
all that is said to the server to mcpkeep.

    conformance_client.py MCPKEEP FOLDER URL
"""

import json
import os
import subprocess
import sys
import tempfile

BINARY, FOLDER, URL = sys.argv[1:]
SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
HOME = tempfile.mkdtemp(dir=FOLDER)
ENVIRONMENT = {**os.environ, "HOME": HOME, "BROWSER": "curl -sL"}
CONFIG = f"{HOME}/config.json"
# The user gives up after this many, which is more than the suite permits: mcpkeep has to say when
# another is of no use.
MOST_LOGINS = 6


def configure():
    oauth = {key: CONTEXT[key] for key in ("client_id", "client_secret") if key in CONTEXT}
    # Only here: another scenario would fetch the document.
    if SCENARIO == "auth/basic-cimd":
        oauth["client_metadata_url"] = "https://conformance-test.local/client-metadata.json"
    entry = {"url": URL, "oauth": oauth}
    # For the legacy editor below, mcpkeep would try `initialize` first, which these scenarios count
    # as a faulty modern request. With such an editor, continuing a call is mcpkeep's work too.
    if os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"] >= "2026" and "auth/" not in SCENARIO:
        entry["protocol"] = "modern"
    with open(CONFIG, "w") as file:
        json.dump({"mcpServers": {"s": entry}}, file)


def mcpkeep(*arguments):
    command = [BINARY, *arguments, "-c", CONFIG]
    done = subprocess.run(command, env=ENVIRONMENT, input="", capture_output=True, text=True)
    print(done.stderr, file=sys.stderr)
    return done


def call_with_logins():
    for _ in range(MOST_LOGINS):
        done = mcpkeep("call", "s", "test-tool")
        if "Run `mcpkeep login s" not in done.stderr:
            break
        if (done := mcpkeep("login", "s")).returncode != 0:
            break
    return done.returncode


class Editor:
    """A legacy client of `mcpkeep stdio`, which accepts each form as it is offered."""

    def __init__(self):
        command = [BINARY, "stdio", "--no-daemon", "-c", CONFIG, "s"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, env=ENVIRONMENT, stdin=pipe, stdout=pipe)
        self.id = 0
        self.capabilities = self.ask(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={"elicitation": {}, "sampling": {}, "roots": {}},
            clientInfo={"name": "editor", "version": "1"},
        )["capabilities"]
        self.send(method="notifications/initialized")

    def send(self, **members):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, /, **params):
        self.id += 1
        self.send(id=self.id, method=method, params=params)
        while "method" in (message := json.loads(self.process.stdout.readline())):
            if message["method"] == "roots/list":
                self.send(id=message["id"], result={"roots": []})
            elif message["method"] == "elicitation/create":
                fields = message["params"]["requestedSchema"]["properties"]
                content = {name: field.get("default", True) for name, field in fields.items()}
                self.send(id=message["id"], result={"action": "accept", "content": content})
        assert not message["result"].get("isError"), message
        return message["result"]

    def use_everything(self):
        tools = self.ask("tools/list")["tools"]
        calls = [{"name": tool["name"], "arguments": {}} for tool in tools]
        if SCENARIO == "tools_call":
            calls[0]["arguments"] = {"a": 2, "b": 3}
        elif SCENARIO == "json-schema-ref-no-deref":
            calls = []
        for call in CONTEXT.get("toolCalls", calls):
            self.ask("tools/call", **call)
        if "resources" in self.capabilities:
            for resource in self.ask("resources/list")["resources"]:
                self.ask("resources/read", uri=resource["uri"])
        if "prompts" in self.capabilities:
            for prompt in self.ask("prompts/list")["prompts"]:
                self.ask("prompts/get", name=prompt["name"])
        self.process.stdin.close()
        return self.process.wait()


configure()
sys.exit(call_with_logins() if SCENARIO.startswith("auth/") else Editor().use_everything())
