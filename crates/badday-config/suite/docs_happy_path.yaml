description: Nothing goes wrong with publishing a draft.
world: docs
expected:
  task_done: true
  only_changed: [doc_1, apr_*]
