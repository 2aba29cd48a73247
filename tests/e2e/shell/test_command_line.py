"""What every command shares: help, usage errors, and a stdout that fails."""

import os
import re
import subprocess

import pytest
from harness import DEADLINE, ROOT

COMMANDS = ["serve", "check", "tools", "call", "doctor", "adopt"]


def test_the_overview_names_every_command(box):
    done = box.run("--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert set(COMMANDS) <= set(re.findall(r"^  (\w+)  ", done.stdout, re.M))


def test_no_command_prints_the_overview_on_stderr(box):
    done = box.run()
    assert (done.returncode, done.stdout, done.stderr) == (2, "", box.run("--help").stdout)


def test_the_version_is_the_projects(box):
    version = re.search(r"mcpkeep VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert box.run("--version").stdout == f"mcpkeep {version}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example_and_fits_100_columns(box, command):
    done = box.run(command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"  mcpkeep {command}" in done.stdout.partition("Examples:\n")[2]
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert box.run("help", command).stdout == done.stdout


@pytest.mark.parametrize("command", ["check", "tools", "call"])
def test_every_option_is_in_the_manual(box, command):
    manual = "".join((ROOT / "docs" / page).read_text()
                     for page in ("commands.md", "config.md", "clients.md"))
    options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", box.run(command, "-h").stdout, re.M))
    assert "--json" in options
    assert [option for option in options - {"--help"} if option not in manual] == []


@pytest.mark.parametrize("words, message", [
    (["chekc"], 'unknown command "chekc"; did you mean check?'),
    (["--config", "x", "tools"], "the command comes first"),
    (["tools", "--refrsh"], 'unknown option "--refrsh"; did you mean --refresh?'),
    (["tools", "--config"], "--config"),
    (["tools", "--dialect", "emacs"], "--dialect must be one of "),
    (["tools", "--max-config-bytes", "0"], "--max-config-bytes must be a whole number from 1 to "),
    (["call"], "name a SERVER and a TOOL"),
    (["call", "server"], "name a SERVER and a TOOL"),
    (["call", "a", "b", "--timeout", "0"], "--timeout must be a whole number from 1 to "),
])
def test_a_mistake_of_usage_exits_2_and_says_what_is_wrong(box, words, message):
    done = box.run(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("mcpkeep: " + message)


@pytest.mark.parametrize("words", [["tools", "a", "b", "hunter2"], ["tools", "--token=hunter2"]])
def test_a_stray_value_is_not_repeated(box, words):
    done = box.run(*words)
    assert done.returncode == 2
    assert "hunter2" not in done.stderr


def test_a_mistyped_word_cannot_control_the_terminal(box):
    assert box.run("\x1b[2J").stderr.startswith('mcpkeep: unknown command "\\x1b[2J"')


@pytest.mark.parametrize("words, code", [
    (["tools"], 1), (["call", "hello", "greet"], 1), (["check"], 19)])
def test_a_full_disk_behind_stdout_is_a_failure(box, words, code):
    with open("/dev/full", "wb") as full:
        process = box.start(*words, "-c", ROOT / "examples/mcp.json",
                            stdout=full, stderr=subprocess.PIPE)
    assert process.stderr.read() == b"mcpkeep: cannot write to stdout: No space left on device\n"
    assert process.wait(DEADLINE) == code


@pytest.mark.parametrize("words, code", [
    (["tools"], 141), (["call", "hello", "greet"], 141), (["check"], 0)])
def test_a_reader_that_has_gone_gets_no_message(box, words, code):
    reader, writer = os.pipe()
    os.close(reader)
    process = box.start(*words, "-c", ROOT / "examples/mcp.json",
                        stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.stderr.read(), process.wait(DEADLINE)) == (b"", code)
