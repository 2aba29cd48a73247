"""max_processes and memory_budget_mb."""

import pytest
from attached import attach, await_log, outcome, pid_of, ps, start_daemon, states
from harness import await_end, until
from mcp_client import text_of
from processes import alive
from scripted import talker

# Two of these fit in either budget, and three do not.
HEAVY = "ballast = b'x' * (60 << 20)"
BUDGETS = {"max_processes": 2, "memory_budget_mb": 190}
budgets = pytest.mark.parametrize("budget", BUDGETS)


def entries(box, budget, **settings):
    script = HEAVY if budget == "memory_budget_mb" else ""
    servers = {name: talker(box, name, script=script, **settings) for name in "abc"}
    return servers, {name: server.entry for name, server in servers.items()}


@budgets
def test_the_least_recently_used_idle_server_makes_way(box, budget):
    servers, config = entries(box, budget)
    service = box.serve(config, limits={budget: BUDGETS[budget]})
    a, b, again, c = (int(service.call(name + "_pid")) for name in "abac")
    await_end(b)
    assert (again, alive(a), alive(c)) == (a, True, True)
    until(lambda: f"the least recently used, and room is needed ({budget})" in service.log, "why")
    assert int(service.call("b_pid")) == servers["b"].pids[1]
    await_end(a)
    assert alive(c)


@budgets
def test_a_busy_or_kept_server_stays_and_demand_waits_and_says_why(box, budget):
    servers, config = entries(box, budget)
    # The first is not kept for its client, as it has an idle timeout of its own.
    config["a"] |= {"idle_timeout_ms": 600_000}
    limits = {budget: BUDGETS[budget]}
    path = box.config(config, **limits)
    hasty = box.config({"c": {**config["c"], "timeout_ms": 200}}, "hasty.json", **limits)
    keeper, client = attach(box, "-c", path), attach(box, "-c", path)
    # Its size is known once it has run beside another.
    pid_of(client, "c_pid")
    b = pid_of(keeper, "b_pid")
    box.run("stop", "c")
    earlier_starts = len(servers["c"].pids)
    held = client.begin_call("a_hold", text="done")
    servers["a"].await_received("tools/call")

    failure = attach(box, "-c", hasty).fail("c_pid")
    assert (failure["kind"], failure["may_have_run"]) == ("limit_exceeded", False)
    why = f"2 running servers, busy or kept for an attached client ({budget} is {limits[budget]})"
    assert why in failure["error"]
    called = box.run("call", "-c", path, "c", "pid", "--timeout", "1")
    assert (called.returncode, why in called.stderr) == (1, True)

    waiting = client.begin_call("c_pid")
    await_log(client, "[c] waits to start: there is no room")
    until(lambda: states(box)["c"] == "waiting", "the wait")
    assert why in ps(box, "c")[0]["waiting_because"]
    client.call("a_release")
    assert text_of(held.reply()["result"]) == "done"
    assert [int(text_of(waiting.reply()["result"]))] == servers["c"].pids[earlier_starts:]
    assert (alive(servers["a"].pids[0]), pid_of(keeper, "b_pid")) == (False, b)


def test_a_server_is_kept_only_while_its_client_is_attached(box):
    servers, config = entries(box, "max_processes")
    path = box.config(config, max_processes=1)
    first, second = attach(box, "-c", path), attach(box, "-c", path)
    a = pid_of(first, "a_pid")
    call = second.begin_call("b_pid")
    await_log(second, "waits to start")
    assert alive(a)
    first.close()
    assert [int(text_of(call.reply()["result"]))] == servers["b"].pids[-1:]
    assert not alive(a)


def test_a_listing_takes_the_servers_in_turn(box):
    script = """
        os.mkdir(FOLDER + "/../only")
        server.serve()
        os.rmdir(FOLDER + "/../only")
    """
    config = {name: talker(box, name, script=script, stop_grace_ms=30_000).entry for name in "abc"}
    path = box.config(config, max_processes=1, list_wait_ms=50_000)
    assert len(attach(box, "-c", path).names()) == 3 * 9


def test_a_server_that_grows_has_others_stopped(box):
    script = "server.tool(lambda *_: globals().update(ballast=b'x' * (100 << 20)) or '', 'swell')"
    config = {"small": talker(box, "small").entry, "large": talker(box, script=script).entry}
    path = box.config(config, memory_budget_mb=80)
    client = attach(box, "-c", path)
    small = int(box.run("call", "-c", path, "small", "pid").stdout)
    large = pid_of(client, "large_pid")
    assert alive(small)
    client.call("large_swell")
    await_end(small)
    assert pid_of(client, "large_pid") == large


def test_the_users_own_config_sets_the_daemons_budget_whoever_is_attached(box):
    _, config = entries(box, "max_processes")
    own = box.home / ".config/mcpkeep/mcp.json"
    start_daemon(box)
    path = box.config(config)
    a, b, c = (int(box.run("call", "-c", path, name, "pid").stdout) for name in "abc")
    assert all(map(alive, (a, b, c)))
    own.parent.mkdir(parents=True)
    own.write_text('{"mcpkeep": {"max_processes": 1}}')
    await_end(a, b)
    assert outcome(box.run("call", "-c", path, "c", "pid")) == (0, str(c), "")
