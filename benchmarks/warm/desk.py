"""The tool of both tests, with its state in memory."""

COMMENTS: list[dict[str, str]] = []


def add_comment(ticket_id: str, text: str) -> dict[str, str]:
    """Adds a comment to a ticket."""
    COMMENTS.append({"id": f"c_{len(COMMENTS)}", "ticket_id": ticket_id, "text": text})
    return COMMENTS[-1]
