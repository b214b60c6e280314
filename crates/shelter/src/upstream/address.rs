//! Where an upstream is and how it is entered: the file's words, with the settings that they name.

use axum::http::{HeaderMap, HeaderValue};
use badday_files::problem::suggestion;
use regex::Captures;
use url::Url;

use super::secrets::Secrets;
use crate::config::upstream::{UpstreamSpec, VARIABLE};
use crate::failure::Failure;
use crate::settings::Settings;

pub(super) struct Address {
    /// None for a command.
    pub(super) url: Option<Url>,
    pub(super) headers: HeaderMap,
    pub(super) command: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    pub(super) secrets: Secrets,
}

impl Address {
    pub(super) fn resolve(spec: &UpstreamSpec, settings: &Settings) -> Result<Self, Failure> {
        let get = |name: &str| {
            settings.of_upstreams().find(|(known, _)| *known == name).map(|(_, value)| value.clone())
        };
        let not_set = |name: &str| {
            let help =
                "give it to `shelter tools` as a variable, or as a file of that name in SHELTER_SECRETS_DIR";
            Failure::usage(format!("{name} is not set, and the upstream `{}` needs it", spec.name), help)
        };
        let fill = |text: &String| match VARIABLE.captures_iter(text).find(|found| get(&found[1]).is_none()) {
            Some(missing) => Err(not_set(&missing[1])),
            None => Ok(VARIABLE
                .replace_all(text, |found: &Captures| get(&found[1]).unwrap_or_default())
                .into_owned()),
        };
        let url = match get(&spec.url_setting()) {
            None => spec.url.clone(),
            Some(text) => Some(
                Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(
                    || {
                        Failure::usage(
                            format!("{} is not valid", spec.url_setting()),
                            "it is a URL that starts with http:// or https://",
                        )
                    },
                )?,
            ),
        };
        let mut address = Self {
            url,
            headers: HeaderMap::new(),
            command: Vec::new(),
            env: Vec::new(),
            secrets: Secrets::default(),
        };
        if address.url.is_none() {
            spec.command.first().ok_or_else(|| not_set(&spec.url_setting()))?;
            address.command = spec.command.iter().map(fill).collect::<Result<_, _>>()?;
            address.env = spec
                .env
                .iter()
                .map(|(name, text)| Ok((name.clone(), fill(text)?)))
                .collect::<Result<_, Failure>>()?;
        }
        for (name, text) in &spec.headers {
            let invalid = |_| {
                spec.place.problem(format!("the value of its header `{name}` has a line break or the like"))
            };
            let mut value = HeaderValue::try_from(fill(text)?).map_err(invalid)?;
            value.set_sensitive(true);
            address.headers.insert(name, value);
        }
        let named = spec
            .headers
            .iter()
            .map(|(name, text)| (name.as_str(), text))
            .chain(spec.env.iter().map(|(name, text)| (name.as_str(), text)));
        for (name, found) in
            named.flat_map(|(name, text)| VARIABLE.captures_iter(text).map(move |found| (name, found)))
        {
            address.secrets.add(&[name, &found[1]], &get(&found[1]).unwrap_or_default());
        }
        for found in spec.command.iter().flat_map(|word| VARIABLE.captures_iter(word)) {
            address.secrets.add(&[&found[1]], &get(&found[1]).unwrap_or_default());
        }
        address.secrets.add(&[], address.url.as_ref().map_or("", Url::as_str));
        Ok(address)
    }
}

/// With a misspelt name for its URL, an upstream would be called at the file's address instead.
pub(super) fn refuse_unused_settings(specs: &[UpstreamSpec], settings: &Settings) -> Result<(), Failure> {
    let mut known: Vec<String> = specs.iter().map(UpstreamSpec::url_setting).collect();
    for spec in specs {
        let texts = spec
            .headers
            .iter()
            .map(|(_, text)| text)
            .chain(spec.env.iter().map(|(_, text)| text))
            .chain(&spec.command);
        known.extend(texts.flat_map(|text| VARIABLE.captures_iter(text)).map(|found| found[1].to_owned()));
    }
    match settings.of_upstreams().find(|(name, _)| !known.contains(name)) {
        Some((name, _)) if known.is_empty() => {
            Err(Failure::usage(format!("{name} is set, and the file has no upstream"), "unset it"))
        }
        Some((name, _)) => {
            Err(Failure::usage(format!("no upstream of the file uses {name}"), suggestion(name, &known)))
        }
        None => Ok(()),
    }
}
