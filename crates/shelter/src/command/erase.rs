//! `shelter erase`

use badday_files::terminal::{YELLOW, clean, count, headline, help_line};

use crate::cli::EraseFlags;
use crate::db::DbError;
use crate::erasure::request::{self, EraseError};
use crate::failure::{Failure, eprint_line, say};
use crate::settings::Settings;
use crate::store::users;

pub async fn run(flags: &EraseFlags, settings: &Settings) -> Result<(), Failure> {
    let (database, reference) = (flags.database.open(settings).await?, flags.reference.as_deref());
    let erased = match &flags.user {
        Some(id) if id.trim().is_empty() || !users::knows(&database, id).await? => {
            let help = "an id is the provider's `sub`, and not a name or an address; nothing was erased";
            return Err(Failure::usage(format!("nothing is stored under the id `{}`", clean(id)), help));
        }
        Some(id) => request::user(&database, id, reference).await,
        None => request::proposals(&database, &flags.proposal, reference).await,
    };
    let erased = erased.map_err(|error| match error {
        EraseError::Database(DbError::Refused { code, .. }) if code == "42501" => Failure::usage(
            "this database user may not erase",
            "connect as the owner, as for `shelter migrate`",
        ),
        EraseError::Database(error) => error.into(),
        EraseError::NoProposal(_) => Failure::usage(clean(&error.to_string()), "nothing was erased"),
        EraseError::Unfinished(_) => Failure::usage(
            format!("{error}, so nothing was erased"),
            "answer or settle each on the page, and let the outbox deliver its message",
        ),
    })?;
    say(format!(
        "Erased {}, {} and {}, and the personal data in {}.",
        count(erased.conversations, "conversation"),
        count(erased.proposals, "proposal"),
        count(erased.reads, "read"),
        count(erased.audit_rows, "audit row")
    ))?;
    if !erased.mentioned_in.is_empty() {
        let message =
            "other people's proposals hold this user's id, name or address as a value, and were kept";
        let help = format!("to erase those too: shelter erase --proposal {}", erased.mentioned_in.join(" "));
        eprint_line(headline(YELLOW, "warning", message) + &help_line(&help));
    }
    Ok(())
}
