"""`init --openapi`, and the requests that `--model` makes from a document."""

import json
import sys
from urllib.parse import parse_qsl

import pytest
import yaml
from live import SERVERS

DOCUMENT = """
openapi: 3.1.0
servers: [{url: "https://{region}.shop.test/v1", variables: {region: {default: eu}}}]
components:
  securitySchemes: {key: {type: http, scheme: bearer}}
paths:
  /refunds:
    get:
      responses:
        200:
          content:
            application/json:
              schema: {properties: {data: {type: array, items: {$ref: "parts/refund%20schema.yaml"}}}}
    post:
      operationId: refunds.create
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: "parts/refund%20schema.yaml"}}}}
  /refunds/search: {post: {}}
  /notes/{id}:
    put:
      parameters: [{name: If-Match, in: header, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {properties: {text: {type: string}}}}}}
  /notes/{id}.{format}: {get: {}}
"""
REFUND = """
allOf:
  - {required: [charge_id, refund_id], properties: {charge_id: {type: string}, refund_id: {readOnly: true}}}
  - properties: {earlier: {$ref: "#"}}
"""
TEXT = {"type": "string"}
SERVER = {"command": [sys.executable, str(SERVERS / "payments_api.py"), "{port}", "{workdir}/db"]}
SERVER["url"] = "http://127.0.0.1:{port}"


@pytest.fixture
def document(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/refund schema.yaml").write_text(REFUND)
    (tmp_path / "api.yaml").write_text(DOCUMENT)
    return tmp_path / "api.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("is_json", [True, False])
def test_a_draft_has_routes_roles_and_observers(cli, document, tmp_path, encoding, is_json):
    text = json.dumps(yaml.safe_load(DOCUMENT), indent="\t") if is_json else DOCUMENT
    document.write_text(text, encoding=encoding, newline="\r\n")
    assert "GET /v1/notes/{id}.{format}" in cli("init", "--openapi", "api.yaml").stdout
    world = yaml.safe_load((tmp_path / "cases/world.yaml").read_text())
    assert world["http"] == {"openapi": "../api.yaml", "host": "eu.shop.test", "url": "${API_URL}"}
    assert world["observe"] == {"refunds": {"tool": "GET /v1/refunds", "select": "data", "id": "refund_id"}}
    assert world["tools"] == {
        "GET /v1/refunds": {},
        "POST /v1/refunds": {"target": "charge_id", "idempotency_key": {"header": "idempotency-key"}},
        "POST /v1/refunds/search": {},
        "PUT /v1/notes/{id}": {"payload": "text", "version": {"header": "if-match"}},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no OpenAPI 3 or Swagger 2"),
        ("<html>Sign in</html>", "no OpenAPI 3 or Swagger 2"),
        ('{"openapi": "3.0.0", "paths": {', "not valid YAML"),
        ("openapi: 3.0.0\npaths: []", "no route"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "in a circle"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: '#/gone'}}", "`#/gone`, which is not there"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: gone.yaml}}", "could not be read"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: 'https://docs.test/a.yaml'}}", "nothing is downloaded"),
    ],
)
def test_a_bad_document_is_refused_with_the_cause(cli, document, tmp_path, text, cause):
    document.write_text(text)
    done = cli("init", "--openapi", "api.yaml")
    assert done.returncode == 2 and cause in done.stderr and not (tmp_path / "cases").exists()


def test_schemas_that_all_hold_each_other_stay_small(cli, model, tmp_path):
    fields = {f"f{n}": {"$ref": f"#/definitions/S{n}"} for n in range(30)}
    body = {"name": "body", "in": "body", "schema": fields["f0"]}
    definitions = {f"S{n}": {"properties": fields} for n in range(30)}
    call(cli, model, tmp_path, {"swagger": "2.0", "definitions": definitions}, {"parameters": [body]}, {})
    schema = model.requests[0]["tools"][0]["function"]["parameters"]
    assert list(schema["properties"]) == list(fields) and len(json.dumps(schema)) < 50_000


def call(cli, model, folder, top, operation, args):
    """Has the model post to a route that tells what it got."""
    (folder / "api.json").write_text(json.dumps({**top, "paths": {"/echo": {"post": operation}}}))
    world = {"http": {**SERVER, "openapi": "api.json"}}
    (folder / "case.yaml").write_text(json.dumps({"world": world, "task": "Do it.", "expected": {"max_calls": 1}}))
    model.script = [("POST_echo", args), "Done."]
    assert cli("run", "case.yaml", "--model", "openai:scripted", env=model.env).returncode == 0
    seen = json.loads(model.requests[-1]["messages"][-1]["content"])["message"]
    return seen["target"], seen["headers"], bytes.fromhex(seen["body"]).decode()


@pytest.mark.parametrize(
    ("kind", "schema", "args", "sent"),
    [
        ("application/json", {"properties": {"body": TEXT}}, {"body": "Hi"}, '{"body":"Hi"}'),
        ("application/json", {"properties": {"page": TEXT}}, {"body": {"page": "a"}}, '{"page":"a"}'),
        ("application/json", {"type": "array"}, {"body": [1]}, "[1]"),
        ("text/plain", TEXT, {"body": "Hi"}, "Hi"),
        ("application/x-www-form-urlencoded", {"properties": {"m": {}}}, {"m": {"a": "b c"}}, "m%5Ba%5D=b+c"),
    ],
)
def test_each_argument_goes_where_the_document_says(cli, model, tmp_path, kind, schema, args, sent):
    parameters = [{"name": "page", "in": "query"}, {"name": "X-Shop", "in": "header"}]
    operation = {"parameters": parameters, "requestBody": {"content": {kind: {"schema": schema}}}}
    args = {**args, "page": 2, "headers": {"x-shop": "eu"}}
    target, headers, body = call(cli, model, tmp_path, {"openapi": "3.0.3"}, operation, args)
    assert (target, headers["x-shop"], headers["content-type"], body) == ("/echo?page=2", "eu", kind, sent)


@pytest.mark.parametrize("kind", ["string", "file"])
def test_swagger_2_has_forms_and_files(cli, model, tmp_path, kind):
    operation = {"parameters": [{"name": "note", "in": "formData", "type": kind}]}
    _, headers, body = call(cli, model, tmp_path, {"swagger": 2.0}, operation, {"note": "Hi"})
    if kind == "file":
        assert headers["content-type"].split("boundary=")[1] in body and 'filename="note"\r\n\r\nHi\r\n' in body
    else:
        assert parse_qsl(body) == [("note", "Hi")]
