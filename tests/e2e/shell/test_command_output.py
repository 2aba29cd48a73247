"""What all commands do alike: a stdout that fails, JSON on a terminal, and mistakes of usage."""

import json
import os
import pty
import select
import subprocess
import tty

import pytest

from harness import DEADLINE, until
from scripted import Scripted

FULL = "mcpkeep: cannot write to stdout: No space left on device\n"
PRINTING = ["--help", "--version", "ps --help", "manual", "completion bash", "ps", "ps --json",
            "stop", "key list", "doctor", "adopt --dry-run"]
# DEL, the one-character CSI, and a mark that reorders text.
STEERING = "a\x7f\x9b\u202e"


@pytest.fixture(name="full")
def full_disk():
    with open("/dev/full", "wb") as file:
        yield file


@pytest.fixture(name="unread")
def pipe_without_reader():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def ending(box, words, stdout):
    process = box.start(*words.split(), stdout=stdout, stderr=subprocess.PIPE, text=True)
    _, err = process.communicate(timeout=DEADLINE)
    return process.returncode, err


def on_terminal(box, *words):
    ours, its = pty.openpty()
    tty.setraw(its)
    process = box.start(*words, stdout=its)
    os.close(its)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
        while select.select([screen], [], [], DEADLINE)[0]:
            shown += screen.read(65536)
    process.wait(DEADLINE)
    return shown.decode()


def serve_talker(box, name, line):
    """A `serve` whose running server has written that line to stderr."""
    script = f"os.write(2, {(line + chr(10)).encode()!r})"
    box.serve({name: Scripted(box, "s", script).entry}, "--warmup")
    until(lambda: '"level":"stderr"' in box.run("logs", "--json").stdout, "its line")


@pytest.mark.parametrize("words", PRINTING)
def test_output_that_is_lost_is_a_failure(box, words, full, unread):
    assert ending(box, words, full) == (1, FULL)
    assert ending(box, words, unread) == (141, "")


def test_so_it_is_for_the_daemons_commands_and_following_ends(box, full):
    serve_talker(box, "s", "hello")
    for words in ("logs", "logs --follow", "restart s", "stop s"):
        assert ending(box, words, full) == (1, FULL), words


def test_a_key_that_nobody_saw_is_not_left_in_silence(box, unread):
    assert ending(box, "key add ci", unread) == (
        1, "mcpkeep: the key is stored, but was not shown. Remove it, and add it again\n")
    assert [key["name"] for key in json.loads(box.run("key", "list", "--json").stdout)] == ["ci"]


def test_json_of_what_runs_cannot_control_a_terminal(box):
    serve_talker(box, STEERING, STEERING)
    rows, lines = on_terminal(box, "ps", "--json"), on_terminal(box, "logs", "--json")
    assert not set(STEERING[1:]) & set(rows + lines)
    assert [row["server"] for row in json.loads(rows)] == [STEERING]
    records = map(json.loads, lines.splitlines())
    assert [record["message"] for record in records if record["level"] == "stderr"] == [STEERING]


def test_json_of_a_pin_stays_json_on_a_terminal(box):
    server = Scripted(box, "s", pin=True)
    box.config({"s": server.entry}, "mcp.json")
    assert box.run("pin", "s").returncode == 0
    server.rewrite(f"server.tool(lambda *_: '', 'new', description={STEERING!a})")
    shown = on_terminal(box, "pin", "s", "--json")
    assert not set(STEERING[1:]) & set(shown)
    assert [change["seen"]["description"] for change in json.loads(shown)["changes"]] == [STEERING]


@pytest.mark.parametrize("words, message", [
    (["tools", "-c"], "--config needs FILE"),
    (["check", "--call", "greet"], "--call needs TOOL JSON"),
    (["tools", "--json=hunter2"], "--json takes no value"),
    (["call", "-phunter2"], 'unknown option "-p"'),
    (["call", "-json"], 'unknown option "-json"; did you mean --json?'),
    (["stdio", "npx", "-y", "x"], 'unknown option "-y"; a server\'s own command goes after --'),
    (["stdio", "node", "x.js"], "too many arguments; a server's own command goes after --"),
    (["stdio", "a", "b", "--", "x"], "too many arguments"),
    (["serve", "mcp.json"], "too many arguments; a config goes after --config"),
    (["tools", ""], "the SERVER is empty"),
    (["call", "", "greet"], "name a SERVER and a TOOL; `mcpkeep tools` lists them"),
    (["pin", ""], "name a SERVER"),
    (["serve", "--port", "x"], '--port must be a whole number from 0 to 65535, not "x"'),
])
def test_a_mistake_is_named_and_leads_to_the_help(box, words, message):
    done = box.run(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"mcpkeep: {message}\nSee `mcpkeep {words[0]} --help`.\n"


def test_check_tells_a_command_without_dashes_from_a_missing_config(box):
    assert box.run("check", "node", "server.js").stdout == (
        "FAIL: node: No such file or directory; a server's own command goes after --\n")
    assert box.run("check", "a.json", "s").stdout == "FAIL: a.json: No such file or directory\n"


@pytest.mark.parametrize("command, rest", [
    ("call", "[OPTIONS] SERVER TOOL [ARGUMENT]..."),
    ("stdio", "[OPTIONS] [SERVER] [-- COMMAND...]"),
    ("completion", "SHELL"),
])
def test_the_usage_line_tells_what_must_be_given(box, command, rest):
    assert f"\nUsage: mcpkeep {command} {rest}\n" in box.run(command, "--help").stdout


def test_save_takes_base64_as_servers_write_it(box):
    spellings = ["+/8=", "-_8", "+/\r\n8=\n", "+=/8", "A"]
    result = {"content": [{"type": "image", "data": data, "mimeType": "image/png"}
                          for data in spellings]}
    box.config({"s": Scripted(box, "s", f"server.tool(lambda *_: {result!r}, 'get')").entry},
               "mcp.json")
    done = box.run("call", "s", "get", "--save", "out")
    assert (done.returncode, done.stderr.count("its data is not base64")) == (1, 2)
    assert [file.read_bytes() for file in (box.folder / "out").iterdir()] == [b"\xfb\xff"] * 3
