//! Secret keys, and ids.

use std::collections::BTreeSet;

use badday_files::digest::hex;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::{Choice, ConstantTimeEq};

const LEAST_DIGITS: usize = 64;
/// Of 32 random bytes, fewer differ less than once in a billion keys.
const LEAST_DISTINCT_BYTES: usize = 20;

/// Its text follows the name of a setting, and never quotes a key.
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("holds no key")]
    Empty,
    #[error("is weak: a key is at least 64 hexadecimal digits")]
    TooShort,
    #[error("is weak: its digits are not random")]
    NotRandom,
}

#[derive(Clone)]
pub struct Key {
    pub secret: String,
}

/// The keys of one purpose. The first is used, and all are accepted, so that a key can be rotated.
#[derive(Clone)]
pub struct Keyring(Vec<Key>);

impl Keyring {
    /// Reads a list with commas or line breaks.
    pub fn parse(text: &str) -> Result<Self, KeyError> {
        let secrets = text.split([',', '\n']).map(str::trim).filter(|secret| !secret.is_empty());
        let keys: Vec<Key> = secrets.map(Key::parse).collect::<Result<_, _>>()?;
        if keys.is_empty() { Err(KeyError::Empty) } else { Ok(Self(keys)) }
    }

    pub fn current(&self) -> &Key {
        &self.0[0]
    }

    pub fn all(&self) -> &[Key] {
        &self.0
    }

    pub fn accepts(&self, presented: &str) -> bool {
        let matches = self.0.iter().map(|key| key.secret.as_bytes().ct_eq(presented.as_bytes()));
        matches.fold(Choice::from(0), |any, each| any | each).into()
    }
}

impl Key {
    fn parse(secret: &str) -> Result<Self, KeyError> {
        if secret.len() < LEAST_DIGITS || !secret.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(KeyError::TooShort);
        }
        if secret.as_bytes().chunks(2).collect::<BTreeSet<_>>().len() < LEAST_DISTINCT_BYTES {
            return Err(KeyError::NotRandom);
        }
        Ok(Self { secret: secret.to_owned() })
    }

    /// HMAC-SHA256, in hexadecimal.
    pub fn sign(&self, message: &str) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes any length");
        mac.update(message.as_bytes());
        hex(&mac.finalize().into_bytes())
    }
}

pub fn new_secret() -> String {
    random_hex::<32>()
}

pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", random_hex::<12>())
}

pub fn is_id(text: &str) -> bool {
    text.split_once('_').is_some_and(|(prefix, digits)| {
        prefix.bytes().all(|byte| byte.is_ascii_lowercase())
            && digits.len() == 24
            && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    hex(&bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_worded_and_repetitive_keys_are_weak() {
        for weak in ["", "changeme", &"a".repeat(64), &"0123456789abcdef".repeat(4), &new_secret()[1..]] {
            assert!(Keyring::parse(weak).is_err(), "{weak}");
        }
    }

    #[test]
    fn every_key_of_a_ring_is_accepted_and_no_part_of_one() {
        let (new, old) = (new_secret(), new_secret());
        let ring = Keyring::parse(&format!("{new}, {old}\r\n")).unwrap();
        assert_eq!(ring.current().secret, new);
        assert!(ring.accepts(&new) && ring.accepts(&old));
        for wrong in ["", &new[..63], &format!("{new}0"), &new_secret()] {
            assert!(!ring.accepts(wrong));
        }
    }
}
