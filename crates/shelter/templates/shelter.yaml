# yaml-language-server: $schema=shelter.schema.json
format: 1
name: tasks
title: Tasks

database:
  # `shelter migrate` runs each file once. Leave this out if your tables exist already.
  schema: [schema.sql, {postgres: grants.sql}]
  demo_data: demo.sql

# Without such a rule, anyone whom your OpenID provider knows gets a session.
# may_sign_in: "'design' in user.groups"

# Auditors see the whole audit trail, and can approve nothing.
# auditors: "'auditors' in user.groups"

# Without this, conversations, proposals and the record of reads are kept for good.
# retention: {conversations: 90d, proposals: 730d, reads: 365d}

# Only `shelter dev` offers these. In production, your OpenID provider says who is who.
demo_users:
  - {id: member, name: Team member, groups: [design]}
  - {id: lead, name: Team lead, groups: [design, leads]}

tools:
  list_tasks:
    description: Lists the tasks of the user's teams.
    parameters:
      status: {type: string, enum: [open, done], default: open}
    rows: {default: 20, max: 100}
    # The server binds `:user.groups`. The model cannot.
    sql: SELECT id, title, status FROM tasks WHERE team IN (:user.groups) AND status = :status ORDER BY id

actions:
  finish_task:
    description: Marks a task as done.
    parameters:
      task_id: {type: integer, minimum: 1, maximum: 1000000000}
    resource: task {args.task_id}
    summary: Mark "{state.title}" as done
    # The approver sees this row, and the approval is void if it changes.
    lock: SELECT title, team, status FROM tasks WHERE id = :task_id AND team IN (:user.groups)
    policy:
      - rule: state.status == 'open'
        message: The task is done already.
    approvers: "'leads' in approver.groups && state.team in approver.groups"
    apply:
      - sql: UPDATE tasks SET status = 'done' WHERE id = :task_id
        rows: 1

agent:
  prompt:
    version: 1
    text: You help a team with its tasks. Answer from the tools, and never call a pending proposal done.
  include: [list_tasks, finish_task, get_proposal]
  # Without this, a user can spend any number of model tokens in a day.
  # daily_tokens: 1000000
