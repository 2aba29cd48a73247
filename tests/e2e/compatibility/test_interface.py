"""Every build offers all that each earlier release did. See README.md."""

from pathlib import Path

import interface
from harness import RELEASE_BINARY, ROOT
from scenario import each_release


def lost(release, name, present):
    return [line for line in release.lines(f"interface/{name}.txt") if line not in present]


@each_release
def test_no_command_or_flag_is_lost(box, release):
    assert lost(release, "commands", interface.commands_and_flags(box)) == []


@each_release
def test_no_config_key_or_setting_is_lost(release):
    assert lost(release, "config-keys", interface.config_keys(ROOT)) == []


@each_release
def test_no_kind_of_failure_is_lost(release):
    assert lost(release, "failure-kinds", interface.failure_kinds(ROOT)) == []


@each_release
def test_no_metric_is_lost(box, release):
    assert lost(release, "metrics", interface.metrics(box)) == []


@each_release
def test_no_exported_symbol_is_lost(release):
    library = Path(RELEASE_BINARY).with_name("libmcpkeep.so")
    assert lost(release, "symbols", interface.exported_symbols(library)) == []


@each_release
def test_each_route_answers_as_it_did(box, release):
    recorded = release.lines("interface/routes.txt")
    requests = [line.rsplit(" ", 2)[0] for line in recorded]
    assert interface.route_answers(box, requests) == recorded


@each_release
def test_each_exit_code_means_what_it_did(box, release):
    recorded = release.lines("interface/exit-codes.txt")
    command_lines = [line.partition(" ")[2] for line in recorded]
    assert interface.exit_codes(box, command_lines) == recorded
