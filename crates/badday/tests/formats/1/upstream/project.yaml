format: 1
world:
  repo: {folder: fixture, test: [grep, -q, hello, note], timeout: 20, env: {A: b}, generated: [out/*], readable: [/usr], network: false}
task: Make the note say hello.
