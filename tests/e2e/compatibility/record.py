"""Has a release write its fixtures into releases/NAME. See README.md.

    record.py NAME CHECKOUT BUILD_FOLDER
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

NAME, CHECKOUT, BUILD = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]).resolve()
os.environ["MCPKEEP"] = str(BUILD / "mcpkeep")
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import interface  # noqa: E402
import scenario  # noqa: E402
from client_files import adopt, put  # noqa: E402
from harness import Sandbox  # noqa: E402
from keyed import KeyedClient, add_key, key_file  # noqa: E402
from mcp_client import StdioClient  # noqa: E402
from processes import short_path  # noqa: E402
from web_server import Issuer, WebServer  # noqa: E402

FOLDER = scenario.RELEASES / NAME
# A session id lasts a year at most, so the release is told a date that is far ahead.
IN_2100 = ["--exclude-monotonic", "2100-01-01 00:00:00"]

ROUTES = """\
GET /
GET /health
GET /v1/health
GET /ready
GET /metrics
GET /openapi.json
GET /tools
HEAD /tools
OPTIONS /tools
POST /tools
POST /tools/s_echo
POST /mcp
POST /mcp?mode=broker
POST /mcp/s
GET /api/servers
GET /api/servers/s/tools
GET /api/servers/s/logs
POST /api/servers/s/restart
POST /api/servers/s/stop
GET /api/servers/missing/tools
PUT /tools
"""
COMMAND_LINES = """\
--version
missing
serve --missing
serve --config missing.json
tools good
tools exits
tools missing
call good echo text=hi
call refuses echo
call exits echo
call good missing
pin good
ps
key list
doctor mcp.json
check mcp.json good
check mcp.json good soon
check missing.json good
check damaged.json good
check mcp.json missing
check mcp.json no-program
check mcp.json no-project
check mcp.json no-directory
check mcp.json exits
check mcp.json exits-at-list
check mcp.json no-tools
check mcp.json malformed
check mcp.json good --expect-server other
check mcp.json good --expect-tool missing
check mcp.json noisy --strict
check mcp.json refuses --call echo {}
check mcp.json good --snapshot other-tools.json
check mcp.json endless
check mcp.json good --junit mcp.json/report.xml
"""
# A whole line in `command` is split when it is adopted, so only the backup can bring it back.
CLIENT_FILES = {
    ".cursor/mcp.json": '{\r\n\t// A comment\r\n\t"mcpServers": {\r\n'
                        '\t\t"hello": {"command": "sh hello.sh"},\r\n'
                        '\t\t"browser": {"command": "sh", "args": ["hello.sh"]}\r\n\t}\r\n}\r\n',
    ".codex/config.toml": '# A comment\n[mcp_servers.hello]\ncommand = "sh"\n'
                          "args = ['hello.sh']\ntool_timeout_sec = 7200\n",
}


def save(name, content, values=None):
    """`content` is a file, bytes, a list of lines, or else JSON."""
    if isinstance(content, Path):
        content = content.read_bytes()
    elif isinstance(content, list):
        content = "".join(f"{line}\n" for line in content).encode()
    elif isinstance(content, dict):
        content = json.dumps(content, indent=1).encode() + b"\n"
    for placeholder, value in (values or {}).items():
        content = content.replace(value.encode(), placeholder.encode())
    for private in (tempfile.gettempdir(), str(BUILD), sys.executable, "127.0.0.1"):
        assert private.encode() not in content, f"{name} would hold {private}"
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_bytes(content)


def run(box, *arguments, **options):
    done = box.run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def record_keys(box):
    options = {"admin": ["--admin"], "plain": [], "one-server": ["--servers", "t*"],
               "one-tool": ["--tools", "s/ec*"], "reader": ["--read-only", "--rate", "2/day"]}
    save("keys/plain-text.json", {name: add_key(box, name, *options[name]) for name in options})
    save("keys/keys.json", key_file(box))
    save("keys/list-output.json", run(box, "key", "list", "--json").encode())


def record_pin(box):
    config = box.config({"s": scenario.recorded_server(box, pin=True).entry})
    run(box, "pin", "s", "-c", config)
    save("pin.json", scenario.pin_file(box, config, "s"), scenario.placeholders(box))


def record_login(box):
    with contextlib.closing(WebServer()) as server, contextlib.closing(Issuer()) as server.issuer:
        server.issuer.lifetime = 100 * 365 * 24 * 3600
        config = box.config({"s": server.entry})
        run(box, *IN_2100, BUILD / "mcpkeep", "login", "s", "-c", config, binary="faketime",
            env={"BROWSER": "curl -sL"})
        save("login.json", scenario.login_file(box, server.url), scenario.placeholders(box, server))


def record_adoption(box):
    """In a file that Git tracks, the wrapper's command is `mcpkeep` and not a path."""
    (box.folder / "bin").mkdir()
    (box.folder / "bin/mcpkeep").symlink_to(BUILD / "mcpkeep")
    box.environment["PATH"] = f"{box.folder / 'bin'}:{box.environment['PATH']}"
    files = [put(box, name, text) for name, text in CLIENT_FILES.items()]
    for words in (["init", "-q"], ["add", *files]):
        subprocess.run(["git", *words], cwd=box.folder, env=box.environment, check=True)
    reports = adopt(box, *files)
    for file, original in zip(files, CLIENT_FILES.values()):
        client = file.parent.name.lstrip(".")
        save(f"adopt/{client}/original{file.suffix}", original.encode())
        save(f"adopt/{client}/adopted{file.suffix}", file)
        save(f"adopt/{client}/file.backup", Path(reports[str(file)]["backup"]),
             scenario.placeholders(box))


def record_catalog(box):
    config = box.config({"s": scenario.recorded_server(box).entry})
    client = StdioClient(box, "s", "-c", config, "--no-daemon")
    scenario.every_list(client)
    client.close()
    [catalog] = scenario.catalog_folder(box).glob("*.json")
    save("catalog/catalog.json", catalog)
    save("catalog/key", catalog.with_name("key"))


def record_snapshot(box):
    run(box, "check", "--snapshot", "tools.json", "--update", "--",
        *scenario.recorded_server(box).command)
    save("snapshot.json", box.folder / "tools.json")


def record_session(box):
    # faketime would not pass on the signal that stops `serve`, so only its variables are used.
    lines = run(box, *IN_2100, "env", binary="faketime").splitlines()
    variables = dict(line.split("=", 1) for line in lines if not line.startswith("FAKETIME_SHARED"))
    service = box.serve({"s": scenario.recorded_server(box).entry}, "--api-key", "k",
                        env={**variables, "MCPKEEP_SESSION_SECRET": scenario.SESSION_SECRET})
    client = KeyedClient(service, "k", "/mcp/s", version="2025-03-26",
                         capabilities={"sampling": {}})
    save("session-id.txt", [client.session])


def record_audit_line(box):
    assert scenario.audited_call(box).stop() == 0
    save("audit.jsonl", box.folder / "audit.log")


def record_control_requests(box):
    """A proxy takes the place of the socket of `serve`, and notes what each command says."""
    scenario.audited_call(box)
    [path] = box.folder.glob("**/serve-*.sock")
    moved = path.rename(path.with_name("moved"))
    exchanges = []

    def forward(listener):
        client, _ = listener.accept()
        with client, socket.socket(socket.AF_UNIX) as server, short_path(moved) as address:
            server.connect(address)
            answers = server.makefile("rb")
            client.sendall(greeting := answers.readline())
            server.sendall(request := client.makefile("rb").readline())
            lines = list(answers)
            client.sendall(b"".join(lines))
        exchanges.append({"request": request.decode().strip(),
                          "answers": interface.member_types([greeting, *lines])})

    with socket.socket(socket.AF_UNIX) as listener, short_path(path) as address:
        listener.bind(address)
        listener.listen()
        for words in (["ps"], ["logs", "s"], ["restart", "s"], ["stop", "s"]):
            thread = threading.Thread(target=forward, args=(listener,), daemon=True)
            thread.start()
            run(box, *words)
            thread.join()
    save("control-socket.json", {"exchanges": exchanges})


def record_lists(box):
    save("interface/commands.txt", interface.commands_and_flags(box))
    save("interface/config-keys.txt", interface.config_keys(CHECKOUT))
    save("interface/failure-kinds.txt", interface.failure_kinds(CHECKOUT))
    save("interface/symbols.txt", interface.exported_symbols(BUILD / "libmcpkeep.so"))
    save("interface/exit-codes.txt", interface.exit_codes(box, COMMAND_LINES.splitlines()))


def record_routes(box):
    save("interface/routes.txt", interface.route_answers(box, ROUTES.splitlines()))


def record_metrics(box):
    save("interface/metrics.txt", interface.metrics(box))


def main():
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists, and the fixtures of a release never change")
    for record in (record_keys, record_pin, record_login, record_adoption, record_catalog,
                   record_snapshot, record_session, record_audit_line, record_control_requests,
                   record_lists, record_routes, record_metrics):
        with tempfile.TemporaryDirectory() as folder:
            with contextlib.closing(Sandbox(Path(folder).resolve())) as box:
                record(box)


if __name__ == "__main__":
    main()
