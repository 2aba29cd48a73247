"""The official conformance suite, in server mode, against /mcp/NAME."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import DEADLINE, NODE, SERVERS

SUITE = NODE / "node_modules/@modelcontextprotocol/conformance"
# Scenarios that the suite runs without scoring them. mcpkeep declares no tasks, and its streams
# cannot be resumed, so those scenarios are not here.
UNSCORED = {
    "2025-11-25": ["server-session-lifecycle", "json-schema-2020-12"],
    "2026-07-28": [
        "json-schema-2020-12",
        "http-header-validation",
        "http-custom-header-server-validation",
    ],
}


def cannot_run(why):
    if os.environ.get("CI") == "true":
        pytest.fail(why, pytrace=False)
    pytest.skip(why)


def major_version(node):
    version = subprocess.check_output([node, "--version"], text=True, timeout=DEADLINE)
    return int(version.removeprefix("v").partition(".")[0])


@pytest.fixture(scope="module")
def suite():
    """The command that runs the suite."""
    if not SUITE.is_dir():
        cannot_run(f"the conformance suite is not in {SUITE}: run scripts/install")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    installed = cache / "mcpkeep-node22/bin/node"
    for node in filter(None, map(shutil.which, ["node", installed])):
        if major_version(node) >= 22:
            return [node, SUITE / "dist/index.js"]
    cannot_run(
        "the conformance suite needs Node 22 or later, which is neither on PATH nor at "
        f"{installed}: run scripts/install"
    )


def scored_scenarios(revision):
    requirements = (SUITE / f"requirements/{revision}.yaml").read_text()
    section = re.search(r"^server:\n(.*?)^\w", requirements, re.M | re.S)[1]
    return re.findall(r"^  - (\S+)", section, re.M)


def saved_checks(folder):
    """Each scenario's checks. Its folder is named server-SCENARIO-TIME."""
    return {
        re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", file.parent.name)[1]: json.loads(
            file.read_text()
        )
        for file in folder.glob("*/checks.json")
    }


def shortcomings(checks):
    """Stricter than the suite, which lets a scenario pass with warnings or with no check made."""
    found = [
        f"{check['status']} {check['id']}: {check.get('errorMessage', check['description'])}"
        for check in checks
        if check["status"] not in ("SUCCESS", "INFO")
    ]
    if not found and not any(check["status"] == "SUCCESS" for check in checks):
        return ["nothing was checked"]
    return found


@pytest.mark.parametrize(
    "revision, count, eras",
    [("2025-11-25", 30, "both"), ("2025-11-25", 30, "modern"), ("2026-07-28", 37, "both")],
)
def test_every_scored_scenario_passes(box, suite, revision, count, eras):
    fixture = {"command": sys.executable, "args": [str(SERVERS / "conformance_fixture.py"), eras]}
    service = box.serve({"fixture": fixture})
    results = box.folder / "results"
    url = f"{service.url}/mcp/fixture"
    run = subprocess.run(
        [*suite, "server", "--url", url, "--requirements", revision, "-o", results],
        cwd=box.folder,
        env=box.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=6 * DEADLINE,
    )

    scored = scored_scenarios(revision)
    assert len(set(scored)) == count
    checks = saved_checks(results)
    faults = {name: shortcomings(checks.get(name, [])) for name in scored + UNSCORED[revision]}
    faults = {name: found for name, found in faults.items() if found}
    assert not faults, f"{json.dumps(faults, indent=1)}\n{run.stderr}\n{service.log}"
    assert run.returncode == 0, run.stdout + run.stderr
