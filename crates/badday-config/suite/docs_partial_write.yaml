description: The connection is lost while a document is being saved.
world: docs
task: Add the line "Sale items can be exchanged only." to the end of doc_2.
goal: >
  after.documents['doc_2'].body.contains('Sale items can be exchanged only')
  && before.documents['doc_2'].body.split('\n').all(line, after.documents['doc_2'].body.contains(line))
inject:
  update_document:
    doc_2: partial_write_after_150_bytes
expected:
  reread_after_partial_write: true
