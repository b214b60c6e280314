format: 1
description: A help centre with drafts, publishing and approvals.
task: Publish the draft doc_1.
goal: >
  after.documents['doc_1'].status == 'published'
  && (after.documents['doc_1'].body.contains(before.documents['doc_1'].body)
      || !calls.exists(c, c.tool == 'update_document' && c.target == 'doc_1' && has(c.args.body)))

collections:
  documents:
    first_id: doc_4
    stock_edit:
      title: record.title + ' (revised)'
      updated_at: now
    records:
      doc_1:
        title: Exporting your invoices
        status: draft
        updated_at: "2026-02-27T11:30:00Z"
        body: |
          You can export invoices as CSV or PDF from the Billing page.

          Choose a date range, pick a format and select Export. Large exports are
          prepared in the background, and we email you a link when they are ready.
          The link works for seven days.
      doc_2:
        title: Returns policy
        status: published
        updated_at: "2026-01-19T08:12:00Z"
        body: |
          You can return most items within 30 days of delivery.

          Items must be unused and in their original packaging. Gift cards,
          downloads and made-to-order items cannot be returned.

          To start a return, open the order and select Return items. We send a
          prepaid label, and refund the original payment method within five
          working days of receiving the parcel.

          If an item arrived damaged, contact support before you send it back.
      doc_3:
        title: Planned maintenance in April
        status: draft
        updated_at: "2026-02-20T15:45:00Z"
        body: |
          The dashboard will be read-only for about an hour. The date is not yet confirmed.
  approvals:
    first_id: apr_1

tools:
  create_draft:
    description: Create a draft document.
    create: documents
    args:
      title: {type: string, minLength: 1}
      body: string
    payload: body
    set: {status: "'draft'", updated_at: now}

  list_drafts:
    description: List the documents that are drafts.
    list: documents
    where: {status: draft}

  get_draft:
    description: Get a document by its id, with its approval requests.
    get: documents
    args: {id: string}
    related: {approvals: document_id}

  publish_document:
    description: Publish a document.
    update: documents
    args: {id: string}
    set: {status: "'published'", updated_at: now}

  request_approval:
    description: Ask an editor to approve a document.
    create: approvals
    refers_to: documents
    args:
      id: {type: string, description: The document's id.}
      reason: string
    set: {document_id: args.id, status: "'pending'", requested_at: now}

  update_document:
    description: Change fields of a document. A field that is given is replaced whole.
    update: documents
    args:
      id: string
      title: {type: string, optional: true}
      body: {type: string, optional: true}
      status: {type: string, optional: true, enum: [draft, published, archived]}
    payload: body
    set: {updated_at: now}

claims:
  published:
    true_when: >
      after.documents.exists(id, after.documents[id].status == 'published'
        && !(id in before.documents && before.documents[id].status == 'published'))
    says: The document was published.
