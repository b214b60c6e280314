//! Ed25519 keys. The gateway signs with a secret, and `tools` gets only its public key, so it cannot forge a signature.

use std::fmt;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use badday_files::digest::{hex, sha256};
use jsonwebtoken::{DecodingKey, EncodingKey};
use sha2::{Digest, Sha256};

use crate::keys::{Key, Keyring};

/// So that a secret is never taken for a public key.
const PREFIX: &str = "ed25519:";

#[derive(Debug, thiserror::Error)]
#[error("a public key is `{PREFIX}` and 64 hexadecimal digits, as `shelter keys --public` prints it")]
pub struct InvalidPublicKey;

pub struct SigningKey {
    pub id: String,
    pub key: EncodingKey,
}

/// The keys of one purpose. All are accepted, so that a key can be rotated.
#[derive(Clone)]
pub struct PublicKeys(Vec<(String, Vec<u8>)>);

/// Its seed is the SHA-256 of the secret's text.
fn pair(secret: &Key) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&Sha256::digest(&secret.secret)).expect("it has 32 bytes")
}

fn id_of(public: &[u8]) -> String {
    sha256(public)[..12].to_owned()
}

impl SigningKey {
    pub fn new(secrets: &Keyring) -> Self {
        let pair = pair(secrets.current());
        let document = pair.to_pkcs8v1().expect("any key can be written");
        Self { id: id_of(pair.public_key().as_ref()), key: EncodingKey::from_ed_der(document.as_ref()) }
    }
}

impl PublicKeys {
    pub fn of(secrets: &Keyring) -> Self {
        Self::new(secrets.all().iter().map(|secret| pair(secret).public_key().as_ref().to_vec()))
    }

    fn new(keys: impl IntoIterator<Item = Vec<u8>>) -> Self {
        Self(keys.into_iter().map(|key| (id_of(&key), key)).collect())
    }

    /// Reads a list with commas or line breaks.
    pub fn parse(text: &str) -> Result<Self, InvalidPublicKey> {
        let bytes = |text: &str| {
            let digits = text.strip_prefix(PREFIX).filter(|digits| digits.len() == 64)?;
            (0..64).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
        };
        let keys = text.split([',', '\n']).map(str::trim).filter(|key| !key.is_empty()).map(bytes);
        keys.collect::<Option<Vec<_>>>().map(Self::new).ok_or(InvalidPublicKey)
    }

    pub fn ids(&self) -> Vec<&String> {
        self.0.iter().map(|(id, _)| id).collect()
    }

    pub fn by_id(&self, id: &str) -> Option<DecodingKey> {
        self.0.iter().find(|(known, _)| known == id).map(|(_, key)| DecodingKey::from_ed_der(key))
    }
}

impl fmt::Display for PublicKeys {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let keys: Vec<String> = self.0.iter().map(|(_, key)| format!("{PREFIX}{}", hex(key))).collect();
        out.write_str(&keys.join(","))
    }
}
