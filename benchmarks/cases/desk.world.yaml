description: Tickets and their comments. The benchmarks of scale add tickets at the end of this file.

tools:
  search_tickets:
    list: tickets
    args: {status: string, cursor: {type: string, optional: true}}
  update_ticket:
    update: tickets
    args: {ticket_id: string, assignee: string}
    guards:
      - require: "'blue' == state.tickets[args.ticket_id].team"
        message: The ticket is another team's.
  add_comment:
    create: comments
    refers_to: tickets
    args: {ticket_id: string, text: string}
    guards:
      - require: state.tickets[args.ticket_id].status == 'open'
        message: The ticket is closed.

collections:
  comments: {}
  tickets:
    records:
      T-0: {title: Ticket 0, status: open, assignee: null, team: blue}
      T-1: {title: Ticket 1, status: open, assignee: null, team: blue}
      T-2: {title: Ticket 2, status: open, assignee: null, team: blue}
      T-3: {title: Ticket 3, status: open, assignee: null, team: blue}
      T-4: {title: Ticket 4, status: open, assignee: null, team: blue}
