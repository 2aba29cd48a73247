"""A model gets the same tools, instructions and results through mcpkeep as it does directly."""

import json
import re
from contextlib import closing
from dataclasses import dataclass

import pytest
from agents import COPILOT, PACKAGES
from counted_servers import a_tool_of_each
from scene import ALL, Scene

NAMES = ["python", "everything", "files"]
EVERYTHING = PACKAGES / "@modelcontextprotocol/server-everything"
# server-everything has a further tool for each capability of its client.
TOOL_COUNTS = {"claude": 33, "codex": 32, "gemini": 31, "opencode": 31, "copilot": 33}
# Each with a part of the result that the model must get.
CALLS = [
    ("python", "divide", {"dividend": 1234, "divisor": 10}, "123"),
    ("python", "divide", {"dividend": 1, "divisor": 0}, "by zero"),
    ("everything", "echo", {"message": 'é 日本 "quoted"\nsecond line'}, "日本"),
    ("everything", "get-structured-content", {"location": "Chicago"}, "drizzle"),
    ("everything", "get-tiny-image", {}, "The image above is the MCP logo."),
    ("everything", "get-resource-links", {"count": 2}, "Here are 2 resource links"),
    ("files", "read_text_file", {"path": "note.txt"}, "A note in the project."),
]


@dataclass
class Seen:
    tools: dict
    instructions: list
    results: list
    starts: dict


def instructions():
    return {
        "python": "Divide only by numbers that are not zero.",
        "everything": (EVERYTHING / "dist/docs/instructions.md").read_text().strip(),
    }


def comparable(result, server, tool):
    """A result without what the agent adds that must differ from one conversation to the next."""
    text = json.dumps(result, ensure_ascii=False)
    # Gemini CLI names the tool, and Copilot CLI the entry.
    text = text.replace(f"{server}_{tool}", tool).replace(f"server '{ALL}'", f"server '{server}'")
    # Codex says how long the call took, and Claude Code where it has saved an image.
    return re.sub(r"Wall time: [\d.]+|Image: source: [^]]+", "", text)


def observe(scene, agent, is_one_entry):
    """Holds one conversation. Tools get the names that they have when run directly."""
    def offered_as(server, tool):
        return (ALL, f"{server}_{tool}") if is_one_entry else (server, tool)

    (scene.user.project() / "note.txt").write_text("A note in the project.")
    conversation = scene.user.converse(agent)
    conversation.await_tools(offered_as(*tool) for tool in a_tool_of_each(NAMES))
    results = [conversation.call(*offered_as(server, tool), **arguments)
               for server, tool, arguments, _ in CALLS]
    request = conversation.request
    conversation.end()

    prefixes = {agent.tool_name(*offered_as(name, "")): agent.tool_name(name, "") for name in NAMES}
    tools = {
        direct + name.removeprefix(prefix): tool
        for name, tool in request.tools.items()
        for prefix, direct in prefixes.items() if name.startswith(prefix)
    }
    return Seen(
        tools,
        [name for name, text in instructions().items()
         if all(line.strip() in request.text for line in text.splitlines())],
        [comparable(result, *call[:2]) for result, call in zip(results, CALLS)],
        scene.servers.starts(),
    )


@pytest.fixture(scope="module")
def direct(agent, tmp_path_factory):
    with closing(Scene(tmp_path_factory.mktemp("user"))) as scene:
        scene.user.add(agent, scene.servers.commands(*NAMES))
        return observe(scene, agent, False)


def test_directly_the_model_gets_tools_instructions_and_results(agent, direct):
    divide = direct.tools[agent.tool_name("python", "divide")]
    assert "Divides two whole numbers." in divide.description
    assert divide.schema["required"] == ["dividend", "divisor"]
    assert len(direct.tools) == TOOL_COUNTS[agent.name]
    assert direct.instructions == ["python", "everything"]
    for (*_, expected), result in zip(CALLS, direct.results):
        assert expected in result
    assert direct.starts == dict.fromkeys(NAMES, 1)


@pytest.mark.parametrize("add, is_one_entry", [
    pytest.param(Scene.add_adopted, False, id="adopted"),
    pytest.param(Scene.add_behind_stdio, True, id="stdio"),
    pytest.param(Scene.add_behind_http, True, id="http"),
])
def test_through_mcpkeep_it_gets_the_same_from_one_start_of_each_server(
    scene, agent, direct, add, is_one_entry
):
    add(scene, agent, scene.servers.commands(*NAMES))
    seen = observe(scene, agent, is_one_entry)
    assert seen.tools == direct.tools
    assert seen.results == direct.results
    assert seen.instructions == direct.instructions
    assert seen.starts == direct.starts


def test_a_slow_server_behind_http_starts_once_although_copilot_gives_up_on_discover(scene):
    # After a second without an answer to server/discover, Copilot CLI sends initialize.
    scene.add_behind_http(COPILOT, {"python": scene.servers.command("python", first="sleep 2")})
    scene.user.converse(COPILOT).await_tools([(ALL, "python_pid")])
    assert scene.servers.starts() == {"python": 1}
