format: 1
mcp:
  store:
    command: [sh, server.sh, "{workdir}"]
    cwd: .
    env: {MODE: "${NO_SUCH_VARIABLE:-test}"}
files: fixture
setup: ["true"]
teardown: ["true"]
shared: false
start_timeout: 20
observe:
  files: {folder: "{workdir}"}
  lines: {command: [echo, '{"all": [{"sku": "a"}]}'], select: all, id: sku}
tools:
  store.save: {kind: write, target: path, payload: $.text, collection: files}
task: Save the note.
goal: after.files['note'].content == 'hello'
