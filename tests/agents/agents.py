"""How each agent is started, pointed at the scripted model, and given a server."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from model_apis import Call

PACKAGES = Path(__file__).resolve().parent / "node_modules"
PROGRAMS = PACKAGES / ".bin"
DUMMY_KEY = "not-a-real-key"


class Agent(ABC):
    name: str
    # Where its program is among the packages. Claude Code's and OpenCode's are taken from the
    # package for this platform, since no package's install script is run to link them.
    program_pattern: str
    # What the model calls to get another turn, for an agent that does not wait for its servers.
    idle_call: Call | None = None

    @property
    def program(self) -> Path:
        return next(PACKAGES.glob(self.program_pattern))

    def files(self, url: str) -> dict[str, str]:
        """Its settings for the model at `url`, by their paths in the home folder."""
        return {}

    @abstractmethod
    def variables(self, url: str) -> dict[str, str]:
        """Its environment variables for the model at `url`."""

    @abstractmethod
    def converse(self, prompt: str, servers: Sequence[str]) -> list[str]:
        """The arguments for one conversation that may use these servers without asking."""

    def add_command(self, server: str, command: Sequence[str], options: Sequence[str]) -> list[str]:
        """The arguments that add a local server for all projects."""
        return ["mcp", "add", server, *options, "--", *command]

    def add_url(self, server: str, url: str) -> list[str]:
        return ["mcp", "add", server, "--url", url]

    def tool_name(self, server: str, tool: str) -> str:
        """What the model calls a server's tool."""
        return f"mcp__{server}__{tool}"


class ClaudeCode(Agent):
    name = "claude"
    program_pattern = "@anthropic-ai/claude-code-linux-*/claude"
    idle_call = Call("Read", {"file_path": "/dev/null"})

    def variables(self, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            # Otherwise the model must search for a server's tools before it can call them.
            "ENABLE_TOOL_SEARCH": "false",
        }

    def converse(self, prompt: str, servers: Sequence[str]) -> list[str]:
        return ["-p", prompt, "--allowedTools", *(f"mcp__{name}" for name in servers)]

    def add_command(self, server: str, command: Sequence[str], options: Sequence[str]) -> list[str]:
        return ["mcp", "add", "--scope", "user", server, *options, "--", *command]

    def add_url(self, server: str, url: str) -> list[str]:
        return ["mcp", "add", "--scope", "user", "--transport", "http", server, url]


class Codex(Agent):
    name = "codex"
    program_pattern = ".bin/codex"
    idle_call = Call("view_image", {"path": "/dev/null"})

    def files(self, url: str) -> dict[str, str]:
        lines = [
            'model = "scripted"',
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{url}/v1"',
            'env_key = "OPENAI_API_KEY"',
            'wire_api = "responses"',
            "[analytics]",
            "enabled = false",
            "[features]",
            "apps = false",
            "plugins = false",
        ]
        return {".codex/config.toml": "\n".join(lines) + "\n"}

    def variables(self, url: str) -> dict[str, str]:
        return {"OPENAI_API_KEY": DUMMY_KEY}

    def converse(self, prompt: str, servers: Sequence[str]) -> list[str]:
        return ["exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox",
                prompt]

    def tool_name(self, server: str, tool: str) -> str:
        return f"mcp__{server}/{tool}".replace("-", "_")


class GeminiCli(Agent):
    name = "gemini"
    program_pattern = ".bin/gemini"

    def files(self, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        return {".gemini/settings.json": json.dumps(settings)}

    def variables(self, url: str) -> dict[str, str]:
        return {
            "GEMINI_API_KEY": DUMMY_KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def converse(self, prompt: str, servers: Sequence[str]) -> list[str]:
        return ["-m", "gemini-2.5-flash", "--yolo", "-p", prompt]

    def add_command(self, server: str, command: Sequence[str], options: Sequence[str]) -> list[str]:
        return ["mcp", "add", "--scope", "user", server, command[0], *options, "--", *command[1:]]

    def add_url(self, server: str, url: str) -> list[str]:
        return ["mcp", "add", "--scope", "user", "--transport", "http", server, url]

    def tool_name(self, server: str, tool: str) -> str:
        return f"mcp_{server}_{tool}"


class OpenCode(Agent):
    name = "opencode"
    program_pattern = "opencode-linux-*64/bin/opencode"

    def files(self, url: str) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
            "models": {"scripted": {}},
        }
        settings = {"model": "scripted/scripted", "provider": {"scripted": provider}}
        return {".config/opencode/opencode.json": json.dumps(settings)}

    def variables(self, url: str) -> dict[str, str]:
        features = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        return {f"OPENCODE_DISABLE_{feature}": "true" for feature in features}

    def converse(self, prompt: str, servers: Sequence[str]) -> list[str]:
        return ["run", prompt]

    def tool_name(self, server: str, tool: str) -> str:
        return f"{server}_{tool}"


class CopilotCli(Agent):
    name = "copilot"
    program_pattern = ".bin/copilot"

    def variables(self, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "scripted",
        }

    def converse(self, prompt: str, servers: Sequence[str]) -> list[str]:
        return ["-p", prompt, "--allow-all-tools", "--allow-all-mcp-server-instructions"]

    def add_url(self, server: str, url: str) -> list[str]:
        return ["mcp", "add", "--transport", "http", server, url]

    def tool_name(self, server: str, tool: str) -> str:
        return f"{server}-{tool}"


CLAUDE, CODEX, GEMINI, OPENCODE, COPILOT = AGENTS = (
    ClaudeCode(), Codex(), GeminiCli(), OpenCode(), CopilotCli()
)
