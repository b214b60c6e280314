//! `shelter audit verify` and `export`

use std::io::{BufWriter, ErrorKind, Write};

use badday_files::terminal::count;
use serde_json::Value;

use crate::cli::AuditCommand;
use crate::db::{Database, FieldsExt};
use crate::failure::{Failure, eprint_line, say};
use crate::json_line::json_line;
use crate::settings::Settings;
use crate::store::chain::{ChainError, Head, Verifier};
use crate::store::{audit, reads};

pub async fn run(command: AuditCommand, settings: &Settings) -> Result<(), Failure> {
    match command {
        AuditCommand::Verify { head, database } => verify(&database.open(settings).await?, head).await,
        AuditCommand::Export { after, reads, database } => {
            export(&database.open(settings).await?, after, reads).await
        }
    }
}

async fn verify(database: &Database, kept: Option<Head>) -> Result<(), Failure> {
    let broken = |cause: ChainError| Failure::AuditBroken(format!("the audit trail is broken: {cause}"));
    let contradicts = |head: &Head| kept.as_ref().is_some_and(|kept| kept.seq == head.seq && kept != head);
    let (mut verifier, mut after) = (Verifier::new(), i64::MIN);
    loop {
        let rows = audit::after(database, after).await?;
        if rows.is_empty() {
            break;
        }
        for row in &rows {
            verifier.follow(row).map_err(broken)?;
            if contradicts(&verifier.head) {
                return Err(broken(ChainError::NotKeptHead(verifier.head.seq)));
            }
        }
        after = verifier.head.seq;
    }
    verifier.finish().map_err(broken)?;
    let Verifier { head, erased_rows, last_erased_early, .. } = verifier;
    if let Some(kept) = kept.as_ref().filter(|kept| kept.seq > head.seq) {
        return Err(broken(ChainError::Truncated { last: head.seq, kept: kept.seq }));
    }
    if let Some(id) = audit::unmatched_proposal(database).await? {
        return Err(broken(ChainError::UnmatchedProposal(id)));
    }
    if erased_rows > 0 {
        eprint_line(format!(
            "Personal data was erased in {}, and the trail records each erasure.",
            count(erased_rows, "row")
        ));
    }
    if let Some(seq) = last_erased_early.filter(|_| kept.as_ref().is_some_and(Head::is_of_first_format)) {
        eprint_line(format!(
            "warning: the kept head is from an earlier release, and no longer vouches for the rows up to {seq}. Keep the new one."
        ));
    }
    eprint_line(match kept {
        Some(kept) => {
            format!("The chain is whole up to row {}, and row {} is the kept head.", head.seq, kept.seq)
        }
        None => format!(
            "The chain is whole up to row {}. Keep this head elsewhere: only --head reveals a full rewrite.",
            head.seq
        ),
    });
    say(head)
}

async fn export(database: &Database, mut after: i64, of_reads: bool) -> Result<(), Failure> {
    loop {
        let rows = if of_reads {
            reads::after(database, after).await?
        } else {
            audit::after(database, after).await?
        };
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.integer(if of_reads { "id" } else { "seq" }).unwrap_or(i64::MAX);
        let mut out = BufWriter::new(std::io::stdout().lock());
        let written =
            rows.into_iter().try_for_each(|row| writeln!(out, "{}", json_line(&Value::Object(row))));
        match written.and_then(|()| out.flush()) {
            // A reader such as `head` has seen all that it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
            written => written.map_err(Failure::system("could not write to stdout"))?,
        }
    }
}
