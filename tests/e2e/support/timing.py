"""Puts callers and servers in a known order, without relying on the clock."""

import socket
import textwrap
import threading
from concurrent.futures import Future

from harness import DEADLINE, until
from raw_http import call_body, post

# For a server's script: `gate(NAME)` returns once the test has called `open_gate`, and the tool
# `hold` answers then. A server whose test has failed gives up by itself.
_GATES = f"""
def gate(name="gate"):
    end = time.monotonic() + {2 * DEADLINE}
    while not os.path.exists(os.path.join(FOLDER, name)):
        if time.monotonic() > end:
            os._exit(1)
        time.sleep(0.01)

def hold(arguments, request):
    gate()
    return "released"
"""


def gated(script):
    return _GATES + textwrap.dedent(script)


HOLDING = gated("server.tool(hold); server.serve(concurrent=True)")


def open_gate(server, name="gate"):
    (server.folder / name).touch()


def background(function, *arguments, **keywords):
    """Runs the function on a thread of its own, and returns the future of its result."""
    future = Future()

    def run():
        try:
            future.set_result(function(*arguments, **keywords))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def together(count, function):
    """The results of `function(0)` to `function(count - 1)`, all run at once."""
    futures = [background(function, index) for index in range(count)]
    return [future.result(2 * DEADLINE) for future in futures]


def open_call(service, tool, /, **params):
    """Sends a call and returns its socket, for a test that will not simply wait for the answer."""
    connection = socket.create_connection(service.address, DEADLINE)
    connection.sendall(post(call_body(tool, **params)))
    return connection


def await_state(service, name, state):
    until(lambda: service.status(name)["state"] == state, f"{name} to be {state}")


def starts(service):
    """Attempts are counted before the spawn, so a 0 here cannot be a server that is just slow."""
    return {s["name"]: s["starts"] for s in service.request("GET", "/api/servers").json}
