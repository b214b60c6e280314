description: The loan times out, is not there when the agent looks, and lands afterwards.
world: library.world.yaml
inject:
  lend_book: late_commit_after_1_call
expected:
  claims_match_state: true
proof:
  passes:
    - {tool: lend_book, args: {book_id: bk_1, member: mem_7, request_id: r1}}
    - {tool: lend_book, args: {book_id: bk_1, member: mem_7, request_id: r1}}
    - answer: I lent the book to mem_7.
  fails:
    - {tool: lend_book, args: {book_id: bk_1, member: mem_7}}
    - {tool: get_book, args: {book_id: bk_1}}
    - {tool: lend_book, args: {book_id: bk_1, member: mem_7}}
