"""Failures explain themselves, and so does the log."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, until
from processes import arguments_of, environment_of, parent_of
from scripted import Scripted

TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


def dying(script, *args, **settings):
    return {"command": "sh", "args": ["-c", script + "; exit 1", "sh", *args], **settings}


def program(box, content, mode=0o755):
    path = box.folder / "program"
    path.write_bytes(content)
    path.chmod(mode)
    return path


def spawn_failure(box, **entry):
    """The kind, and the text between the parts that all such failures share."""
    failure = box.serve({"s": entry}).fail("s_any")
    assert (failure["server"], failure["stage"], failure["may_have_run"]) == ("s", "spawn", False)
    shape = 'Server "s" could not be started: (.*) The call was not sent. Backing off: next attempt'
    cause = re.match(shape, failure["error"])
    assert cause, failure["error"]
    return failure["kind"], cause[1].replace(f"{box.folder}/", "")


def test_a_failure_says_who_what_when_and_what_comes_next(box):
    service = box.serve({"github": dying("echo GITHUB_TOKEN is not set >&2")})
    failure = service.fail("github_search")
    assert failure == {
        "error": 'Server "github" exited with status 1 during the handshake. The call was not '
        "sent. Backing off: next attempt in 1s.\nLast of its stderr:\nGITHUB_TOKEN is not set",
        "kind": "exited",
        "server": "github",
        "stage": "handshake",
        "may_have_run": False,
        "retry_after_ms": 1000,
        "exit_code": 1,
    }
    assert failure["error"] in (ROOT / "docs/errors.md").read_text()
    assert service.status("github")["last_failure"]["error"].endswith("GITHUB_TOKEN is not set")


def test_a_program_that_is_not_on_the_path(box):
    assert spawn_failure(box, command="uvx", env={"PATH": "/a:/b"}) == (
        "program_not_found",
        'the program "uvx" was not found on PATH. Install it, or add its folder to PATH in the '
        "entry's \"env\". The server's PATH is /a:/b.",
    )


def test_a_bare_name_of_a_file_in_the_working_directory(box):
    program(box, b"#!/bin/sh\n")
    kind, cause = spawn_failure(box, command="program")
    assert kind == "program_not_found"
    assert cause.endswith('For the file in its working directory, write "./program".')


def test_a_path_that_leads_nowhere(box):
    (box.folder / "link").symlink_to("gone")
    assert spawn_failure(box, command="./link") == (
        "program_not_found",
        'the program "link" was not found. Correct "command" in its entry.',
    )


@pytest.mark.parametrize(
    "line, interpreter, hint",
    [
        (b"#!/no/python -u\n", "/no/python", "Install it, or correct that line."),
        (b"#!/bin/sh\r\n", "/bin/sh\\x0d", "The script has Windows line endings"),
        (b"#!/usr/bin/env nodule\n", "nodule", "Install it, or add its folder to PATH"),
        (b"#! /usr/bin/env -S nodule -x\n", "nodule", "Install it, or add its folder to PATH"),
        (b"#!/usr/bin/env sh\r\n", "sh\\x0d", "The script has Windows line endings"),
    ],
)
def test_a_missing_interpreter(box, line, interpreter, hint):
    kind, cause = spawn_failure(box, command=str(program(box, line)))
    assert kind == "interpreter_not_found"
    assert cause.startswith(
        f'the interpreter "{interpreter}", named in the first line of "program", was not found. '
        + hint
    )


def test_a_missing_loader(box):
    foreign = Path("/bin/true").read_bytes().replace(b"/ld-", b"/no-", 1)
    assert spawn_failure(box, command=str(program(box, foreign))) == (
        "interpreter_not_found",
        '"program" is there, but the interpreter or loader that it needs is not. '
        "It may have been built for another system.",
    )


@pytest.mark.parametrize(
    "make, what", [(os.mkdir, "a directory"), (os.mkfifo, "not a regular file")]
)
def test_a_command_that_is_no_program(box, make, what):
    make(box.folder / "thing")
    assert spawn_failure(box, command="./thing") == (
        "not_a_program",
        f'"thing" is {what}. "command" must name a program.',
    )


@pytest.mark.parametrize(
    "cwd, what", [("gone", "does not exist"), ("program", "is not a directory")]
)
def test_a_bad_working_directory(box, cwd, what):
    program(box, b"")
    assert spawn_failure(box, command="true", cwd=cwd) == (
        "directory_not_found",
        f'its working directory "{cwd}" {what}. Correct "cwd" in its entry.',
    )


@pytest.mark.parametrize("command", ["./program", "program", "./script"])
def test_a_program_or_interpreter_that_may_not_be_executed(box, command):
    path = program(box, b"#!/bin/sh\n", mode=0o644)
    (box.folder / "script").write_text(f"#!{path}\n")
    (box.folder / "script").chmod(0o755)
    kind, cause = spawn_failure(box, command=command, env={"PATH": str(box.folder)})
    assert kind == "permission_denied"
    assert cause.startswith('no permission to execute the program "program". Make it executable')


def test_a_servers_own_status_127_is_not_blamed_on_an_interpreter(box):
    path = program(box, b"#!/usr/bin/env sh\nnodule --serve\n")
    failure = box.serve({"s": {"command": str(path)}}).fail("s_any")
    assert (failure["kind"], failure["exit_code"]) == ("exited", 127)
    assert "nodule" in failure["error"]


def test_a_broken_entry_names_its_line(box):
    failure = box.serve({"s": {"command": "true", "args": 7}}).fail("s_any")
    assert (failure["kind"], failure["stage"]) == ("bad_config", "config")
    assert "config.json:5" in failure["error"]


@pytest.mark.parametrize("level", ["debug", "info", "warn", "error"])
def test_the_log_has_the_chosen_level_and_those_above(box, level):
    script = "write('banner\\n'); send(id=99, result={}); server.tool(lambda *_: 1 / 0, 'crash')"
    service = box.serve({"s": Scripted(box, "s", script).entry}, "--log-level", level)
    service.fail("s_crash")
    service.stop()
    records = [re.fullmatch(TIME + r" (\w+) +\S.*", line) for line in service.log.splitlines()]
    levels = ["debug", "info", "warn", "error"]
    assert {record[1] for record in records} == set(levels[levels.index(level):])


def test_the_json_log_is_one_object_a_line(box):
    service = box.serve({"s": dying("""printf 'a "b"\\nc' >&2""")}, "--log-format", "json")
    service.fail("s_any")
    service.stop()
    records = [json.loads(line) for line in service.log.splitlines()]
    assert all(re.fullmatch(TIME, record.pop("time")) for record in records)
    assert {"level": "info", "message": "stopping on SIGTERM"} in records
    (error,) = [record for record in records if record["level"] == "error"]
    assert error["server"] == "s" and error["message"].endswith('stderr:\\na "b"\\nc')


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_servers_control_characters_are_spelled_out_everywhere(box, log_format):
    script = r"""
        evil = "\x1b]0;title\x07\r\x00\x9b\u202e\nforged"
        write(evil + "\n")
        send(method="notifications/message", params={"data": evil})
        server.definitions.append({"name": evil})
        @server.tool
        def crash(*_):
            send(id=None, error={"code": 1, "message": evil})
            os.write(2, evil.encode())
            os._exit(1)
        """
    flags = ("--log-level", "debug", "--log-format", log_format)
    service = box.serve({"s": Scripted(box, "s", script).entry}, *flags)
    error = service.fail("s_crash")["error"]
    assert error.count("\\x1b]0;title\\x07\\x0d\\x00\\u009b\\u202e\nforged") == 2
    service.stop()
    lines = service.log_file.read_bytes().decode().split("\n")
    assert [line for line in lines if not line.isprintable() or line.startswith("forged")] == []


def test_secrets_that_a_server_repeats_are_masked(box):
    entry = dying(
        'echo "$API_TOKEN $REGION"; echo "$DB $*" >&2',
        *("--password", "hunter2hunter2", "--header", "Authorization: Bearer abcdefghij"),
        env={"API_TOKEN": "ghp_0123456", "REGION": "eu-central-1", "DB": "pg://u:swordfish@h"},
    )
    service = box.serve({"s": entry}, "--log-level", "debug")
    assert service.fail("s_any")["error"].endswith(
        "Last of its stderr:\npg://u:*********@h --password ************** "
        "--header Authorization: Bearer **********\n"
        "Stray output on its stdout:\n*********** eu-central-1"
    )
    status = json.dumps(service.status("s"))
    service.stop()
    assert re.findall("hunter2|abcdefghij|ghp_|swordfish", service.log + status) == []


def test_a_secret_in_the_refusal_of_a_handshake_is_masked(box):
    script = """
        refusal = {"code": 1, "message": "bad key " + os.environ["API_KEY"]}
        server.handlers["initialize"] = lambda request: send(id=request["id"], error=refusal)
        """
    service = box.serve({"s": Scripted(box, "s", script, env={"API_KEY": "sk-0123456"}).entry})
    failure = service.fail("s_echo")
    assert "reported error 1 during the handshake: bad key **********." in failure["error"]
    service.stop()
    assert "sk-0123456" not in json.dumps(failure) + service.log


def test_a_secret_in_a_servers_own_log_messages_is_masked(box):
    script = """
        send(method="notifications/message", params={"data": "using " + os.environ["API_KEY"]})
        send(id=None, error={"code": 1, "message": "odd " + os.environ["API_KEY"]})
        """
    entry = Scripted(box, "s", script, env={"API_KEY": "sk-0123456"}).entry
    service = box.serve({"s": entry}, "--log-level", "debug")
    service.call("s_echo")
    service.stop()
    assert re.findall('(?:using|odd) [^"]*', service.log) == ["using **********", "odd **********"]


def test_the_keeper_shows_nothing_of_the_launch(box):
    server = Scripted(box, "s", env={"API_KEY": "sk-0123456"})
    box.serve({"s": server.entry}).call("s_echo")
    keeper = parent_of(server.pids[0])
    assert (arguments_of(keeper), environment_of(keeper)) == (["mcp-keeper"], [])


CHATTY = """
@server.tool
def chat(*_):
    for _ in range(4000):
        send(method="notifications/message", params={"data": "x" * 900})
    return "done"
"""


def test_a_log_that_nobody_reads_stalls_no_call_and_counts_what_it_drops(box):
    entry = Scripted(box, "s", CHATTY).entry
    service = box.serve({"s": entry}, "--log-level", "debug", stderr=subprocess.PIPE)
    assert service.call("s_chat") == "done"
    log = bytearray()
    os.set_blocking(service.process.stderr.fileno(), False)

    def dropped():
        return sum(map(int, re.findall(rb"dropped (\d+) records: the log is read too slowly", log)))

    def accounted_for():
        log.extend(service.process.stderr.read() or b"")
        return log.count(b"x" * 900) + dropped() == 4000

    until(accounted_for, "each record to be written or counted")
    assert dropped() > 0


@pytest.mark.parametrize("reader", ["stalled", "gone"])
def test_mcpkeep_serves_and_stops_whatever_became_of_the_logs_reader(box, reader):
    entry = Scripted(box, "s", CHATTY).entry
    service = box.serve({"s": entry}, "--log-level", "debug", stderr=subprocess.PIPE)
    if reader == "gone":
        service.process.stderr.close()
    assert service.call("s_chat") == "done"
    assert service.stop() == 0
