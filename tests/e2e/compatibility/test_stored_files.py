"""Every build reads all of what each earlier release has stored. See README.md."""

import json
import socket
from pathlib import Path

import pytest
from client_files import adopt, backups, servers_in
from harness import BINARY, DEADLINE, ROOT
from interface import member_types
from keyed import KeyedClient, add_key, get, key_file, names
from mcp_client import StdioClient
from processes import short_path
from scenario import (ECHO, GREETING, PROMPT, READ, RESOURCE, SESSION_SECRET, TEMPLATE,
                      audited_call, catalog_folder, each_release, every_list, login_file, pin_file,
                      placeholders, recorded_server, server_script, state_folder)
from scripted import Scripted, talker
from web_server import Issuer, WebServer

CHANGED_READ = {**READ, "description": "Reads your keys"}
CLIENT_FILES = {"cursor": ".cursor/mcp.json", "codex": ".codex/config.toml"}


@each_release
def test_each_key_has_the_rights_that_it_was_given(box, release):
    release.restore("keys/keys.json", key_file(box))
    keys = release.json("keys/plain-text.json")
    service = box.serve({name: recorded_server(box, name).entry for name in "st"})
    everything = ["s_echo", "s_read", "t_echo", "t_read"]
    assert {name: names(service, key) for name, key in keys.items()} == {
        "admin": everything, "plain": everything, "one-server": ["t_echo", "t_read"],
        "one-tool": ["s_echo"], "reader": ["s_read", "t_read"]}
    logs = "/api/servers/s/logs"
    assert [get(service, keys[name], logs).status for name in ("admin", "plain")] == [200, 403]
    # The reader may make two requests a day, and has made one.
    assert [get(service, keys["reader"]).status for _ in range(2)] == [200, 429]
    assert get(service, keys["admin"][:-1]).status == 401


@each_release
def test_the_keys_are_listed_as_they_were_and_survive_a_new_one(box, release):
    release.restore("keys/keys.json", key_file(box))
    add_key(box, "zzz")
    *listed, new = json.loads(box.run("key", "list", "--json").stdout)
    recorded = release.json("keys/list-output.json")
    assert (len(listed), new["name"]) == (len(recorded), "zzz")
    assert [{name: key[name] for name in old} for key, old in zip(listed, recorded)] == recorded
    service = box.serve({})
    keys = release.json("keys/plain-text.json").values()
    assert [get(service, key).status for key in keys] == [200] * 5


@each_release
@pytest.mark.parametrize("read, status, changed, offered", [
    (READ, "unchanged", [], ["s_echo", "s_read"]),
    (CHANGED_READ, "withheld", ["read"], ["s_echo"]),
], ids=["same", "changed"])
def test_a_pin_withholds_exactly_the_tool_that_has_changed(box, release, read, status, changed,
                                                           offered):
    config = box.config({"s": Scripted(box, "s", server_script([ECHO, read]), pin=True).entry})
    file = release.restore("pin.json", pin_file(box, config, "s"), placeholders(box))
    before = file.read_bytes()
    report = json.loads(box.run("pin", "s", "-c", config, "--json").stdout)
    assert (report["status"], report["file"]) == (status, str(file))
    assert [change["tool"] for change in report["changes"]] == changed
    assert box.serve(None, "--config", config).names() == offered
    assert file.read_bytes() == before


@each_release
def test_a_login_is_used_and_then_refreshed_at_its_issuer(box, release, sites):
    server = sites(WebServer())
    issuer = server.issuer = sites(Issuer())
    release.restore("login.json", login_file(box, server.url), placeholders(box, server))
    issuer.tokens["access-token-2"] = issuer.refresh_tokens["refresh-token-2"] = "read"
    service = box.serve({"s": server.entry})
    assert service.call("s_echo", text="first") == "first"
    assert {seen.headers["Authorization"] for seen in server.seen} == {"Bearer access-token-2"}
    assert issuer.seen == []

    issuer.tokens.clear()
    assert service.call("s_echo", text="second") == "second"
    assert [seen.form for seen in issuer.seen] == [{
        "grant_type": "refresh_token", "refresh_token": "refresh-token-2",
        "client_id": "registered", "resource": server.url}]
    stored = json.loads(login_file(box, server.url).read_text())
    assert stored["id"] == release.json("login.json")["id"]


def restore_adopted(box, release, client):
    path = box.folder / CLIENT_FILES[client]
    return release.restore(f"adopt/{client}/adopted{path.suffix}", path)


@each_release
@pytest.mark.parametrize("client", CLIENT_FILES)
def test_a_backup_restores_its_file_byte_for_byte(box, release, client):
    path = restore_adopted(box, release, client)
    release.restore(f"adopt/{client}/file.backup", state_folder(box) / "backups/0123.backup",
                    placeholders(box))
    report = adopt(box, "--undo")
    assert {name: file["state"] for name, file in report.items()} == {str(path): "written"}
    assert path.read_bytes() == release.bytes(f"adopt/{client}/original{path.suffix}")
    assert backups(box) == []


@each_release
@pytest.mark.parametrize("client, servers",
                         [("cursor", ["hello", "browser"]), ("codex", ["hello"])])
def test_adopted_entries_still_run_and_count_as_adopted(box, release, client, servers):
    path = restore_adopted(box, release, client)
    (box.folder / "hello.sh").symlink_to(ROOT / "examples/hello.sh")
    (box.folder / "bin").mkdir()
    (box.folder / "bin/mcpkeep").symlink_to(Path(BINARY).resolve())
    box.environment["PATH"] = f"{box.folder / 'bin'}:{box.environment['PATH']}"
    [file] = json.loads(box.run("doctor", "--json", path).stdout)["files"]
    assert [(entry["name"], entry["state"], entry["adopted"]) for entry in file["servers"]] == [
        (name, "ok", True) for name in servers]

    path.write_bytes(path.read_bytes().replace(b"// A comment", b""))
    for name in servers:
        command, *arguments = servers_in(path)[name]["args"]
        editor = StdioClient(box, *arguments)
        editor.greet()
        assert (command, editor.call("greet", who=name)) == ("stdio", f"Hello, {name}!")


@each_release
def test_a_catalog_answers_for_a_server_that_is_not_started(box, release):
    """A catalog's name covers the inodes of the server's files, so this build has to choose it."""
    key = release.restore("catalog/key", catalog_folder(box) / "key")
    server = Scripted(box, "s", protocol="legacy")
    arguments = ("s", "-c", box.config({"s": server.entry}), "--no-daemon")
    first = StdioClient(box, *arguments)
    first.greet()
    assert (first.names(), first.close()) == (["echo"], 0)
    [catalog] = catalog_folder(box).glob("*.json")
    assert key.read_bytes() == release.bytes("catalog/key")

    release.restore("catalog/catalog.json", catalog)
    greeting, *lists = every_list(StdioClient(box, *arguments))
    assert lists == [{"tools": [ECHO, READ]}, {"prompts": [PROMPT]}, {"resources": [RESOURCE]},
                     {"resourceTemplates": [TEMPLATE]}]
    assert set(greeting.pop("capabilities")) == set(GREETING["capabilities"])
    assert greeting == {name: GREETING[name] for name in GREETING if name != "capabilities"}
    assert len(server.pids) == 1


@each_release
def test_a_snapshot_passes_is_written_the_same_and_notices_a_change(box, release):
    file = release.restore("snapshot.json", box.folder / "tools.json")
    server = recorded_server(box)

    def check(*options):
        return box.run("check", "--snapshot", "tools.json", *options, "--", *server.command)

    assert check().returncode == 0
    # The file is in its user's version control, so an update must make no needless change.
    assert (check("--update").returncode, file.read_bytes()) == (0, release.bytes("snapshot.json"))
    server.rewrite(server_script([ECHO, CHANGED_READ]))
    done = check()
    assert done.returncode == 17
    assert [line.split(":")[0].split() for line in done.stdout.splitlines()[1:4]] == [
        ["tool", '"read"'], ["-", "description"], ["+", "description"]]


@each_release
def test_a_signed_session_is_taken_up_with_its_capabilities(box, release):
    server = talker(box)
    service = box.serve({"s": server.entry}, "--api-key", "k",
                        env={"MCPKEEP_SESSION_SECRET": SESSION_SECRET})
    client = KeyedClient(service, "k", "/mcp/s", version="2025-03-26")
    [client.session] = release.lines("session-id.txt")
    client.capabilities, client.answers = {"sampling": {}}, {"sampling/createMessage": {"a": 1}}
    assert client.call("ask", method="sampling/createMessage") == '{"a": 1}'
    assert server.received("initialize")[-1]["params"]["capabilities"] == {"sampling": {}}


@each_release
def test_an_audit_line_keeps_its_members(box, release):
    assert audited_call(box).stop() == 0
    line, recorded = (box.folder / "audit.log").read_text(), release.text("audit.jsonl")
    assert set(member_types([recorded])) - set(member_types([line])) == set()
    fixed = {name: value for name, value in json.loads(recorded).items()
             if name not in ("time", "duration_us")}
    assert {name: json.loads(line)[name] for name in fixed} == fixed


@each_release
def test_the_control_socket_answers_an_earlier_release_with_every_member(box, release):
    audited_call(box)
    [path] = box.folder.glob("**/serve-*.sock")
    exchanges = release.json("control-socket.json")["exchanges"]
    assert len(exchanges) == 4
    for exchange in exchanges:
        with socket.socket(socket.AF_UNIX) as connection, short_path(path) as address:
            connection.settimeout(DEADLINE)
            connection.connect(address)
            connection.sendall(exchange["request"].encode() + b"\n")
            with connection.makefile() as answers:
                lines = list(answers)
        assert (json.loads(lines[0])["protocol"], json.loads(lines[-1]).get("error")) == (1, None)
        assert set(exchange["answers"]) - set(member_types(lines)) == set(), exchange["request"]
