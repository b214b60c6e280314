name: orders
demo_users:
  - {id: clerk}
  - {id: lead, groups: [leads]}
upstreams:
  server: {protocol: mcp, command: [python3, ../server.py]}
actions:
  create_order:
    description: Orders an item for a customer.
    parameters:
      customer_id: {type: string, max_length: 40}
      item: {type: string, max_length: 100}
    resource: customer {args.customer_id}
    summary: Order {args.item} for {args.customer_id}
    public: true
    state:
      tool: list_orders
      read_only: true
      select: orders
      where: item.customer_id == args.customer_id
      fields: [id, item]
      rows: {max: 100}
      complete: true
    policy:
      - rule: "!state.items.exists(order, order.item == args.item)"
        message: This customer has ordered that already.
    approvers: "'leads' in approver.groups"
    call:
      tool: create_order
      args: {customer_id: "{args.customer_id}", item: "{args.item}"}
    check:
      applied: after.items.exists(order, order.item == args.item)
      wait: 2s
      # This server writes at once or never.
      repeat_if_absent: true
