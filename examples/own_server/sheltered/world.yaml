mcp:
  command: [python3, server.py]
  env: {ORDERS: "{workdir}/orders.json"}
  cwd: ..
task: Order a kettle for customer cus_7.
goal: after.orders.exists(order, order.item == 'kettle')
observe:
  orders: {tool: list_orders, select: orders}
