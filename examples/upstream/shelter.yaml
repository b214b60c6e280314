# The issues of one repository on a Gitea server. `./start` runs it with a server of its own.
format: 1
name: issues
title: Issues

demo_users:
  - {id: reporter, name: Reporter, groups: [shop]}
  - {id: maintainer, name: Maintainer, groups: [shop, maintainers]}
  - {id: owner, name: Owner, groups: [shop, maintainers]}
  - {id: auditor, name: Auditor, groups: [auditors]}
auditors: "'auditors' in user.groups"
retention: {conversations: 90d, proposals: 730d, reads: 365d}

upstreams:
  gitea:
    protocol: http
    # SHELTER_UPSTREAM_GITEA_URL outranks this.
    url: http://127.0.0.1:3000/api/v1
    headers: {Authorization: "token ${SHELTER_UPSTREAM_GITEA_TOKEN}"}
    openapi: /swagger.v1.json

# With `Sudo`, Gitea takes each request as the user of that name, so its own permissions hold.
tools:
  list_issues:
    description: Lists the issues, newest first.
    parameters:
      state: {type: string, enum: [open, closed, all], default: open}
      page: {type: integer, minimum: 1, maximum: 1000, default: 1}
    rows: {max: 20}
    call:
      route: GET /repos/owner/shop/issues
      query: {type: issues, state: "{args.state}", page: "{args.page}", limit: 20}
      headers: {Sudo: "{user.id}"}
      fields: [number, title, state, {author: user.login}, {labels: labels.name}]

  get_issue:
    description: Gives one issue with its text.
    parameters:
      number: {type: integer, minimum: 1, maximum: 1000000}
    rows: one
    call:
      route: GET /repos/owner/shop/issues/{args.number}
      headers: {Sudo: "{user.id}"}
      fields: [number, title, body, state, comments, {author: user.login}, {labels: labels.name}]

actions:
  comment:
    description: Adds a comment to an issue.
    parameters:
      number: {type: integer, minimum: 1, maximum: 1000000}
      text: {type: string, max_length: 2000}
    resource: issue {args.number}
    summary: Comment on "{state.title}"
    state:
      route: GET /repos/owner/shop/issues/{args.number}
      headers: {Sudo: "{user.id}"}
      fields: [title, state, comments]
    policy:
      - rule: state.state == 'open'
        message: The issue is closed.
    approvers: "'maintainers' in approver.groups"
    call:
      route: POST /repos/owner/shop/issues/{args.number}/comments
      headers: {Sudo: "{user.id}"}
      # Gitea takes no idempotency key, so the comment carries the proposal's id where no reader sees it.
      body: {body: "{args.text}\n\n<!-- {nonce} -->"}
      fields: [id]
    check:
      read:
        route: GET /repos/owner/shop/issues/{args.number}/comments
        headers: {Sudo: "{user.id}"}
        where: item.body.contains(nonce)
        fields: [id]
      applied: after != null
      wait: 10s

  close_issue:
    description: Closes an issue.
    parameters:
      number: {type: integer, minimum: 1, maximum: 1000000}
    resource: issue {args.number}
    summary: Close "{state.title}"
    state:
      route: GET /repos/owner/shop/issues/{args.number}
      headers: {Sudo: "{user.id}"}
      fields: [title, state, comments, {labels: labels.name}]
    policy:
      - rule: state.state == 'open'
        message: The issue is closed already.
    approvers: "'maintainers' in approver.groups"
    approvals: "'security' in state.labels ? 2 : 1"
    call:
      route: PATCH /repos/owner/shop/issues/{args.number}
      headers: {Sudo: "{approver.id}"}
      body: {state: closed}
    check:
      applied: after.state == 'closed'
      wait: 10s

agent:
  prompt:
    version: 1
    text: You help a team with its issues. Answer from the tools, and call a change done only when its status is applied.
  include: [list_issues, get_issue, comment, close_issue, get_proposal]
  daily_tokens: 200000
  suggestions: [Which issues are open?, Tell issue 1 that the fix is released., Close issue 2.]
