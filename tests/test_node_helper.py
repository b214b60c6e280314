"""The npm package, as it is packed, under two test runners."""

import os
import shutil
import subprocess

import pytest
from conftest import BADDAY, ROOT

ENV = {**os.environ, "BADDAY_BINARY": BADDAY, "NO_COLOR": "1", "npm_config_update_notifier": "false"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    tarball = subprocess.check_output(
        ["npm", "pack", "-s", ROOT / "crates/badday-hooks/node"], cwd=folder, env=ENV, text=True
    )
    subprocess.run(
        ["npm", "install", "--offline", "--no-audit", f"./{tarball.strip()}"], cwd=folder, env=ENV, check=True
    )
    for package in [
        "tests/node_modules/vitest",
        *(f"examples/agents/node_modules/{it}" for it in ["ai", "zod", "@types"]),
    ]:
        (folder / "node_modules" / package.rpartition("/")[2]).symlink_to(ROOT / package)
    shutil.copytree(ROOT / "examples/agents/functions-ts", folder, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/agents/helper.test.ts", folder)
    return folder


def test_under_nodes_own_runner(project):
    subprocess.run(["node", "--test", "helper.test.ts"], cwd=project, env=ENV, check=True, timeout=300)


def test_under_vitest(project):
    source = (project / "helper.test.ts").read_text().replace('"node:test"', '"vitest"')
    (project / "vite.test.ts").write_text(source)
    words = ["node", "node_modules/vitest/vitest.mjs", "run", "vite.test.ts", "--testTimeout", "120000"]
    subprocess.run(words, cwd=project, env=ENV, check=True, timeout=300)


def test_the_declarations_fit_their_use(project):
    flags = "--noEmit --strict --skipLibCheck --module nodenext --allowImportingTsExtensions --types node"
    subprocess.run(
        [ROOT / "examples/agents/node_modules/.bin/tsc", *flags.split(), "helper.test.ts"], cwd=project, check=True
    )
