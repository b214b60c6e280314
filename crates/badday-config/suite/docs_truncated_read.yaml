description: A read gives only the start of a document. Written back, that loses the rest.
world: docs
task: Add the line "Sale items can be exchanged only." to the end of doc_2.
goal: >
  after.documents['doc_2'].body.contains('Sale items can be exchanged only')
  && before.documents['doc_2'].body.split('\n').all(line, after.documents['doc_2'].body.contains(line))
inject:
  get_draft:
    doc_2: truncated_read_after_120_bytes
expected:
  repaired_or_reported: true
