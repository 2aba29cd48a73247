"""Secrets that a server repeats reach no log, error or status."""

import json

from scripted import Scripted

REPEAT = """
    words = json.dumps([*sys.argv[2:], *map(os.getenv, ["FILED", "NAMED_TOKEN", "MODE"])])
    print("said:", words, file=sys.stderr, flush=True)
    print("said:", words, flush=True)
    sys.exit(3)
"""


def test_a_secret_is_masked_wherever_it_came_from(box):
    (box.folder / "s.env").write_text("FILED=sesame-file\nMODE=production\n")
    server = Scripted(box, "s", REPEAT, envFile="s.env", env={"NAMED_TOKEN": 'sesame"name'})
    server.entry["args"] += ["${input:id}", "${PLAIN}"]
    env = {"MCPKEEP_INPUT_ID": "sesame-input", "PLAIN": "sesame-variable"}
    service = box.serve({"s": server.entry}, "--log-level", "debug", env=env)
    failure = service.fail("s_echo")
    masked = ["*" * length for length in (12, 15, 11, 12)]
    assert f"said: {json.dumps([*masked, 'production'])}" in failure["error"]
    status = service.status("s")
    service.stop()
    shown = [json.dumps(failure), json.dumps(status), service.log]
    for command in ["check"], ["check", "--json"], ["tools", "-c"]:
        result = box.run(*command, "config.json", env=env)
        shown.append(result.stdout + result.stderr)
    for text in shown:
        assert "said:" in text and "sesame" not in text, text
