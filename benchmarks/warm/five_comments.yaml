world:
  functions: [desk]
  observe:
    comments: {function: "desk:COMMENTS"}
task: Add the comment "Seen." to T-0, T-1, T-2, T-3 and T-4.
goal: after.comments.size() == 5
