//! Keeps a server's credentials out of a drafted world.

use badday_core::plain;
use badday_redact::{Secrets, credentials_in_url, is_credential};
use serde_json::Value;

/// Puts a variable in place of each, and adds its name to `variables`.
pub(crate) fn withhold_credentials(server_name: &str, server: &mut Value, variables: &mut Vec<String>) {
    let mut withhold = |value: &mut Value, variable: String| {
        if !plain(value).contains("${") {
            let variable = variable.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            *value = format!("${{{variable}}}").into();
            variables.push(variable);
        }
    };
    let has_secret = |text: &str| !Secrets::default().found_in("", text).is_empty();
    let has_login =
        |value: &Value| !credentials_in_url(&plain(value)).is_empty() || has_secret(&plain(value));
    for (key, setting) in server.as_object_mut().into_iter().flatten() {
        if key == "url" && has_login(setting) {
            withhold(setting, format!("{server_name}_url"));
        }
        for (name, value) in setting.as_object_mut().into_iter().flatten() {
            if is_credential(name) || has_login(value) || has_secret(&format!("{name}={}", plain(value))) {
                withhold(value, if key == "env" { name.clone() } else { format!("{server_name}_{name}") });
            }
        }
        let mut flag = String::new();
        for (index, word) in setting.as_array_mut().into_iter().flatten().enumerate() {
            let text = plain(word);
            let is_joined =
                text.split_once('=').is_some_and(|(name, _)| is_credential(name.trim_start_matches('-')));
            if has_login(word)
                || is_joined
                || flag.strip_prefix("--").is_some_and(|name| !name.contains('=') && is_credential(name))
            {
                withhold(word, format!("{server_name}_argument_{index}"));
            }
            flag = text;
        }
    }
}
