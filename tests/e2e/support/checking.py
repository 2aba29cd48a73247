"""What the tests of `mcpkeep check` have in common."""

from processes import alive
from scripted import Scripted

OK = "OK: s -> scripted 1.0, 1 tools\n"


def check(box, script="", *words, **settings):
    """Checks the one server "s"."""
    server = Scripted(box, "s", script, **settings)
    done = box.run("check", box.config({"s": server.entry}), "s", *words)
    assert not any(map(alive, server.pids))
    return server, done


def answers(method, **reply):
    return f"server.on({method!r})(lambda request: send(id=request['id'], **{reply!a}))\n"


def lists(*tools):
    return answers("tools/list", result={"tools": list(tools)})


def tool(name="t", **schema):
    return {"name": name, "inputSchema": {"type": "object", **schema}}
