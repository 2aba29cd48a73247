"""The docs and the layout agree with the code."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT


def check_layers(root):
    script = ROOT / "scripts/check-layers"
    return subprocess.run([script, root], capture_output=True, text=True, check=False)


def test_the_documented_failure_kinds_are_those_of_the_code():
    table = (ROOT / "docs/errors.md").read_text().split("\n## Kinds\n")[1].split("\n## ")[0]
    documented = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    source = (ROOT / "src/base/failure.cpp").read_text()
    assert "exited" in documented
    assert documented == re.findall(r'case FailureKind::\w+:\s+return "(\w+)";', source)


def test_the_sources_keep_to_their_layers():
    result = check_layers(ROOT)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize(
    "layer, header, problem",
    [
        ("base", '"json/view.hpp"', "base may not use json"),
        ("pool", '"io/loop.hpp"', "pool may not use io"),
        ("http", '"mcp/tool.hpp"', "http may not use mcp"),
        ("front", "<boost/asio.hpp>", "only http sees Boost and libcurl"),
        ("client", "<unistd.h>", "client does no I/O"),
        ("extra", "<string>", "extra is not a layer"),
    ],
)
def test_a_forbidden_include_fails_the_check_of_the_layers(tmp_path, layer, header, problem):
    folder = tmp_path / "src" / layer
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "src/CMakeLists.txt", folder.parent)
    (folder / "stray.cpp").write_text(f"#include {header}\n")
    result = check_layers(tmp_path)
    assert result.returncode == 1
    assert result.stdout == f"src/{layer}/stray.cpp:1:#include {header}: {problem}\n"
