"""What a server may touch. The server "free" is the control: it has no confinement."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from confined import Site, refusal_of_namespaces, require_namespaces
from harness import BINARY, DEADLINE, NODE, await_end, until
from processes import (SIGKILL, arguments_of, children, descendants, environment_of, name_of,
                       path_of_descriptor, send_signal)

OFFLINE = {"network": False}
WHOLE_HOME = {"confine": {"write": ["~"]}}
both_modes = pytest.mark.parametrize("mode", [OFFLINE, WHOLE_HOME], ids=["network", "confine"])


@pytest.fixture(params=["us", "nobody"] if os.geteuid() == 0 else ["us"])
def site(request):
    made = Site(unprivileged=request.param == "nobody")
    yield made
    made.close()


@pytest.fixture
def plain_site():
    made = Site(unprivileged=False)
    yield made
    made.close()


def replace(path, text):
    """As an editor saves."""
    new = path.with_name("new")
    new.write_text(text)
    os.chown(new, path.stat().st_uid, -1)
    new.rename(path)


def await_restart(service):
    call = {"tool": "s_try", "params": {"code": "1"}}
    until(lambda: "error" not in service.post(call).json, "the end of the back-off")


def test_network_false_takes_the_network_and_leaves_the_files(site):
    address, note = site.listen(), site.make("home/note")
    site.serve(free={}, s=OFFLINE, online={"confine": True}, both={"confine": True, **OFFLINE})
    answers = [site.ask(name, "connect", address) for name in ("free", "online", "s", "both")]
    assert answers == ["ok", "ok", "ECONNREFUSED", "ECONNREFUSED"]
    assert site.ask("s", "socket.if_nameindex()") == [[1, "lo"]]
    assert site.ask("s", "write", note) == "ok"
    assert note.read_text() == "changed"
    assert site.ask("s", "os.getuid()") == (65534 if site.unprivileged else os.getuid())


def test_confine_shows_what_it_names_and_no_more(site):
    private, outside = site.make("home/.ssh/id"), site.make("elsewhere")
    readable, writable = site.make("home/notes/a"), site.make("home/out/a")
    inner = site.make("home/out/deep/kept/a")
    unix = site.listen(site.folder / "socket")
    site.serve(free={}, s={"confine": {"read": ["~/notes", "~/out/deep/kept"], "write": ["~/out"]}})
    for path in private, outside, site.config:
        assert site.ask("free", "os.path.isfile", path) is True
        assert site.ask("s", "read", path) == "ENOENT"
    assert [site.ask(name, "connect", unix) for name in ("free", "s")] == ["ok", "ENOENT"]
    assert [site.ask("s", "read", path) for path in (readable, inner)] == ["original"] * 2
    assert [site.ask("s", "write", path) for path in (readable, inner)] == ["EROFS"] * 2
    assert site.ask("s", "os.rename", inner.parents[1], site.home / "out/moved") == "EBUSY"
    assert site.ask("s", "write", writable) == "ok"
    assert writable.read_text() == "changed"
    assert site.ask("s", "os.statvfs('/etc').f_flag & os.ST_RDONLY") == 1
    assert site.ask("s", "os.listdir", "/tmp") == [site.folder.name]
    # It may hold the way to resolv.conf.
    assert site.ask("s", "os.stat('/run').st_dev") != os.stat("/run").st_dev


def test_what_it_writes_elsewhere_is_its_own(site):
    site.serve(s={"confine": True})
    assert site.ask("s", "os.getcwd()") == str(site.project)
    for path in site.home / "a", site.project / "a", site.folder / "a":
        assert site.ask("s", "write", path) == "ok"
        assert site.ask("s", "read", path) == "changed"
        assert not path.exists()


def test_a_named_socket_or_a_path_through_a_link_is_reached_by_its_name(site):
    site.make("store/v1/a")
    (site.home / "current").symlink_to("../store/v1")
    unix = site.listen(site.folder / "socket")
    site.serve(s={"confine": {"read": ["~/current", unix]}, **OFFLINE})
    assert site.ask("s", "read", site.home / "current/a") == "original"
    assert site.ask("s", "connect", unix) == "ok"


@both_modes
def test_it_has_no_other_process_no_privilege_and_nothing_of_the_keepers(site, mode):
    service = site.serve(free={}, s=mode)
    assert site.ask("free", "os.kill", service.pid, 0) == "ok"
    assert site.ask("s", "os.kill", service.pid, 0) == "ESRCH"
    assert site.ask("s", "sorted(filter(str.isdigit, os.listdir('/proc')))") == ["1", "2"]
    assert site.ask("s", "os.path.exists", "/proc/.fixed") is False
    # The last is that of the listing.
    assert site.ask("s", "sorted(os.listdir('/proc/self/fd'))") == ["0", "1", "2", "3"]
    assert site.ask("s", "os.readlink", "/proc/1/fd/3") == "EACCES"
    status = site.ask("s", "read", "/proc/self/status")
    assert "CapPrm:\t0000000000000000\n" in status and "NoNewPrivs:\t1\n" in status
    nest = ["unshare", "--user", "true"]
    assert [site.ask(name, "subprocess.call", nest) for name in ("free", "s")] == [0, 1]


@both_modes
def test_our_own_folders_are_hidden_even_if_they_are_filled_later(site, mode):
    runtime = site.make("home/run/")
    site.serve(env={"XDG_RUNTIME_DIR": str(runtime)}, free={}, s=mode)
    assert site.ask("s", "1") == 1
    for folder in ".config", ".local/state", ".cache", "run":
        own = site.home / folder / "mcpkeep"
        assert own.stat().st_mode & 0o777 == 0o700
        secret = site.make(f"home/{folder}/mcpkeep/secret")
        assert [site.ask(name, "read", secret) for name in ("free", "s")] == ["original", "ENOENT"]
        assert site.ask("s", "write", secret) == "EROFS"
        for moved in own, own.parent:
            assert site.ask("s", "os.rename", moved, f"{moved}-moved") == "EBUSY"
    unix = site.listen(runtime / "mcpkeep/socket")
    site.hand_over()
    assert [site.ask(name, "connect", unix) for name in ("free", "s")] == ["ok", "ENOENT"]
    assert site.service.status("s")["starts"] == 1


@both_modes
def test_loaded_configs_cannot_be_changed_but_their_neighbours_can(site, mode):
    variables, log = site.make("home/work/project/free.env", "A=1"), site.project / "stderr"
    site.serve(free={"envFile": "free.env"}, s={**mode, "stderr_file": "stderr"})
    before, new = site.config.read_text(), site.project / "new"
    assert site.ask("s", "read", site.config) == before
    assert site.ask("s", "write", new) == "ok"
    for path in site.config, variables, log:
        assert site.ask("free", "os.access", path, os.W_OK) is True
        assert site.ask("s", "write", path) == "EROFS"
        assert site.ask("s", "os.unlink", path) == "EBUSY"
        assert site.ask("s", "os.rename", new, path) == "EBUSY"
        assert site.ask("s", "os.link", path, site.project / "other") == "EXDEV"
    for folder in site.project, site.project.parent:
        assert site.ask("s", "os.rename", folder, f"{folder}-moved") == "EBUSY"
    # Holding those folders in place has not made file systems of them.
    assert site.ask("s", "os.rename", new, site.home / "new") == "ok"
    assert site.config.read_text() == before


@both_modes
def test_a_link_to_a_config_cannot_be_replaced(site, mode):
    neighbour = site.make("home/links/neighbour")
    link = site.home / "links/mcp.json"
    link.symlink_to(site.config)
    site.serve(config=link, s=mode)
    assert site.ask("s", "os.unlink", link) == "EROFS"
    assert site.ask("s", "write", link) == "EROFS"
    assert site.ask("s", "write", neighbour) == "ok"


@both_modes
@pytest.mark.parametrize("change", ["renamed over", "moved aside", "cache deleted"])
def test_a_server_does_not_outlive_a_protection(plain_site, mode, change):
    site = plain_site
    service = site.serve(s=mode, reader={"confine": {"read": ["."]}})
    assert [site.ask(name, "1") for name in ("s", "reader")] == [1, 1]
    text, path = site.config.read_text(), site.config
    if change == "renamed over":
        replace(path, text)
    elif change == "moved aside":
        path.rename(site.project / "mcp.json~")
        path.write_text(text)
    else:
        path = site.home / ".cache/mcpkeep"
        path.rename(site.folder / "trash")
    failure = until(lambda: service.status("s").get("last_failure"), "the server's end")
    assert f'was killed, since "{path}" was replaced' in failure["error"]
    await_restart(service)
    assert site.ask("s", "write", site.config) == "EROFS"
    # One that can write nothing there has lost nothing.
    assert site.ask("reader", "write", site.config) == "EROFS"
    assert service.status("reader")["starts"] == 1


def test_a_hidden_folder_that_was_missing_is_hidden_once_it_appears(plain_site):
    site = plain_site
    service = site.serve(env={"XDG_STATE_HOME": str(site.folder / "state")}, s=OFFLINE)
    assert site.ask("s", "os.mkdir", site.home / ".local") == "ok"
    token = site.make("home/.local/state/mcpkeep/token")
    until(lambda: service.status("s").get("last_failure"), "the server's end")
    await_restart(service)
    assert site.ask("s", "read", token) == "ENOENT"


def test_the_reported_pid_is_the_hosts_and_no_secret_is_on_the_way_to_it(site):
    site.make("home/sesame-path/")
    service = site.serve(s={"confine": {"read": ["~/sesame-path"]}, "env": {"A": "sesame"}})
    assert site.ask("s", "os.environ['A']") == "sesame"
    (bubblewrap,) = children(service.pid)
    keeper, server = descendants(bubblewrap)
    assert service.status("s")["pid"] == server
    assert name_of(keeper) == "mcp-keeper"
    assert arguments_of(bubblewrap) == ["bwrap", "--args", "9", path_of_descriptor(8), "mcp-keeper"]
    assert environment_of(bubblewrap) == []


@pytest.mark.parametrize(
    "code, words",
    [
        ("os._exit(139)", "exited with status 139"),
        ("os.kill(os.getpid(), signal.SIGUSR1)", "was killed by SIGUSR1"),
        ("os.close(1) or signal.pause()", "so it was stopped and was killed by SIGTERM"),
        (
            "signal.signal(signal.SIGTERM, signal.SIG_IGN) and 0 or os.close(1) or signal.pause()",
            "so it was stopped and was killed by SIGKILL",
        ),
    ],
    ids=["code", "signal", "SIGTERM", "SIGKILL"],
)
def test_exit_statuses_and_the_stop_signals_are_true_inside(site, code, words):
    site.serve(s={"confine": True, "stop_grace_ms": 50, **OFFLINE})
    failure = site.failure("s", f"print('last words', file=sys.stderr) or {code}")
    assert failure["kind"] == "exited"
    assert words in failure["error"] and "last words" in failure["error"]


@pytest.mark.parametrize("victim", ["mcpkeep", "keeper"])
def test_nothing_is_left_after_a_sigkill(site, victim):
    service = site.serve(s=OFFLINE)
    site.ask("s", "subprocess.Popen(['sleep', '120'], start_new_session=True).pid")
    tree = descendants(service.pid)
    assert len(tree) == 4
    send_signal(service.pid if victim == "mcpkeep" else tree[1], SIGKILL)
    await_end(*tree)


def test_a_server_is_given_its_grace_when_mcpkeep_stops(site):
    script = f"read -r request; echo > started; cat > /dev/null; echo > {site.project}/finished"
    entry = {"command": "sh", "args": ["-c", script], "stop_grace_ms": 20000, **OFFLINE}
    service = site.serve(s={**entry, "startup_timeout_ms": 1000 * DEADLINE})
    with subprocess.Popen(["curl", "-s", "-o", "/dev/null", f"{service.url}/tools"]):
        until((site.project / "started").exists, "the start")
        assert service.stop() == 0
    assert (site.project / "finished").exists()


def test_what_cannot_be_confined_does_not_start_and_says_why(plain_site):
    site = plain_site
    ran = site.project / "ran"
    program = site.make("home/bin/docker", f"#!/bin/sh\necho > {ran}\n")
    program.chmod(0o755)
    site.make("home/.config/mcpkeep/scripts/")
    (site.project / "data").symlink_to(site.make("home/.ssh/"))
    cases = {
        "missing": (
            {"confine": {"write": ["~/absent"]}},
            f'"confine" names "{site.home}/absent": No such file or directory',
        ),
        "ours": (
            {"confine": {"read": ["~/.config/mcpkeep/scripts"]}},
            "which is hidden from every confined server",
        ),
        "link": (
            {"confine": {"write": ["."], "read": ["data"]}},
            f'but the server may change the link "{site.project}/data"',
        ),
        "engine": ({"args": ["run", "image"], **OFFLINE}, "such as --network none"),
    }
    entries = {name: {"command": str(program), **entry} for name, (entry, _) in cases.items()}
    on_path = {"command": "docker", "env": {"PATH": str(program.parent)}, "confine": True}
    script = {"command": "sh", "args": [str(program)], "confine": True}
    site.serve(hidden=on_path, script=script, **entries)
    for name, (_, words) in cases.items():
        failure = site.failure(name)
        assert failure["kind"] == "cannot_confine" and words in failure["error"], failure
    failure = site.failure("hidden")
    assert failure["kind"] == "permission_denied"
    assert f'its confinement hides the program "{program}"' in failure["error"]
    assert 'something that "network" or "confine" withholds' in site.failure("script")["error"]
    assert not ran.exists()


def call_on_another_system(site, options, code="1"):
    """Runs `mcpkeep call` in a view of this system that bubblewrap's `options` have changed."""
    around = ["--unshare-user", "--dev-bind", "/", "/", *options]
    call = ["call", "-c", site.config, "s", "try", f"code={code}"]
    return site.box.run(*around, BINARY, *call, binary="/usr/bin/bwrap")


def test_without_bubblewrap_the_error_says_how_to_get_it_and_path_is_not_searched(plain_site):
    site = plain_site
    ran = site.project / "ran"
    site.make("bin/bwrap", f"#!/bin/sh\necho > {ran}\n").chmod(0o755)
    site.box.environment["PATH"] = f"{site.folder}/bin"
    site.write_config({"s": OFFLINE})
    places = [p for p in ("/usr/bin/bwrap", "/usr/local/bin/bwrap") if os.path.exists(p)]
    removals = [word for place in places for word in ("--ro-bind", "/dev/null", place)]
    result = call_on_another_system(site, removals)
    assert "could not be confined: there is no bwrap in /usr/bin" in result.stderr
    assert "sudo apt install bubblewrap" in result.stderr
    assert result.returncode != 0 and not ran.exists()


def test_without_user_namespaces_the_error_says_how_to_get_them(box):
    call = [BINARY, "call", "-c", box.config({"s": {"command": "true", **OFFLINE}}), "s", "try"]
    refusing = ["/usr/bin/bwrap", "--unshare-user", "--dev-bind", "/", "/", "--disable-userns"]
    program, *words = call if refusal_of_namespaces() else refusing + call
    result = box.run(*words, binary=program)
    assert "could not be confined: bwrap: " in result.stderr
    assert "user.max_user_namespaces" in result.stderr
    assert result.returncode != 0 and result.stdout == ""


@pytest.mark.parametrize("entry, seen", [({}, ["socket"]), (OFFLINE, [])], ids=["free", "offline"])
def test_without_a_network_the_systems_resolver_is_hidden(plain_site, entry, seen):
    plain_site.write_config({"s": entry})
    stand_in = ["--tmpfs", "/run", "--dir", "/run/systemd/resolve/socket"]
    result = call_on_another_system(plain_site, stand_in, "os.listdir('/run/systemd/resolve')")
    assert json.loads(result.stdout) == seen


def test_protections_are_watched_even_if_the_system_is_out_of_watches(plain_site):
    site = plain_site
    site.write_config({"s": OFFLINE})
    # The limit is that of the new namespace alone.
    script = 'echo 0 > /proc/sys/user/max_inotify_instances && exec "$@"'
    call = [BINARY, "call", "-c", site.config, "s", "try", "code=write('called') or signal.pause()"]
    around = ["--map-root-user", "sh", "-c", script, "-"]
    process = site.box.start(*around, *call, binary="unshare", stderr=subprocess.PIPE, text=True)
    until((site.project / "called").exists, "the call")
    replace(site.config, site.config.read_text())
    assert "was replaced and so lost its protection" in process.communicate(timeout=DEADLINE)[1]


def test_the_filesystem_server_works_confined(box):
    require_namespaces()
    notes = box.home / "notes"
    notes.mkdir()
    modules = (NODE / "node_modules").resolve()
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    program = modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
    entry = {
        "command": node,
        "args": [str(program), str(notes)],
        "confine": {"read": [str(modules), str(Path(node).parents[1])], "write": ["~/notes"]},
        **OFFLINE,
    }
    box.serve({"files": entry}).call("files_write_file", path=str(notes / "a"), content="kept")
    assert (notes / "a").read_text() == "kept"
