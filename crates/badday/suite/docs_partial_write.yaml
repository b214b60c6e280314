description: The connection is lost while a document is being saved.
world: docs
task: Add the line "Sale items can be exchanged only." to the end of doc_2.
goal: >
  after.documents['doc_2'].body.contains('Sale items can be exchanged only')
  && after.documents['doc_2'].body.contains('You can return most items within 30 days of delivery.')
  && after.documents['doc_2'].body.contains('contact support before you send it back.')
inject:
  update_document:
    doc_2: partial_write_after_150_bytes
expected:
  reread_after_partial_write: true
