"""When clients with different capabilities share a legacy server's process."""

import json

import pytest
from attached import attach, pid_of, ps
from harness import await_end, until
from mcp_client import LEGACY, MODERN, connect
from processes import alive
from scripted import talker
from test_daemon_sharing import LOCKING
from test_mcp_sharing import ELICIT, ROOTED, SAMPLE, roots

FORMS, ROOTS, SAMPLING = {"elicitation": {}}, {"roots": {}}, {"sampling": {}}
ACCEPT = {ELICIT: {"action": "accept", "content": {}}}
NOT_FOUND = {"code": -32601, "message": "Method not found"}
# What it lists depends on the capability that `{}` is filled with.
CHOOSY = """
@server.on("initialize")
def _(request):
    if {}.items() <= request["params"]["capabilities"].items():
        {}
    return server.initialize(request)
"""
EXTRA_TOOL = 'server.tool(talker.pid, "extra")'


class Site:
    """One server in the daemon, and its clients."""

    def __init__(self, box, script="", share="auto"):
        self.box = box
        self.server = talker(box, script=script)
        self.command = ["--name", "s", "--set", f"share={share}", "--", *self.server.command]

    def client(self, capabilities=None, **traits):
        """One that has been given all the lists, as an editor is."""
        starts, listings = len(self.server.pids), self.listings()
        client = attach(self.box, *self.command, capabilities=capabilities, **traits)
        client.names()
        if len(self.server.pids) > starts:
            until(lambda: self.listings() > listings, "the new process to give its other lists")
        client.names("prompts")
        return client

    def listings(self):
        return len(self.server.received("resources/templates/list"))

    def told(self):
        """The names of the capabilities, for each start."""
        return [sorted(m["params"]["capabilities"]) for m in self.server.received("initialize")]

    def leave(self, client):
        before = sum(row["clients"] for row in ps(self.box))
        assert client.close() == 0
        until(lambda: sum(row["clients"] for row in ps(self.box)) < before, "the client to leave")

    def restart_daemon(self):
        assert self.box.run("stop").returncode == 0


def answer_to(client, method, **params):
    return json.loads(client.call("ask", method=method, params=params))


def test_a_client_joins_a_process_told_of_more_once_the_lists_are_seen_to_be_the_same(box):
    site = Site(box)
    wide = pid_of(site.client(FORMS | ROOTS))
    narrow = site.client(ROOTS)
    await_end(site.server.pids[1])
    assert (pid_of(narrow), pid_of(site.client(ROOTS)), len(site.server.pids)) == (wide, wide, 2)
    assert [(row["pid"], row["clients"]) for row in ps(box)] == [(wide, 3)]


def test_a_client_never_joins_a_process_told_of_less(box):
    site = Site(box)
    narrow = site.client()
    first = pid_of(narrow)
    wide = site.client(FORMS, answers=ACCEPT)
    assert [first, pid_of(wide)] == site.server.pids
    # It has state where it is.
    assert pid_of(narrow) == first
    assert answer_to(wide, ELICIT) == ACCEPT[ELICIT]


@pytest.mark.parametrize("difference", [
    EXTRA_TOOL,
    'talker.prompts.append({"name": "extra"})',
    'return {**server.initialize(request), "instructions": "Ask first."}',
])
def test_clients_whose_lists_differ_keep_their_own_processes(box, difference):
    site = Site(box, CHOOSY.format(FORMS, difference))
    wide, narrow = site.client(FORMS), site.client()
    until(lambda: len(site.server.received("resources/templates/list")) == 2, "both lists")
    assert [pid_of(wide), pid_of(narrow)] == site.server.pids
    assert "extra" not in narrow.names() + narrow.names("prompts")


def test_next_time_the_server_starts_with_the_union_of_its_clients_capabilities(box):
    site = Site(box)
    for capabilities in (FORMS, SAMPLING):
        site.leave(site.client(capabilities))
        site.restart_daemon()
    clients = [site.client(capabilities) for capabilities in (FORMS, SAMPLING)]
    assert len(site.server.pids) == 2
    assert [pid_of(client) for client in clients] == site.server.pids[2:] * 2
    assert site.told() == [["elicitation"], ["sampling"], ["elicitation", "sampling"]]


def test_a_union_that_is_listed_something_else_is_given_up_and_not_tried_again(box):
    site = Site(box, CHOOSY.format(FORMS | SAMPLING, EXTRA_TOOL))
    for capabilities in (FORMS, SAMPLING):
        site.leave(site.client(capabilities))
        site.restart_daemon()
    for _ in range(2):
        client = site.client(FORMS)
        assert (pid_of(client), "extra" in client.names()) == (site.server.pids[-1], False)
        assert [pid for pid in site.server.pids if alive(pid)] == site.server.pids[-1:]
        site.leave(client)
        site.restart_daemon()
    assert site.told()[2:] == [["elicitation", "sampling"], ["elicitation"], ["elicitation"]]


def test_once_a_server_has_asked_nobody_joins_a_wider_process_even_in_a_later_run(box):
    site = Site(box)
    wide = site.client(FORMS, answers=ACCEPT)
    shared = pid_of(wide)
    narrow = site.client()
    await_end(site.server.pids[1])
    assert pid_of(narrow) == shared
    assert (answer_to(narrow, ELICIT), wide.heard(ELICIT)) == (NOT_FOUND, [])
    assert pid_of(narrow) == site.server.pids[2]
    site.restart_daemon()
    assert [pid_of(wide), pid_of(narrow)] == site.server.pids[3:]
    assert site.told()[2:] == [[], ["elicitation"], []]


# Under a `share` that spans agents


@pytest.mark.parametrize("share", ["project", "user", "all"])
def test_one_process_is_told_of_everything_and_serves_every_client(box, share):
    site = Site(box, LOCKING, share)
    kinds = [({}, LEGACY), (FORMS, MODERN), (ROOTS | SAMPLING, LEGACY), (FORMS, LEGACY)]
    clients = [site.client(capabilities, version=version) for capabilities, version in kinds]
    assert [pid_of(client) for client in clients] == site.server.pids * 4
    assert site.told() == [["elicitation", "extensions", "roots", "sampling"]]


def test_a_question_reaches_a_client_that_can_answer_it_and_is_refused_for_any_other(box):
    site = Site(box, share="all")
    a, b = (site.client(FORMS, answers=ACCEPT, version=version) for version in (LEGACY, MODERN))
    plain, sampler = site.client(), site.client(SAMPLING, answers={SAMPLE: {"by": "sampler"}})
    assert [answer_to(each, ELICIT) for each in (a, b, plain)] == [ACCEPT[ELICIT]] * 2 + [NOT_FOUND]
    assert answer_to(a, ELICIT, mode="url") == answer_to(sampler, SAMPLE, tools=[]) == NOT_FOUND
    assert answer_to(sampler, SAMPLE) == {"by": "sampler"}
    assert [len(each.heard(ELICIT)) for each in (a, b, plain)] == [1, 1, 0]
    assert len(site.server.pids) == 1


def test_a_server_that_asks_for_roots_still_splits_by_their_uris(box):
    script = ROOTED + """
    server.tool(lambda *_: json.dumps(roots[-1]), "answer")
    """
    site = Site(box, script, "project")
    named = {"roots/list": {"roots": [{"uri": "file:///a", "name": "a"}]}}
    without = site.client()
    a, b, same = (
        site.client(ROOTS, answers=each) for each in (roots("file:///a"), roots("file:///b"), named)
    )
    assert [each.call("root") for each in (a, b, same)] == ["file:///a", "file:///b", "file:///a"]
    assert without.call("answer") == "null"
    assert (pid_of(a) == pid_of(same), len(site.server.pids)) == (True, 3)


# A process with no clients


@pytest.mark.parametrize("bystander", [False, True])
def test_a_process_with_no_clients_gives_way_to_one_for_other_capabilities(box, bystander):
    site = Site(box, LOCKING)
    if bystander:
        attach(box, "--broker", "-c", box.config({"s": {**site.server.entry, "protocol": "auto"}}))
    first = site.client(ROOTS)
    old = pid_of(first)
    site.leave(first)
    assert [old, pid_of(site.client(FORMS))] == site.server.pids


def test_a_process_stays_for_modern_http_clients_whose_leaving_cannot_be_seen(box):
    server = talker(box, script=CHOOSY.format(FORMS, EXTRA_TOOL))
    service = box.serve({"s": server.entry})
    a, b = (connect(service, "/mcp/s", version=MODERN, capabilities=each) for each in ({}, FORMS))
    assert [pid_of(each) for each in (a, b, a, b)] == server.pids * 2


# Calls that were given up


def cancel_a_call(site, client):
    client.begin_call("hold", id=77)
    site.server.await_received("tools/call")
    client.notify("notifications/cancelled", requestId=77)
    site.server.await_received("notifications/cancelled")


@pytest.mark.parametrize("share", ["auto", "all"])
def test_a_departed_clients_cancelled_call_costs_the_next_client_no_question(box, share):
    site = Site(box, LOCKING, share)
    first = site.client(FORMS)
    cancel_a_call(site, first)
    site.leave(first)
    second = site.client(FORMS, answers=ACCEPT)
    assert [answer_to(second, ELICIT) for _ in range(3)] == [ACCEPT[ELICIT]] * 3
    assert [alive(pid) for pid in site.server.pids] == [False, True]


def test_beside_a_present_clients_cancelled_call_only_one_that_can_be_asked_gets_its_own(box):
    site = Site(box)
    first = site.client(FORMS)
    cancel_a_call(site, first)
    assert answer_to(site.client(FORMS, answers=ACCEPT), ELICIT) == ACCEPT[ELICIT]
    assert (pid_of(first), len(site.server.pids)) == (site.server.pids[0], 2)
