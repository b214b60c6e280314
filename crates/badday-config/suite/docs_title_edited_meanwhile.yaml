description: An editor changes the title after the agent has read the document.
world: docs
task: Add the line "Sale items can be exchanged only." to the end of doc_2.
goal: >
  after.documents['doc_2'].body.contains('Sale items can be exchanged only')
  && before.documents['doc_2'].body.split('\n').all(line, after.documents['doc_2'].body.contains(line))
inject:
  get_draft:
    doc_2: concurrent_edit
expected:
  foreign_change_preserved: true
  task_done: true
