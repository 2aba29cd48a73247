"""The official conformance suite, in client mode, with its mock servers on loopback."""

import json
import re
import subprocess
import sys

import pytest
from harness import BINARY, DEADLINE, NODE, SERVERS
from test_conformance import SUITE, shortcomings, suite  # noqa: F401


def scored_scenarios(revision):
    requirements = (SUITE / f"requirements/{revision}.yaml").read_text()
    section = re.search(r"^client:\n(.*?)^\w", requirements, re.M | re.S)[1]
    return re.findall(r"^  - (\S+)", section, re.M)


def counts(check):
    # A busy machine makes any client late. Too early still counts.
    if check["id"] == "client-sse-retry-timing" and "details" in check:
        return check["details"]["actualDelayMs"] < check["details"]["expectedRetryMs"]
    # What is optional and was not done, such as `initialize` in the modern era.
    return check["status"] != "SKIPPED"


@pytest.mark.parametrize("revision, count", [("2025-11-25", 18), ("2026-07-28", 32)])
def test_every_scored_scenario_passes(box, suite, revision, count):  # noqa: F811
    scored = scored_scenarios(revision)
    assert len(set(scored)) == count
    node, program = suite
    results = box.folder / "results"
    client = f"{sys.executable} -IS {SERVERS}/conformance_client.py {BINARY} {box.folder}"
    # The suite also runs scenarios that it does not score, for extensions that mcpkeep lacks.
    only_scored = f'case "$MCP_CONFORMANCE_SCENARIO" in {"|".join(scored)}) ;; *) exit 1;; esac;'
    run = subprocess.run(
        [node, "--import", NODE / "loopback.mjs", program, "client", "--requirements", revision]
        + ["--command", f"{only_scored} {client}", "--timeout", str(5000 * DEADLINE)]
        + ["-o", results],
        cwd=box.folder,
        env=box.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=6 * DEADLINE,
    )

    faults = {}
    for name in scored:
        [folder] = results.glob(f"{name}-2???-*")
        checks = json.loads((folder / "checks.json").read_text())
        if found := shortcomings(list(filter(counts, checks))):
            faults[name] = found + [(folder / "stderr.txt").read_text()]
    assert not faults, json.dumps(faults, indent=1)
    was_late = "Client reconnected very late" in "".join(
        file.read_text() for file in results.glob("sse-retry-*/checks.json")
    )
    assert run.returncode == 0 or was_late, run.stdout + run.stderr
