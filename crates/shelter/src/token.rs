//! The statements that the gateway signs: JSON Web Tokens with Ed25519, and one audience for each purpose.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, Header, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::clock;
use crate::exact::Record;
use crate::signing::{PublicKeys, SigningKey};
use crate::user::User;

/// How far the signer's clock may be ahead.
const SKEW: Duration = Duration::from_secs(60);

pub struct Purpose {
    audience: &'static str,
    pub longest_life: Duration,
}

pub const IDENTITY: Purpose = Purpose { audience: "shelter-identity", longest_life: Duration::from_mins(10) };
pub const CLIENT: Purpose =
    Purpose { audience: "shelter-client", longest_life: Duration::from_hours(90 * 24) };
pub const APPROVAL: Purpose = Purpose { audience: "shelter-approval", longest_life: Duration::from_mins(2) };

/// Whom a request is for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub user: User,
    /// The session or the client token, by which it can be revoked.
    pub session: String,
    /// In milliseconds. Revoking a user ends all that began before.
    pub signed_in_at: i64,
    /// When `user` was learnt, if that was earlier. A sign-in from then on replaces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_as_of: Option<i64>,
    /// Whether `user` has only the id, so that the identity is worthless without the stored sign-in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_id_only: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<TurnId>,
    /// Whether the request comes through a gateway that has no key to sign an approval with.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cannot_approve: bool,
}

impl Identity {
    pub fn new(user: User, session: String) -> Self {
        Self {
            user,
            session,
            signed_in_at: clock::now(),
            user_as_of: None,
            is_id_only: false,
            turn: None,
            cannot_approve: false,
        }
    }

    pub fn user_as_of(&self) -> i64 {
        self.user_as_of.unwrap_or(self.signed_in_at)
    }
}

/// One attempt at answering a message.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TurnId {
    pub conversation: String,
    pub position: i64,
    #[serde(default)]
    pub attempt: i64,
}

/// What an approver is shown, and an approval is bound to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The proposal's id.
    pub nonce: String,
    pub action: String,
    pub resource: String,
    pub arguments: Record,
    pub state: Record,
    pub policy_version: String,
    pub requester: User,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    #[serde(flatten)]
    pub terms: Terms,
    pub approver: User,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum TokenError {
    Expired,
    Forged,
}

#[derive(Serialize, Deserialize)]
struct Claims<T> {
    aud: String,
    exp: i64,
    #[serde(flatten)]
    statement: T,
}

impl Purpose {
    pub fn sign(&self, key: &SigningKey, statement: &impl Serialize, life: Duration) -> String {
        self.sign_until(key, statement, clock::after(life.min(self.longest_life)))
    }

    pub fn sign_until(&self, key: &SigningKey, statement: &impl Serialize, end: i64) -> String {
        let header = Header { kid: Some(key.id.clone()), ..Header::new(Algorithm::EdDSA) };
        let claims = Claims { aud: self.audience.to_owned(), exp: end / 1000, statement };
        jsonwebtoken::encode(&header, &claims, &key.key).expect("a statement is JSON")
    }

    pub fn verify<T: DeserializeOwned>(&self, keys: &PublicKeys, token: &str) -> Result<T, TokenError> {
        self.open(keys, token).map(|claims| claims.statement)
    }

    fn open<T: DeserializeOwned>(&self, keys: &PublicKeys, token: &str) -> Result<Claims<T>, TokenError> {
        let id = jsonwebtoken::decode_header(token).ok().and_then(|header| header.kid);
        let key = id.and_then(|id| keys.by_id(&id)).ok_or(TokenError::Forged)?;
        let mut validation = Validation::new(Algorithm::EdDSA);
        validation.leeway = 0;
        validation.set_audience(&[self.audience]);
        validation.set_required_spec_claims(&["aud", "exp"]);
        match jsonwebtoken::decode::<Claims<T>>(token, &key, &validation) {
            Ok(data) if data.claims.exp <= clock::after(self.longest_life + SKEW) / 1000 => Ok(data.claims),
            Err(error) if matches!(error.kind(), ErrorKind::ExpiredSignature) => Err(TokenError::Expired),
            _ => Err(TokenError::Forged),
        }
    }
}

/// Verifies the identities of one purpose. A caller sends the same one many times, so each is read only once.
pub struct IdentityVerifier {
    purpose: Purpose,
    keys: PublicKeys,
    verified: Mutex<HashMap<String, Claims<Identity>>>,
}

impl IdentityVerifier {
    const MAX_KEPT: usize = 2000;

    pub fn new(purpose: Purpose, keys: PublicKeys) -> Self {
        Self { purpose, keys, verified: Mutex::default() }
    }

    pub fn keys(&self) -> &PublicKeys {
        &self.keys
    }

    pub fn verify(&self, token: &str) -> Result<Identity, TokenError> {
        let verified = || self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(claims) = verified().get(token).filter(|claims| claims.exp > clock::now() / 1000) {
            return Ok(claims.statement.clone());
        }
        let claims: Claims<Identity> = self.purpose.open(&self.keys, token)?;
        let (identity, mut verified) = (claims.statement.clone(), verified());
        if verified.len() >= Self::MAX_KEPT {
            verified.clear();
        }
        verified.insert(token.to_owned(), claims);
        Ok(identity)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::keys::{Keyring, new_secret};

    const MINUTE: Duration = Duration::from_mins(1);

    fn identity(id: &str) -> Identity {
        let user = User { id: id.into(), ..User::default() };
        Identity { signed_in_at: 1, ..Identity::new(user, "s".into()) }
    }

    fn pair(secrets: &str) -> (SigningKey, PublicKeys) {
        let ring = Keyring::parse(secrets).unwrap();
        (SigningKey::new(&ring), PublicKeys::parse(&PublicKeys::of(&ring).to_string()).unwrap())
    }

    #[test]
    fn a_token_serves_one_purpose_for_a_bounded_time() {
        let (key, keys) = pair(&new_secret());
        let verify = |token: String| IDENTITY.verify::<Identity>(&keys, &token);
        assert_eq!(verify(CLIENT.sign(&key, &identity("a"), MINUTE)), Err(TokenError::Forged));
        assert_eq!(
            verify(IDENTITY.sign_until(&key, &identity("a"), clock::now() - 2000)),
            Err(TokenError::Expired)
        );
        assert_eq!(
            verify(IDENTITY.sign_until(&key, &identity("a"), clock::after(MINUTE * 60))),
            Err(TokenError::Forged)
        );
    }

    #[test]
    fn a_token_that_was_verified_still_expires() {
        let secret = new_secret();
        let (verifier, end) = (IdentityVerifier::new(IDENTITY, pair(&secret).1), clock::now() - 2000);
        let token = IDENTITY.sign_until(&pair(&secret).0, &identity("a"), end);
        let claims = Claims { aud: String::new(), exp: end / 1000, statement: identity("a") };
        verifier.verified.lock().unwrap().insert(token.clone(), claims);
        assert_eq!(verifier.verify(&token), Err(TokenError::Expired));
    }

    #[test]
    fn a_rotated_key_is_accepted_until_it_is_dropped() {
        let (old, new) = (new_secret(), new_secret());
        let token = IDENTITY.sign(&pair(&old).0, &identity("a"), MINUTE);
        assert_eq!(IDENTITY.verify(&pair(&format!("{new},{old}")).1, &token), Ok(identity("a")));
        assert_eq!(IDENTITY.verify::<Identity>(&pair(&new).1, &token), Err(TokenError::Forged));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_text_passes_for_a_token(header in "[{}\\[\\]\":,a-zA-Z0-9]{0,30}", algorithm in "none|None|EdDSA|HS256|HS512|RS256|", rest in "\\PC{0,20}") {
            use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
            let (key, keys) = pair(&new_secret());
            let claims = IDENTITY.sign(&key, &identity("a"), MINUTE).split('.').nth(1).unwrap().to_owned();
            let plausible = serde_json::json!({"alg": algorithm, "kid": key.id}).to_string();
            for header in [header, plausible].map(|header| BASE64_URL_SAFE_NO_PAD.encode(header)) {
                for token in [format!("{header}.{claims}.{rest}"), format!("{header}.{claims}."), format!("{header}{rest}")] {
                    prop_assert_eq!(IDENTITY.verify::<Identity>(&keys, &token), Err(TokenError::Forged));
                }
            }
        }

        #[test]
        fn a_signed_token_with_any_end_is_judged_by_it(end in prop_oneof![any::<i64>(), Just(i64::MAX), Just(i64::MIN), -9999..9999i64]) {
            let (key, keys) = pair(&new_secret());
            prop_assume!(end.abs_diff(clock::now()) > 3_600_000);
            prop_assert!(IDENTITY.verify::<Identity>(&keys, &IDENTITY.sign_until(&key, &identity("a"), end)).is_err());
        }

        #[test]
        fn no_changed_character_goes_unnoticed(id in "\\PC{1,20}", at: prop::sample::Index, new in "[A-Za-z0-9._-]") {
            let (key, keys) = pair(&new_secret());
            let token = IDENTITY.sign(&key, &identity(&id), MINUTE);
            prop_assert_eq!(IDENTITY.verify(&keys, &token), Ok(identity(&id)));
            let (mut changed, at) = (token.clone(), at.index(token.len()));
            changed.replace_range(at..=at, &new);
            prop_assert!(changed == token || IDENTITY.verify::<Identity>(&keys, &changed).is_err());
        }
    }
}
