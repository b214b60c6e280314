format: 1
task: Pay 40 to v1.
collections:
  payouts: {}
tools:
  pay: {create: payouts, args: {vendor: string, amount: integer}}
