"""Gitea and moto, each on loopback for as long as a `with` block lasts."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from live import send

GITEA = Path(__file__).parent.parent / "target/tools/gitea/bin"
NOBODY = 65534
GITEA_SETTINGS = """WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://localhost:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""
# boto3 must find no real credentials, and must not look for any.
AWS_ENV = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "not-a-real-key",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command, port, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        while process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        assert process.poll() is None
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def gitea():
    """Gives its URL and a token. It has the repository ann/shop, with one issue."""
    with tempfile.TemporaryDirectory() as folder:
        port, settings = free_port(), Path(folder, "app.ini")
        settings.write_text(GITEA_SETTINGS.format(folder=folder, port=port))
        options = {"cwd": folder, "env": {"HOME": folder, "USER": "git", "PATH": f"{GITEA}:/usr/bin:/bin"}}
        # It refuses to run as root.
        if os.geteuid() == 0:
            options.update(user=NOBODY, group=NOBODY)
            for path in (folder, settings):
                os.chown(path, NOBODY, NOBODY)
        command = [GITEA / "gitea", "--config", settings]
        subprocess.check_output([*command, "migrate"], **options)
        user = "admin user create --username ann --random-password --email ann@shop.test --access-token --admin"
        made = subprocess.check_output([*command, *user.split()], text=True, **options)
        token = next(line.split()[-1] for line in made.splitlines() if "Access token" in line)
        with serving([*command, "web"], port, **options) as url:
            for path, body in [("user/repos", {"name": "shop"}), ("repos/ann/shop/issues", {"title": "Wrong total"})]:
                response = send(f"{url}/api/v1/{path}", "POST", body, {"authorization": f"token {token}"})
                assert response.status == 201, response.read()
            yield url, token


def moto():
    port = free_port()
    return serving([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], port)


def delete_comments(url):
    issues, headers = f"{url}/api/v1/repos/ann/shop/issues", {"authorization": f"token {os.environ['GITEA_TOKEN']}"}
    for comment in json.load(send(f"{issues}/1/comments", headers=headers)):
        assert send(f"{issues}/comments/{comment['id']}", "DELETE", headers=headers).status == 204


def make_accounts(url):
    send(f"{url}/moto-api/reset", "POST")
    keys = {
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
        "BillingMode": "PAY_PER_REQUEST",
    }
    items = [("PutItem", {"Item": {"id": {"S": name}, "balance": {"N": "100"}}}) for name in ("ann", "bob")]
    for operation, args in [("CreateTable", keys), *items]:
        target = {"x-amz-target": f"DynamoDB_20120810.{operation}", "content-type": "application/x-amz-json-1.0"}
        # moto reads only the region and the service.
        target["authorization"] = "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/dynamodb/aws4_request"
        assert send(f"{url}/", "POST", {"TableName": "accounts", **args}, target).status == 200


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
