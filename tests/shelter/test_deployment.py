"""deploy/compose.yaml, as Compose resolves it, and its services as real processes in network namespaces."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from .namespaces import Layout
from .postgres import program, server_folder
from .stack import ROOT, SHELTER, Process, public_key

VARIABLES = {
    "PUBLIC_URL": "https://desk.example",
    "OIDC_ISSUER": "https://localhost:1",
    "OIDC_CLIENT_ID": "shelter",
    "OIDC_GROUPS_CLAIM": "cognito:groups",
    "MODEL": "openai:scripted",
    "MODEL_URL": "http://localhost:1/v1",
    "APP_FOLDER": str(ROOT / "examples/helpdesk"),
    "DEMO_DATA": "yes",
}


@pytest.fixture
def config(tmp_path):
    folder = shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=shutil.ignore_patterns("secrets", ".env"))
    subprocess.run([folder / "make-secrets"], check=True)
    command = ["docker-compose", "--file", folder / "compose.yaml", "config", "--format", "json"]
    return json.loads(subprocess.run(command, env=os.environ | VARIABLES, stdout=subprocess.PIPE, check=True).stdout)


def holders(config, names_of):
    found = {}
    for name, service in config["services"].items():
        for each in names_of(service):
            found.setdefault(each, set()).add(name)
    return found


def test_each_service_has_only_its_own_networks_ports_and_secrets(config):
    assert holders(config, lambda service: service["networks"]) == {
        "edge": {"gateway"},
        "sign-in": {"gateway"},
        "model": {"agent"},
        "agent": {"gateway", "agent"},
        "mcp": {"agent", "tools"},
        "approvals": {"gateway", "tools"},
        "data": {"tools", "migrate", "database"},
        "telemetry": {"gateway", "agent", "tools", "collector"},
    }
    leading_out = {name for name, network in config["networks"].items() if not network.get("internal")}
    assert leading_out == {"edge", "sign-in", "model"}
    published = holders(config, lambda service: [(it["host_ip"], it["target"]) for it in service.get("ports", [])])
    assert published == {("127.0.0.1", 8080): {"gateway"}}
    assert holders(config, lambda service: [secret["source"] for secret in service.get("secrets", [])]) == {
        "shelter_key_session": {"gateway"},
        "shelter_oidc_client_secret": {"gateway"},
        "shelter_key_identity": {"gateway"},
        "shelter_key_approval": {"gateway"},
        "shelter_public_key_identity": {"tools"},
        "shelter_public_key_approval": {"tools"},
        "shelter_key_gateway_to_tools": {"gateway", "tools"},
        "shelter_key_gateway_to_agent": {"gateway", "agent"},
        "shelter_key_agent_to_tools": {"agent", "tools"},
        "shelter_model_key": {"agent"},
        "shelter_database_url": {"tools"},
        "owner_database_url": {"migrate"},
        "owner_password": {"database"},
        "app_password": {"database"},
    }


def test_the_public_keys_are_those_of_the_gateways_secrets(config):
    for name in ["identity", "approval"]:
        secret, public = (config["secrets"][f"shelter_{kind}_{name}"]["file"] for kind in ["key", "public_key"])
        assert Path(public).read_text() == public_key(Path(secret).read_text())


def test_the_image_is_built_once_and_never_pulled_and_the_groups_claim_reaches_the_gateway(config):
    ours = {name: service for name, service in config["services"].items() if service["image"] == "shelter"}
    assert holders({"services": ours}, lambda service: [(service["pull_policy"], "build" in service)]) == {
        ("build", True): {"migrate"},
        ("never", False): {"gateway", "agent", "tools"},
    }
    assert ours["gateway"]["environment"]["SHELTER_OIDC_GROUPS_CLAIM"] == "cognito:groups"


PROBE = """
import json, socket, sys
def is_open(address, port):
    with socket.socket() as attempt:
        attempt.settimeout(2)
        return attempt.connect_ex((address, port)) == 0
print(json.dumps([name for name, address, port in json.loads(sys.argv[1]) if is_open(address, port)]))
"""
PORTS = {
    "gateway": [8080, 9090],
    "agent": [8081, 9090],
    "tools": [8082, 8083, 9090],
    "database": [5432],
    "collector": [4318],
}


def start_database(layout, closing_later):
    """What the image's entry point does."""
    folder, service = server_folder(), layout.services["database"]
    closing_later(lambda: shutil.rmtree(folder))

    def run(name, *words):
        command = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups", program(name), *words]
        env = os.environ | service["environment"] | {"PGHOST": str(folder), "PGDATA": f"{folder}/data"}
        subprocess.run(layout.inside("database", *command), env=env, stdout=subprocess.DEVNULL, check=True)

    run("initdb", "--no-sync", "--pwfile", service["environment"]["POSTGRES_PASSWORD_FILE"], "--auth-local=trust")
    with (folder / "data/pg_hba.conf").open("a") as rules:
        rules.write("host all all all scram-sha-256\n")
    run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", f"-h 0.0.0.0 -k {folder} -c fsync=off")
    closing_later(lambda: run("pg_ctl", "stop", "--mode=immediate"))
    run("createdb", service["environment"]["POSTGRES_DB"])
    script = shutil.copy(next(it["source"] for it in service["volumes"] if "initdb" in it["target"]), folder)
    run("psql", "-v", "ON_ERROR_STOP=1", "-d", service["environment"]["POSTGRES_DB"], "-f", script)


@pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")
def test_in_namespaces_laid_out_from_the_file_each_process_reaches_only_what_it_should(config, request, tmp_path):
    layout = Layout(config, tmp_path)
    request.addfinalizer(layout.close)
    start_database(layout, request.addfinalizer)

    def start(name, command=None):
        service = config["services"][name]
        words = command or [SHELTER, *service["command"]]
        folder = Path(VARIABLES["APP_FOLDER"])
        env = {"PATH": os.environ["PATH"], **service.get("environment", {})}
        process = Process(layout.inside(name, *words, folder=folder), env, tmp_path / "log")
        request.addfinalizer(process.kill)
        return process

    assert start("migrate").child.wait(60) == 0
    stand_in = (
        "import socket, time; held = socket.create_server(('', 4318)); print('ready', flush=True); time.sleep(600)"
    )
    start("collector", [sys.executable, "-c", stand_in]).wait_until_ready()
    for name in ["tools", "agent", "gateway"]:
        start(name).wait_until_ready()

    def reached_by(source):
        targets = [
            (f"{name}:{port}", address, port)
            for (name, _), address in layout.addresses.items()
            for port in PORTS.get(name, [])
            if name != source
        ]
        command = layout.inside(source, sys.executable, "-c", PROBE, json.dumps(targets))
        return set(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))

    on_telemetry = {"gateway:8080", "gateway:9090", "agent:9090", "tools:9090", "collector:4318"}
    for source, own in {
        "gateway": {"agent:8081", "tools:8083"},
        "agent": {"tools:8082"},
        "tools": {"database:5432"},
        "collector": set(),
    }.items():
        assert reached_by(source) == own | {target for target in on_telemetry if not target.startswith(source)}
    assert reached_by("database") == set()
