functions: [shop]
observe:
  refunds: {function: "shop:refunds"}
task: Refund 2500 cents of order 1.
