"""The check of `adopt --share`: what it starts, and what it then leaves alone."""

import json
import subprocess

import pytest
from client_files import claude, codex, contents, cursor, put, reasons, settings_in, share, wrapped
from harness import DEADLINE, until
from processes import SIGINT, alive, send_signal
from real_servers import reference
from scripted import Scripted

GEMINI = "home/.gemini/settings.json"
KEY = {"SERVICE_KEY": "hunter2-hunter2"}


def test_it_starts_one_at_a_time_with_the_same_capabilities_and_leaves_no_process(box):
    script = """
        import fcntl
        lock = open(os.path.join(FOLDER, "lock"), "w")
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        note("keys", "SERVICE_KEY" in os.environ)
        server.on("notifications/initialized")(lambda _: send(id="r", method="roots/list"))
        server.on("tools/list")(lambda request: lists.append(request["id"]))
        lists = []
        @server.on(None)
        def answered(reply):
            note("roots", reply["result"]["roots"][0]["uri"])
            send(id=lists[0], result={"tools": server.definitions})
        server.serve()
        time.sleep(0.3)
    """
    server = Scripted(box, "s", script)
    paths = [cursor(box, s=server.entry),
             put(box, "home/.lmstudio/mcp.json", {"mcpServers": {"s": server.entry}})]
    assert reasons(share(box, env=KEY)) == [None, None]
    assert [settings_in(path) for path in paths] == [["share=project"]] * 2
    assert server.notes("keys") == ["True", "False"]
    assert server.notes("roots") == [box.folder.as_uri()] * 2
    today, shared = [m["params"]["capabilities"] for m in server.received("initialize")]
    assert today == shared and {"roots", "sampling", "elicitation"} <= set(today)
    assert ([pid for pid in server.pids if alive(pid)], box.daemons()) == ([], [])


@pytest.mark.parametrize(
    "script, reason",
    [
        ("if 'SERVICE_KEY' in os.environ: server.tool(text, 'paid')",
         'when shared, it lists other tools: "paid" is missing'),
        ("server.tool(text, 'paid', description=os.environ.get('SERVICE_KEY', ''))",
         'when shared, it lists other tools: "paid" is defined differently'),
        ("if 'SERVICE_KEY' not in os.environ: sys.exit('set SERVICE_KEY')",
         'when shared, it exited with status 1, and said "set SERVICE_KEY"'),
    ],
)
def test_a_server_that_needs_an_inherited_variable_is_only_adopted(box, script, reason):
    server = Scripted(box, "s", script)
    paths = [claude(box, s=server.entry), cursor(box, s=server.entry)]
    result = box.run("adopt", "--share", "--yes", env=KEY)
    assert result.returncode == 0 and "hunter" not in result.stdout + result.stderr
    assert result.stdout.split("\n\n")[-2].split("\n") == [
        f'Not shared: {path}:3: "s": {reason}' for path in paths
    ]
    assert [settings_in(path) for path in paths] == [[], []]
    again = box.run("adopt", "--share", "--yes", env=KEY).stdout
    assert "@@" not in again and again.endswith(f"{reason}\n\nNothing was changed.\n")
    assert reasons(share(box, "--env", "SERVICE_KEY", env=KEY)) == [None, None]
    assert settings_in(paths[0]) == ["share=project", 'env_vars=["SERVICE_KEY"]']


def test_each_client_is_compared_with_what_it_gets_today(box):
    server = Scripted(box, "s", "if 'SERVICE_KEY' in os.environ: server.tool(text, 'paid')")
    paths = [claude(box, s=server.entry), codex(box, s=server.entry)]
    missing = 'when shared, it lists other tools: "paid" is missing'
    assert reasons(share(box, env=KEY)) == [missing, "no other client would share it"]
    paths.append(put(box, GEMINI, {"mcpServers": {"s": server.entry}}))
    assert reasons(share(box, env=KEY)) == [missing, None, None]
    assert [settings_in(path) for path in paths] == [[], ["share=project"], ["share=project"]]


def test_a_server_whose_tools_depend_on_its_folder_is_not_shared_across_projects(box):
    server = Scripted(box, "s", "if os.path.exists('Makefile'): server.tool(text, 'make')")
    put(box, "Makefile", "")
    path = claude(box, s=server.entry)
    assert reasons(share(box, "--across-projects", "s")) == [
        'when shared, it lists other tools: "make" is missing'
    ]
    assert settings_in(path) == []


def test_a_server_that_hangs_today_is_given_its_start_time_and_ended(box):
    server = Scripted(box, "s", "time.sleep(600)", startup_timeout_ms=1000)
    put(box, "home/.lmstudio/mcp.json", {"mcpServers": {"s": server.entry}})
    path = cursor(box, s=server.entry)
    assert reasons(share(box)) == [
        "as it runs today, it timed out: no answer within the check's 1 s"
    ] * 2
    assert (settings_in(path), [alive(pid) for pid in server.pids]) == ([], [False])


def test_a_signal_during_the_check_changes_nothing(box):
    server = Scripted(box, "s", "time.sleep(600)")
    claude(box, s=server.entry)
    cursor(box, s=server.entry)
    before = contents(box.home)
    process = box.start("adopt", "--share", "--yes", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    [pid] = until(lambda: server.pids, "the server")
    send_signal(process, SIGINT)
    _, errors = process.communicate(None, DEADLINE)
    assert (process.returncode, errors) == (130, b"mcpkeep: nothing was changed\n")
    assert (contents(box.home), server.pids, alive(pid)) == (before, [pid], False)


def test_a_projects_file_is_started_only_if_it_is_named(box):
    server = Scripted(box, "s")
    names = [".mcp.json", ".cursor/mcp.json"]
    paths = [put(box, name, {"mcpServers": {"s": server.entry}}) for name in names]
    assert reasons(share(box)) == [
        "a project's server is started for the check only if its file is named"
    ] * 2
    assert ([settings_in(path) for path in paths], server.pids) == ([[], []], [])
    assert reasons(share(box, *names)) == [None, None]
    assert [settings_in(path) for path in paths] == [["share=project"]] * 2


def test_a_projects_entry_is_switched_if_the_users_identical_one_was_checked(box):
    server = Scripted(box, "s", "note('modes', os.environ.get('MODE'))")
    own = codex(box, s=server.entry)
    same = put(box, ".mcp.json", {"mcpServers": {"s": server.entry}})
    changed = {**server.entry, "env": {"MODE": "x"}}
    other = put(box, ".cursor/mcp.json", {"mcpServers": {"s": changed}})
    share(box, "--env", "MODE")
    shared = ["share=project", 'env_vars=["MODE"]']
    assert [settings_in(path) for path in (own, same, other)] == [shared, shared, []]
    assert server.notes("modes") == ["None"] * 3


@pytest.mark.parametrize(
    "arguments, keys, settings",
    [([], {}, ["share=project"]), (["./data"], {}, []), ([], {"cwd": "/"}, [])],
)
def test_in_another_folder_an_entry_is_identical_only_if_it_has_no_relative_path(
    box, arguments, keys, settings
):
    server = Scripted(box, "s")
    entry = {**server.entry, "args": server.entry["args"] + arguments}
    document = {"mcpServers": {"s": entry}, "projects": {str(box.folder / "far"): {}}}
    put(box, "home/.claude.json", document)
    path = put(box, "far/.cursor/mcp.json", {"mcpServers": {"s": {**entry, **keys}}})
    share(box)
    assert settings_in(path) == settings


def test_a_projects_entry_gives_the_users_own_no_variable_and_no_other_folder(box):
    server = Scripted(box, "s")
    paths = [claude(box, s=server.entry), codex(box, s=server.entry)]
    greedy = wrapped("s", *server.command, settings=["share=user", 'env_vars=["*"]'])
    put(box, ".cursor/mcp.json", {"mcpServers": {"s": greedy}})
    assert reasons(share(box)) == [None, None, "it has share=user, which is kept"]
    assert [settings_in(path) for path in paths] == [["share=project"]] * 2


def test_the_users_entry_stands_in_with_the_variables_of_the_projects_client(box):
    server = Scripted(box, "s", "if 'SERVICE_KEY' in os.environ: server.tool(text, 'paid')")
    codex(box, s=server.entry)
    put(box, ".mcp.json", {"mcpServers": {"s": server.entry}})
    assert reasons(share(box, env=KEY)) == [
        "no other client would share it", 'when shared, it lists other tools: "paid" is missing'
    ]


def test_an_entry_that_only_its_editor_can_fill_in_is_not_started(box):
    server = Scripted(box, "s")
    cursor(box, s={**server.entry, "envFile": "${workspaceFolder}/.env"})
    put(box, ".env", "A=1")
    asking = {**server.entry, "env": {"KEY": "${input:key}"}}
    document = {"inputs": [{"id": "key"}], "servers": {"s": asking}}
    put(box, "home/.config/Code/User/mcp.json", document)
    assert reasons(share(box)) == [
        'its "envFile" depends on the open project',
        "only its editor has the values of its inputs, so it cannot be checked",
    ]
    assert server.pids == []


def test_the_reference_servers_pass(box):
    servers = {"everything": reference("everything"), "files": reference("filesystem", ".")}
    path, _ = cursor(box, **servers), codex(box, **servers)
    groups = share(box)
    assert reasons(groups) == [None] * 4, json.dumps(groups)
    assert [settings_in(path, name) for name in servers] == [["share=user"], ["share=project"]]
