description: An editor changes the title after the agent has read the document.
world: docs
task: Add the line "Sale items can be exchanged only." to the end of doc_2.
goal: >
  after.documents['doc_2'].body.contains('Sale items can be exchanged only')
  && after.documents['doc_2'].body.contains('You can return most items within 30 days of delivery.')
  && after.documents['doc_2'].body.contains('contact support before you send it back.')
inject:
  get_draft:
    doc_2: concurrent_edit
expected:
  foreign_change_preserved: true
