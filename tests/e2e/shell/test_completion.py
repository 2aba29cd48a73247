"""The completion scripts in the real shells, and the man page."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, DEADLINE
from scripted import Scripted

ODD = "odd $(touch x) it's:`touch x`"
TOOLS = f"""
    server.tool(text, "greet", description="Greets", inputSchema={{
        "type": "object", "properties": {{"who": {{"type": "string"}}}}}})
    for name in ({ODD!r}, "hidden", "bell\\a"):
        server.tool(text, name)
"""


@pytest.fixture
def servers(box):
    """Each test lists `known` once, from its shell, as the cache goes by the environment."""
    box.environment["PATH"] = f"{Path(BINARY).parent}:{box.environment['PATH']}"
    known, fresh = Scripted(box, "known", TOOLS, deny_tools=["hidden"]), Scripted(box, "fresh")
    box.config({"known": known.entry, "fresh one": fresh.entry,
                "off": {"command": "true", "disabled": True}}, "mcp.json")
    box.config({"elsewhere": fresh.entry}, "other file.json")
    yield
    assert (len(known.pids), fresh.pids, (box.folder / "x").exists()) == (1, [], False)


class Shell:
    """An interactive shell on a terminal, with the script loaded."""

    def __init__(self, box, *command, setup):
        self.master, slave = pty.openpty()
        self.words = box.folder / "words"
        self.process = box.start("--ctty", *command, binary="setsid", env={"TERM": "dumb"},
                                 stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)
        self.enter(f"PS1='re''ady>'; show() {{ printf '%s\\0' \"$@\" >words; }}; {setup}")
        self.enter("mcpkeep tools known")

    def enter(self, keys):
        os.write(self.master, keys.encode() + b"; echo do''ne\n")
        output = b""
        while not re.search(rb"done\r\n.*ready>", output, re.DOTALL):
            assert select.select([self.master], [], [], DEADLINE)[0], output
            output += os.read(self.master, 4096)

    def words_after(self, keys):
        """What the program would be given, once the keys have been pressed."""
        self.enter(keys + "\x01show \x05")
        return self.words.read_text().split("\0")[1:-1]

    def close(self):
        os.close(self.master)
        self.process.wait(DEADLINE)


@pytest.mark.parametrize("command, setup", [
    (["bash", "--norc"], "source <(mcpkeep completion bash)"),
    (["zsh", "-f"], "bindkey -e; mkdir f; mcpkeep completion zsh >f/_mcpkeep; fpath+=($PWD/f); "
                    "autoload compinit; compinit -u -D"),
    (["zsh", "-f"], "bindkey -e; autoload compinit; compinit -uD; . <(mcpkeep completion zsh)"),
], ids=["bash", "zsh", "zsh-sourced"])
def test_the_tab_key_completes_without_starting_a_server(box, servers, command, setup):
    shell = Shell(box, *command, setup=setup)
    expected = {
        "cal\tk\tg\tw\tyou": ["call", "known", "greet", "who=you"],
        "call known o\t": ["call", "known", ODD],
        "call known 'o\t": ["call", "known", ODD],
        "call f\te\t": ["call", "fresh one", "e"],
        "tools --con\toth\te\t": ["tools", "--config", "other file.json", "elsewhere"],
        "tools --config=oth\te\t": ["tools", "--config=other file.json", "elsewhere"],
        "tools --dialect=wind\t": ["tools", "--dialect=windsurf"],
    }
    try:
        assert {keys: shell.words_after("mcpkeep " + keys) for keys in expected} == expected
    finally:
        shell.close()


def test_fish_completes_without_starting_a_server(box, servers):
    expected = {
        "cal": ["call\tCall a tool and print its result"],
        "call ": ["fresh one", "known"],
        "call known ": ["echo", "greet\tGreets", ODD],
        "call known greet ": ["who="],
        "call known greet who=@oth": ["who=@other file.json"],
        "call 'fresh one' ": [],
        "tools -c oth": ["other file.json"],
        "check other\\ file.json ": ["elsewhere"],
    }
    script = """mcpkeep tools known >/dev/null
                mcpkeep completion fish | source
                for line in $argv; complete -C $line; echo ---; end"""
    done = box.run("--no-config", "-c", script, *("mcpkeep " + keys for keys in expected),
                   binary="fish")
    assert done.stderr == ""
    answers = [sorted(part.splitlines()) for part in done.stdout.split("---\n")]
    assert dict(zip(expected, answers)) == expected


def offered(box, *words):
    done = box.run("completion", "fish", "--", *words)
    assert (done.returncode, done.stderr) == (0, "")
    return [line.partition("\t")[0] for line in done.stdout.splitlines()[1:]]


def test_completion_reads_the_config_that_the_command_would_and_no_pipe(box):
    box.config({"project": {"command": "true"}}, "mcp.json")
    box.config({"user": {"command": "true"}}, "home/.config/mcpkeep/mcp.json")
    os.mkfifo(box.folder / "pipe")
    assert offered(box, "call", "") == ["project"]
    assert offered(box, "stdio", "") == ["user"]
    assert offered(box, "logs", "") == ["user", "project"]
    assert offered(box, "check", "-c", "mcp.json", "") == ["project"]
    assert offered(box, "call", "-c", "pipe", "") == []


def test_adopted_entries_are_completed_for_the_commands_that_use_them(box):
    box.config({"kept": {"command": "mcpkeep", "args": ["stdio", "--", "true"]},
                "direct": {"command": "true"}}, "home/.cursor/mcp.json")
    assert (offered(box, "call", ""), offered(box, "stdio", "")) == (["kept"], [])


def test_every_command_and_option_is_completed_and_in_the_man_page(box):
    page = subprocess.run(
        ["man", "--warnings", "-l", "-"], input=box.run("manual").stdout, capture_output=True,
        text=True, env={**box.environment, "MANWIDTH": "200"}, check=True)
    assert page.stderr == ""
    commands = re.findall(r"^  ([a-z]+)  ", box.run("--help").stdout, re.M)
    assert offered(box, "") == commands
    sections = re.split(r"^   mcpkeep (\w+).*\n", page.stdout, flags=re.M)
    assert sections[1::2] == commands
    for command, section in zip(commands, sections[2::2]):
        usage, _, examples = box.run(command, "--help").stdout.partition("Examples:\n")
        options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage, re.M))
        assert {word for word in offered(box, command, "--") if word[1] == "-"} == options
        wanted = [*options - {"--help"}, *map(str.strip, examples.splitlines())]
        assert [text for text in wanted if text not in section] == []
