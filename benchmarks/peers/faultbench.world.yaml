name: desk
services:
  desk:
    records:
      comment: {id: str, ticket_id: str, text: str}
    operations:
      add_comment: {kind: create, record: comment}
faults:
  desk.add_comment:
    errors: {timeout: 0.1}
