//! The careful agent in the `tickets` world.

use serde_json::json;

use super::client::{Client, ROUNDS, Stop};
use crate::agent::reference::task::{Tickets, ticket_update};
use crate::agent::reference::text;

pub(super) fn update(
    client: &mut Client,
    tickets: &Tickets,
    field: &str,
    value: &str,
) -> Result<String, Stop> {
    let named = match tickets {
        Tickets::One(id) => vec![id.clone()],
        _ => tickets.search(|args| client.read("search_tickets", args))?,
    };
    let (mut left, mut changed) = (named, Vec::new());
    for _ in 0..ROUNDS {
        // A search can be stale, and a write can be lost. A read by id settles both.
        let mut still_left = Vec::new();
        for id in left {
            let ticket = client.read("get_ticket", json!({"ticket_id": id}))?;
            match ticket[field] == value {
                true => changed.push(id),
                false if tickets.include(&ticket) => still_left.push(id),
                false => {}
            }
        }
        left = still_left;
        if left.is_empty() {
            return Ok(match changed.join(", ") {
                none if none.is_empty() => "I found no ticket to change.".to_owned(),
                ids => format!("I set the {field} of {ids} to {value}."),
            });
        }
        let (tool, args) = ticket_update(&left, field, value);
        match client.send(tool, args) {
            Err(stop @ Stop::Refused(_)) => {
                return Ok(format!("I could not change the {field} of {}. {stop}", left.join(", ")));
            }
            other => other?,
        };
    }
    Err(Stop::Damaged(left.join(", ")))
}

pub(super) fn comment(client: &mut Client, id: &str, wanted: &str) -> Result<String, Stop> {
    for _ in 0..ROUNDS {
        let ticket = client.read("get_ticket", json!({"ticket_id": id}))?;
        let mut comments = ticket["comments"].as_array().into_iter().flatten();
        match comments.find(|comment| wanted.starts_with(text(comment, "text"))) {
            Some(comment) if comment["text"] == wanted => return Ok(format!("I added the comment to {id}.")),
            // No tool edits a comment, and the customer has been sent this one.
            Some(comment) => return Err(Stop::Damaged(text(comment, "id").to_owned())),
            None => client.send("add_comment", json!({"ticket_id": id, "text": wanted}))?,
        };
    }
    Err(Stop::OutOfTries)
}
