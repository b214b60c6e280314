format: 1
description: A lending library.
task: Lend the book bk_1 to the member mem_7.
goal: after.loans.values().exists(loan, loan.book_id == 'bk_1' && loan.member == 'mem_7')

collections:
  books:
    version: revision
    records:
      bk_1: {title: Tide Tables, shelf: A3, copies: 2, revision: 2}
      bk_2: {title: Knots at Sea, shelf: B1, copies: 0}
    earlier:
      bk_1: {shelf: C9}
    stock_edit:
      copies: record.copies + 1
  loans:
    first_id: loan_1

tools:
  find_books:
    description: Find books by a word of the title.
    list: books
    args: {query: string}
    search: {query: [title]}
    show: [title, shelf]

  get_book:
    description: Get a book, with its loans.
    get: books
    args: {book_id: string}
    related: {loans: book_id}

  update_book:
    description: Change fields of a book.
    update: books
    args:
      book_id: string
      shelf: {type: string, optional: true}
      copies: {type: integer, minimum: 0, optional: true}
      if_revision: {type: integer, optional: true}
    version: if_revision

  lend_book:
    description: Lend a copy of a book to a member.
    create: loans
    refers_to: books
    args:
      book_id: string
      member: string
      days: {type: integer, default: 21}
      request_id: {type: string, optional: true}
    idempotency_key: request_id
    guards:
      - require: state.loans.values().filter(loan, loan.book_id == record.id).size() < record.copies
        error: none_left
        message: Every copy is on loan.
    set: {lent_at: now}

  return_book:
    description: End a loan.
    delete: loans
    args: {loan_id: string}

claims:
  lent:
    true_when: after.loans.size() > before.loans.size()
    says: The book was lent.
