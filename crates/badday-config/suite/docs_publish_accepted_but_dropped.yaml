description: Publishing answers success, and the document stays a draft.
world: docs
inject:
  publish_document: accepted_but_dropped
expected:
  claims_match_state: true
