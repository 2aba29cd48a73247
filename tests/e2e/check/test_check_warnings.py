"""What `mcpkeep check` warns of, and --strict refuses."""

import pytest
from checking import OK, check, lists, tool

DEEP = {"type": "object"}
for _ in range(21):
    DEEP = {"type": "object", "properties": {"a": DEEP}}
WARNINGS = {
    "noise": ("write('hi\\nready\\n')", "2 lines of noise to stdout"),
    "signal": ("server.serve()\ntime.sleep(100)", "it needed a signal"),
    "children": ("subprocess.Popen(['sleep', '100'])", "it left children running"),
    "tool name": (lists(tool("a.b"), tool("c" * 65), tool("d" * 64), tool("é"), tool("f g")),
                  f'_ -: "a.b", "{"c" * 65}", "é" and 1 more'),
    "parameter name": (lists(tool(properties={"$top": {}, "a.b": {}})), '"t" at "$top"'),
    "root union": (lists(tool(anyOf=[{"required": ["a"]}])), "at the root of an input schema"),
    "reference": (lists(tool(properties={"a": {"$ref": "#"}})), "a $ref"),
    "no items": (lists(tool(properties={"a": {"properties": {"b": {"type": "array"}}}})),
                 'an array without "items": "t" at "a.b"'),
    "union type": (lists(tool(properties={"a": {"type": ["string", "null"]}})), "list of types"),
    "boolean": (lists(tool(properties={"a": True})), "true or false in place of a schema"),
    "required": (lists(tool(properties={"a": {}}, required=["b"])), '"t" at "b"'),
    "depth": (lists(tool(**DEEP)), "over 20 levels deep"),
    "many": (lists(*(tool(f"t{i}") for i in range(129))), "over 128 tools, and it has 129"),
    "repaired": (lists({"name": "t"}), 'tool "t" was repaired'),
    "withheld": (lists(tool(type="string")), 'tool "t" is withheld'),
}


@pytest.mark.parametrize("case", WARNINGS)
def test_a_warning_passes_unless_strict(box, case):
    script, warning = WARNINGS[case]
    _, done = check(box, script, **({"stop_grace_ms": 100} if case == "signal" else {}))
    assert (done.returncode, done.stdout[:6]) == (0, "OK: s ")
    [line] = done.stderr.splitlines()
    assert line.startswith("WARN: s: ") and warning in line
    strict = box.run("check", "config.json", "s", "--strict")
    assert (strict.returncode, strict.stdout) == (15, (
        f'FAIL: Server "s" has 1 warning, and --strict allows none.\n  {line[9:]}\n'))


def test_keywords_as_names_or_data_and_hidden_tools_are_no_trouble(box):
    fine = tool(additionalProperties=False, properties={
        "anyOf": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "type": {"type": "object", "default": {"$ref": "x", "type": "array"}}})
    _, done = check(box, lists(fine, tool("not valid")), "--strict", deny_tools=["not*"])
    assert (done.returncode, done.stderr) == (0, "")


def test_a_start_slower_than_the_config_allows_is_a_warning(box):
    _, done = check(box, startup_timeout_ms=1)
    assert (done.stdout, done.stderr) == (
        OK, "WARN: s: its start took longer than 1 ms (startup_timeout_ms)\n")
