"""What keys, policy and monitoring cost, and what replicas give."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from calls import sample
from report import Report, column, figure, in_turn, ratios, spread
from rig import Failure, Listener, Rig

CALLERS = 32
REPLICAS = 4


def scraped_sample(rig: Rig, service: Listener, key: str) -> dict[str, float]:
    """With one scrape, which is far more than any real share of them."""
    rig.surroundings["env"]["BENCH_API_KEY"] = key
    before = service.cpu()
    figures = rig.load(service, "tools", rig.scale.seconds, CALLERS)
    del rig.surroundings["env"]["BENCH_API_KEY"]
    connection = service.connect()
    connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {key}"})
    if b'mcpkeep_calls_total{server="echo"}' not in connection.getresponse().read():
        raise Failure("/metrics does not count the calls")
    connection.close()
    return {"cpu": (service.cpu() - before) / figures["calls"]}


def policy(rig: Rig, report: Report) -> None:
    entry = rig.echo("echo", allow_tools=["e*", "re*"], deny_tools=["crash", "h*"], pin=True)
    config = rig.config({"echo": entry})
    guarded = [str(rig.mcpkeep), "serve", "--port", "0", "--config", str(config)]
    with ExitStack() as stack:
        plain = stack.enter_context(rig.serve(rig.config({"echo": rig.echo("echo")})))
        samplers = [partial(sample, rig, plain, "tools", CALLERS, ())]
        # The named keys of a home hold for every `serve` in it.
        rig.surroundings["env"]["XDG_CONFIG_HOME"] = str(rig.folder / "with-keys")
        limits = ["--servers", "echo", "--tools", "e*", "--rate", "1000000/s"]
        key = rig.run(rig.mcpkeep, "key", "add", "bench", *limits).strip()
        for command in (guarded, [*guarded, "--audit-log", str(rig.fresh_path("jsonl"))]):
            service = stack.enter_context(Listener(rig, command, True))
            samplers.append(partial(scraped_sample, rig, service, key))
        in_turn(1, *samplers)
        bare, keyed, audited = (column(s, "cpu") for s in in_turn(rig.scale.rounds, *samplers))
    title = "Keys, policy and metrics"
    verdict = report.target(title, median(ratios(keyed, bare)), 1.1, "×")
    rows = [["None", spread(bare, 1e6), "", ""]]
    for name, cpu, cell in [
        ("A limited key, tool filters, a pin and scrapes", keyed, verdict),
        ("Those and the audit log", audited, ""),
    ]:
        rows.append([name, spread(cpu, 1e6), spread(ratios(cpu, bare), unit="×"), cell])
    report.table(title, ["With", "CPU per call, µs", "CPU ratio", "Target"], rows)


def replicas(rig: Rig, report: Report) -> None:
    program = str(Path(__file__).with_name("slow_server.py"))
    entry = {"command": sys.executable, "args": ["-IS", program], "protocol": "legacy"}
    with ExitStack() as stack:
        samplers = []
        for count in (1, REPLICAS):
            config = rig.config({"echo": {**entry, "replicas": count, "max_concurrency": 1}})
            service = stack.enter_context(rig.serve(config))
            samplers.append(partial(sample, rig, service, "tools", 2 * REPLICAS, ()))
        # The replicas start during this round.
        in_turn(1, *samplers)
        one, many = (column(s, "rate") for s in in_turn(rig.scale.rounds, *samplers))
    title = "Replicas of a server that does one 10 ms call at a time"
    gain = ratios(many, one)
    verdict = report.floor(title, median(gain), 3.5, "×")
    rows = [
        ["1", figure(median(one)), "", ""],
        [str(REPLICAS), figure(median(many)), spread(gain, unit="×"), verdict],
    ]
    report.table(title, ["Replicas", "Calls a second", "Ratio", "Target"], rows)
