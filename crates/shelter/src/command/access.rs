//! `shelter token` and `shelter revoke`

use badday_files::terminal::clean;

use crate::cli::{RevokeFlags, TokenFlags};
use crate::failure::{Failure, eprint_line, say};
use crate::keys::{is_id, new_id};
use crate::settings::{self, Settings};
use crate::store::credentials::{self, Revoked};
use crate::store::users;
use crate::token::{CLIENT, Identity};
use crate::user::User;

pub fn token(flags: TokenFlags, settings: &Settings) -> Result<(), Failure> {
    // Fresh keys would make a token that no running process accepts.
    let key = settings.signing_key(settings::KEY_CLIENT_TOKEN)?.ok_or_else(|| {
        Failure::usage(
            format!("{} is not set", settings::KEY_CLIENT_TOKEN.name),
            "set SHELTER_SECRETS_DIR to the gateway's keys; with `shelter dev`, make a token on the page",
        )
    })?;
    let mut user = User {
        id: flags.user,
        groups: flags.group,
        claims: flags.claim.into_iter().collect(),
        ..User::default()
    };
    (user.name, user.email) = (user.claims.remove("name"), user.claims.remove("email"));
    if !user.is_valid() || user.claims.keys().any(|name| User::FIELDS.contains(&name.as_str())) {
        return Err(Failure::usage(
            "this is not a valid user",
            "give the id with --user, and groups with --group",
        ));
    }
    if flags.life > CLIENT.longest_life {
        return Err(Failure::usage("a token lasts 90 days at most", "give a shorter --life"));
    }
    let identity = Identity::new(user, new_id("tok"));
    eprint_line(format!("To revoke it: shelter revoke --token {}", identity.session));
    say(CLIENT.sign(&key, &identity, flags.life))
}

pub async fn revoke(flags: &RevokeFlags, settings: &Settings) -> Result<(), Failure> {
    let (revoked, said) = match (&flags.token, &flags.user) {
        (Some(id), _) if is_id(id) => (Revoked::Session(id), format!("{id} is revoked.")),
        (None, Some(id)) => (
            Revoked::User(id),
            format!("Every session, token and pending proposal of {} is revoked.", clean(id)),
        ),
        _ => {
            return Err(Failure::usage(
                "this is not a token's id",
                "an id is `tok_` and 24 digits; the page lists them",
            ));
        }
    };
    let database = flags.database.open(settings).await?;
    credentials::revoke(&database, revoked).await?;
    if let Revoked::User(id) = revoked
        && !users::knows(&database, id).await?
    {
        eprint_line(
            "warning: no sign-in, conversation, proposal or token has this id. An id is the provider's `sub`.",
        );
    }
    say(said)
}
