//! Makes a user of a provider's claims.

use badday_files::Fields;
use serde_json::Value;

use crate::user::User;

pub(super) fn add_missing(claims: &mut Fields, more: Value) {
    let Value::Object(mut more) = more else { return };
    // An address and whether it is verified must come from one place.
    (if claims.contains_key("email") { &mut more } else { &mut *claims }).shift_remove("email_verified");
    more.append(claims);
    *claims = more;
}

/// By its whole name, or by a path with dots such as `realm_access.roles`.
pub(super) fn claim<'a>(claims: &'a Fields, name: &str) -> Option<&'a Value> {
    let nested =
        || name.split_once('.').and_then(|(first, rest)| claim(claims.get(first)?.as_object()?, rest));
    claims.get(name).or_else(nested)
}

pub(super) fn user(claims: &Fields, groups_claim: &str, user_claims: &[String]) -> Option<User> {
    let plain = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    let text = |name: &str| claims.get(name).and_then(plain);
    let groups = match claim(claims, groups_claim) {
        Some(Value::Array(groups)) => groups.iter().filter_map(plain).collect(),
        lone => lone.and_then(plain).into_iter().collect(),
    };
    let user = User {
        id: text("sub")?,
        name: text("name").or_else(|| text("preferred_username")),
        // Anyone can type another's address into their profile.
        email: text("email").filter(|_| text("email_verified").as_deref() == Some("true")),
        groups,
        claims: user_claims.iter().filter_map(|name| Some((name.clone(), text(name)?))).collect(),
    };
    Some(user).filter(User::is_valid)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn groups_may_be_nested_and_an_unverified_address_is_dropped() {
        let claims = json!({"sub": "u", "email": "a@example.com", "realm": {"roles": ["x", 7]}, "tenant": 3, "other": "o"});
        let user = super::user(claims.as_object().unwrap(), "realm.roles", &["tenant".into()]).unwrap();
        assert_eq!(json!(user), json!({"id": "u", "groups": ["x", "7"], "claims": {"tenant": "3"}}));
    }
}
