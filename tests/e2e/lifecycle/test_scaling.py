"""`replicas` and `max_concurrency`, with real processes."""

from fronts import ToolsFront, outline
from harness import until
from mcp_client import connect, text_of
from operating import WORKER, await_waiting, begun, release
from processes import SIGKILL, alive, send_signal


def test_overlapping_calls_get_a_replica_each_and_the_rest_wait(front):
    server = front.serve(WORKER, replicas=3, max_concurrency=1)
    if hasattr(front, "client") and front.client.session:
        clients = [connect(front.service) for _ in range(4)]
        attempts = [lambda n, c=c: c.call("s_work", job=n) for c in clients]
    else:
        attempts = 4 * [lambda n: front.call("s_work", job=n)]
    calls = []
    for number, attempt in enumerate(attempts):
        calls.append(front.threads.submit(attempt, number))
        begun(server, min(number + 1, 3))
    await_waiting(front.service, 1)
    assert [pid for _, pid in begun(server, 3)] == server.pids
    release(server, 1, 3)
    assert [calls[n].result() for n in (1, 3)] == 2 * [str(server.pids[1])]
    release(server, 0, 2)
    assert [calls[n].result() for n in (0, 2)] == [str(server.pids[0]), str(server.pids[2])]


def test_a_legacy_session_stays_with_its_process_until_that_dies(box):
    front = ToolsFront(box)
    server = front.serve(WORKER, replicas=2, max_concurrency=1)
    other = front.begin("s_work", job="other")
    begun(server, 1)
    session = connect(front.service)
    own = session.call("s_pid")
    release(server, "other")
    assert [other.result(), own] == [str(pid) for pid in server.pids]
    assert [session.call("s_pid"), front.call("s_pid")] == [own, other.result()]

    doomed = session.begin_call("s_work", job="doomed")
    begun(server, 2)
    waiting = session.begin_call("s_pid")
    await_waiting(front.service, 1)
    send_signal(int(own), SIGKILL)
    assert outline(doomed.reply()["result"]["_meta"]["mcpkeep/failure"]) == ("exited", "call", True)
    assert text_of(waiting.reply()["result"]) == other.result()


def test_one_client_with_many_calls_does_not_hold_up_another(box):
    front = ToolsFront(box)
    server = front.serve(WORKER, max_concurrency=1)
    greedy, modest = connect(front.service), connect(front.service)
    calls = [greedy.begin_call("s_work", job="g0")]
    begun(server, 1)
    for client, job in [(greedy, "g1"), (greedy, "g2"), (greedy, "g3"), (modest, "m")]:
        calls.append(client.begin_call("s_work", job=job))
        await_waiting(front.service, len(calls) - 1)
    release(server, "g0", "g1", "g2", "g3", "m")
    assert {text_of(call.reply()["result"]) for call in calls} == {str(server.pids[0])}
    assert [job for job, _ in begun(server, 5)] == ["g0", "g1", "m", "g2", "g3"]


def test_a_server_that_cannot_run_twice_still_serves_every_call(box):
    front = ToolsFront(box)
    only_one = "if len(open(FOLDER + '/starts').readlines()) > 1: sys.exit('the port is taken')\n"
    server = front.serve(only_one + WORKER, replicas=2, max_concurrency=1)
    calls = [front.begin("s_work", job=n) for n in range(3)]
    front.await_log("the port is taken")
    release(server, 0, 1, 2)
    assert [call.result() for call in calls] == 3 * [str(server.pids[0])]


def test_a_replica_that_is_not_needed_stops_while_the_first_is_in_use(box):
    front = ToolsFront(box)
    server = front.serve(WORKER, replicas=2, max_concurrency=1, idle_timeout_ms=200)
    long = front.begin("s_work", job="long")
    begun(server, 1)
    second = int(front.call("s_pid"))
    until(lambda: not alive(second), "the replica to stop")
    release(server, "long")
    assert [int(long.result()), second] == server.pids


def test_a_reload_that_adds_replicas_serves_the_calls_that_wait(box):
    front = ToolsFront(box)
    server = front.serve(WORKER, max_concurrency=1)
    long = front.begin("s_work", job="long")
    begun(server, 1)
    waiting = front.begin("s_pid")
    await_waiting(front.service, 1)
    box.config({"s": {**server.entry, "replicas": 2}})
    second = waiting.result()
    release(server, "long")
    assert [int(long.result()), int(second)] == server.pids
