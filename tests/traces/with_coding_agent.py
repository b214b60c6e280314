"""badday run -- python with_coding_agent.py OUTFILE claude|codex

Runs the real program with a home of its own, and keeps its session file. The program's own long prompts are cut short.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from story import SYSTEM, user_message

BIN = Path(__file__).resolve().parent / "node_modules/.bin"
URL = os.environ["BADDAY_MCP_URL"]


def claude(home):
    servers = json.dumps({"mcpServers": {"billing": {"type": "http", "url": URL}}})
    flags = ["--mcp-config", servers, "--strict-mcp-config", "--allowedTools", "mcp__billing", "--tools", ""]
    flags += ["--system-prompt", SYSTEM]
    env = {name: os.environ[name] for name in ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"]}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1"}
    return ["claude", "-p", user_message(), *flags], env, ".claude/projects"


def codex(home):
    (home / ".codex").mkdir()
    (home / "instructions.md").write_text(SYSTEM)
    (home / ".codex/config.toml").write_text(f"""
        model = "scripted"
        model_provider = "scripted"
        model_instructions_file = "{home}/instructions.md"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, apps = false }}
        model_providers.scripted = {{ name = "scripted", base_url = "{os.environ["OPENAI_BASE_URL"]}" }}
        mcp_servers.billing = {{ url = "{URL}", required = true, default_tools_approval_mode = "approve" }}
    """)
    return ["codex", "exec", "--skip-git-repo-check", user_message()], {}, ".codex/sessions"


def shortened(value):
    if isinstance(value, dict):
        return {key: "Linux" if key == "osVersion" else shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [shortened(each) for each in value]
    if isinstance(value, str) and len(value) > 250:
        return f"{value[:40]}…{value[-30:]}"
    return value


with tempfile.TemporaryDirectory() as name:
    home = Path(name)
    command, env, sessions = {"claude": claude, "codex": codex}[sys.argv[2]](home)
    env |= {"HOME": name, "PATH": f"{BIN}:{os.environ['PATH']}"}
    subprocess.run(command, env=env, cwd=home, stdin=subprocess.DEVNULL, check=True)
    [session] = (home / sessions).rglob("*.jsonl")
    lines = session.read_text().replace(name, "/app").splitlines()
    Path(sys.argv[1]).write_text("".join(f"{json.dumps(shortened(json.loads(line)))}\n" for line in lines))
