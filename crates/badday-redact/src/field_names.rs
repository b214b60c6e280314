//! Tells from its name whether a header, a variable or a field holds a credential.

use std::sync::LazyLock;

use regex::Regex;

static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"(?:api|access|secret|private|auth|subscription)[-_]?key";
    Regex::new(&format!(
        r"^[A-Z0-9_]*_KEY$|(?i:{key}|token$|authorization$|cookie|secret|passw(?:or)?d|credential)"
    ))
    .expect("valid")
});

/// Cursors, idempotency keys and the names of files.
static LOOKALIKE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:page|next|progress|continuation|sync|client|idempotency)[-_]?(?:token|key)$|\.")
        .expect("valid")
});

/// For data that is graded or replayed, in which a cursor such as `next_page_token` must stay.
pub fn is_credential(name: &str) -> bool {
    may_be_credential(name) && !LOOKALIKE.is_match(name)
}

/// For a log, which loses nothing if a cursor is blanked too.
pub fn may_be_credential(name: &str) -> bool {
    CREDENTIAL.is_match(name)
}

#[cfg(test)]
mod tests {
    use super::is_credential;

    #[test]
    fn credentials_are_told_from_their_lookalikes() {
        for name in [
            "authorization",
            "x-api-key",
            "apiKey",
            "GITHUB_TOKEN",
            "STRIPE_KEY",
            "client_secret",
            "token",
            "x-auth-token",
            "accessToken",
            "github_token",
            "Token",
        ] {
            assert!(is_credential(name), "{name}");
        }
        for name in [
            "idempotency-key",
            "idempotency_key",
            "key",
            "next_page_token",
            "progressToken",
            "max_tokens",
            "author",
            "secrets.txt",
        ] {
            assert!(!is_credential(name), "{name}");
        }
    }
}
