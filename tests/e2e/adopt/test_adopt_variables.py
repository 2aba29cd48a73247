"""The `env_vars` that `adopt` keeps in a wrapper, so that an entry's own variables count."""

import json

import pytest
from attached import attach
from client_files import (adopt, claude, codex, cursor, put, reasons, servers_in, settings_in,
                          share, wrapped)
from scripted import Scripted

VALUE = "server.tool(lambda arguments, _: os.environ.get(arguments['name'], 'unset'), 'value')"


def warnings_of(box):
    result = box.run("doctor", "--json")
    assert result.returncode == 0
    return [s["warnings"] for file in json.loads(result.stdout)["files"] for s in file["servers"]]


def test_a_variable_that_an_entry_declares_splits_even_if_its_name_is_incidental(box):
    server = Scripted(box, "s", VALUE)
    put(box, "home/.config/mcpkeep/mcp.json", {"mcpkeep": {"incidental_env": ["MINE_*"]}})
    path = cursor(box, **{
        model: {**server.entry, "env": {"CODEX_MODEL": model, "MINE_A": "1", "OTHER": "1"}}
        for model in "ab"
    })
    adopt(box)
    assert settings_in(path, "a") == ['env_vars=["CODEX_MODEL","MINE_A"]']
    for model, entry in servers_in(path).items():
        client = attach(box, *entry["args"][1:], env=entry["env"])
        assert client.call("value", name="CODEX_MODEL") == model
    assert len(server.pids) == 2


def test_doctor_warns_of_a_list_that_is_out_of_date_and_adopt_completes_it(box):
    def entry(*settings, **env):
        return {**wrapped("s", "sh", settings=settings), "env": env}

    path = cursor(
        box,
        shared=entry("share=project", 'env_vars=["A","P_*"]', A="1", P_1="1", NEW="hunter2"),
        plain=entry(TERM="dumb", NEW="1"),
        everyone=entry("share=all", 'inherit_env=["PATH","A"]', A="1", NEW="1"),
        current=entry("share=user", 'env_vars=["NEW","OLD"]', NEW="1"),
        chosen=entry('inherit_env=["PATH"]', TERM="dumb"),
    )
    lacks = "its wrapper's env_vars lacks NEW, so the server does not get it; run `mcpkeep adopt`"
    assert warnings_of(box) == [
        [lacks],
        ["its wrapper's env_vars lacks TERM, so the server may get another client's value; "
         "run `mcpkeep adopt`"],
        [lacks], [], [],
    ]
    assert [change["name"] for change in adopt(box)[str(path)]["changes"]] == [
        "shared", "plain", "everyone"
    ]
    assert [settings_in(path, name)[-1] for name in ("shared", "plain", "everyone")] == [
        'env_vars=["A","NEW","P_*"]', 'env_vars=["TERM"]', 'env_vars=["NEW"]'
    ]
    assert (warnings_of(box), adopt(box)[str(path)]["state"]) == ([[]] * 5, "unchanged")


def test_an_entrys_own_share_goes_into_its_wrapper(box):
    path = cursor(box, s={"command": "x", "share": "project", "env": {"A": "1"}})
    adopt(box)
    assert settings_in(path) == ["share=project", 'env_vars=["A"]']


def test_mcpkeep_reads_both_lists_of_a_codex_entry(box):
    server = Scripted(box, "s", VALUE)
    entry = wrapped("s", *server.command, settings=["share=user", 'env_vars=["B"]'])
    path = codex(box, s={**entry, "env_vars": ["A"]})
    env = {"A": "a", "B": "b", "C": "c"}
    values = [box.run("call", "-c", path, "s", "value", f"name={name}", env=env) for name in env]
    assert [result.stdout for result in values] == ["a", "b", "unset"]
    assert box.daemons() == []


def test_shared_entries_keep_a_variable_that_their_command_names(box):
    server = Scripted(box, "s", VALUE)
    entry = {"command": "sh", "args": ["-c", f'X=$SHOP exec {" ".join(server.command)}']}
    path, _ = claude(box, s=entry), codex(box, s=entry)
    assert reasons(share(box)) == [None, None]
    clients = [attach(box, *servers_in(path)["s"]["args"][1:], env={"SHOP": n}) for n in "ab"]
    assert [client.call("value", name="X") for client in clients] == ["a", "b"]


@pytest.mark.parametrize("words, names", [
    (["run", "-e", "A", "--env", "B", "--env=C", "-e", "D=1", "--env", "live"], '["A","B","C"]'),
    (["-lc", 'PATH=$PATH:$HOME docker run -e A "$1" ${B:-x} $c $'], '["A","B","c"]'),
    (["--header", "Bearer ${A}", "pa$SWORD", "${"], '["A"]'),
])
def test_it_finds_the_variables_that_a_command_names(box, words, names):
    path = codex(box, s=wrapped("s", "sh", *words, settings=["share=project"]))
    assert len(warnings_of(box)[0]) == 1
    adopt(box)
    assert settings_in(path) == ["share=project", f"env_vars={names}"]


def test_it_says_that_clients_expand_a_command_differently(box):
    entry = {"command": "sh", "args": ["-c", "X=$SHOP exec server"]}
    claude(box, s=entry)
    put(box, "home/.gemini/settings.json", {"mcpServers": {"s": entry}})
    assert reasons(share(box, env={"SHOP": "a"})) == [
        "its client and another expand the variables in its command differently"
    ] * 2


def test_doctor_does_not_warn_of_an_account_that_is_passed_on_unnamed(box):
    codex(box, s={**wrapped("s", "sh", settings=["share=project"]), "env_vars": ["AWS_PROFILE"]})
    assert warnings_of(box) == [[]]


def test_keys_that_only_mcpkeep_reads_go_into_the_wrapper(box):
    keys = {"start": "attach", "protocol": "legacy", "idle_timeout_ms": 0}
    path = cursor(box, new={"command": "x", **keys},
                  old={**wrapped("old", "x", settings=["protocol=modern"]), **keys})
    before = servers_in(path)
    adopt(box)
    assert settings_in(path, "new") == ["start=attach", "protocol=legacy", "idle_timeout_ms=0"]
    assert settings_in(path, "old") == ["protocol=modern", "start=attach", "idle_timeout_ms=0"]
    assert adopt(box)[str(path)]["state"] == "unchanged"
    adopt(box, "--undo")
    assert servers_in(path) == before
