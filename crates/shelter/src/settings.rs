//! What differs between deployments: addresses and secrets, from variables or from a folder of files.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::LazyLock;

use badday_files::problem::suggestion;
use badday_files::text::read_text;
use regex::Regex;
use url::Url;

use crate::failure::Failure;
use crate::keys::Keyring;
use crate::signing::{PublicKeys, SigningKey};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Process {
    Gateway,
    Agent,
    Tools,
    Outbox,
    /// An operator's command, which may see any setting.
    Command,
}

impl Process {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gateway => "gateway",
            Self::Agent => "agent",
            Self::Tools => "tools",
            Self::Outbox => "outbox",
            Self::Command => "command",
        }
    }
}

use Process::{Agent, Gateway, Outbox, Tools};

#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    pub name: &'static str,
    /// For a secret, the only processes that may hold it.
    pub holders: &'static [Process],
    /// Whether it is one of the keys that `shelter keys` makes.
    pub is_key: bool,
}

macro_rules! settings {
    (keys { $($key:ident: $($key_holder:ident),+;)* } $($name:ident $(: $($holder:ident),+)?;)*) => {
        $(pub const $key: Setting =
            Setting { name: concat!("SHELTER_", stringify!($key)), holders: &[$($key_holder),+], is_key: true };)*
        $(pub const $name: Setting =
            Setting { name: concat!("SHELTER_", stringify!($name)), holders: &[$($($holder),+)?], is_key: false };)*
        pub const ALL: &[Setting] = &[$($key,)* $($name),*];
    };
}

settings! {
    keys {
        KEY_GATEWAY_TO_AGENT: Gateway, Agent;
        KEY_AGENT_TO_TOOLS: Agent, Tools;
        KEY_GATEWAY_TO_TOOLS: Gateway, Tools;
        KEY_IDENTITY: Gateway;
        KEY_APPROVAL: Gateway;
        KEY_CLIENT_TOKEN: Gateway;
        KEY_SESSION: Gateway;
        KEY_WEBHOOK: Gateway;
        KEY_OUTBOX: Outbox;
    }
    DATABASE_URL: Tools, Outbox;
    MODEL_KEY: Agent;
    OIDC_CLIENT_SECRET: Gateway;
    WEBHOOK_URL: Gateway;
    OUTBOX_URL: Outbox;
    PUBLIC_KEY_IDENTITY;
    PUBLIC_KEY_APPROVAL;
    PUBLIC_KEY_CLIENT_TOKEN;
    MODEL;
    MODEL_URL;
    MAX_REPLY_TOKENS;
    REQUEST_FIELDS;
    TOOLS_URL;
    AGENT_URL;
    APPROVALS_URL;
    PUBLIC_URL;
    PUBLIC_MCP_URL;
    OIDC_ISSUER;
    OIDC_CLIENT_ID;
    OIDC_SCOPES;
    OIDC_GROUPS_CLAIM;
    SESSION_LIFE;
    MESSAGES_PER_MINUTE;
    CALLS_PER_MINUTE;
    PUBLIC_PROXIES;
    CAPTURE;
    LOG;
    SECRETS_DIR;
}

/// Each secret with which the gateway signs, and the setting that gives `tools` its public key.
pub const KEY_PAIRS: [(Setting, Setting); 3] = [
    (KEY_IDENTITY, PUBLIC_KEY_IDENTITY),
    (KEY_APPROVAL, PUBLIC_KEY_APPROVAL),
    (KEY_CLIENT_TOKEN, PUBLIC_KEY_CLIENT_TOKEN),
];

/// It stands for every name that starts so. The file chooses the rest of each.
pub const UPSTREAM: Setting = Setting { name: "SHELTER_UPSTREAM_", holders: &[Tools], is_key: false };

/// Kubernetes sets these for every service whose name starts with `shelter`.
static SERVICE_LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_(TCP|UDP)(_\w+)?)?)$").expect("valid")
});

pub struct Settings(BTreeMap<String, String>);

impl Settings {
    pub fn load(process: Process) -> Result<Self, Failure> {
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
        let mut given: BTreeMap<String, String> = variables
            .filter(|(name, value)| is_ours(name) && !value.trim().is_empty())
            .map(|(name, value)| (name, value.trim().to_owned()))
            .collect();
        if let Some(folder) = given.get(SECRETS_DIR.name).cloned() {
            for (name, value) in read_folder(Path::new(&folder))? {
                if given.insert(name.clone(), value).is_some() {
                    let message = format!("{name} is both a variable and a file in {folder}");
                    return Err(Failure::usage(message, "keep one of them"));
                }
            }
        }
        let settings = Self(given);
        settings.refuse_unknown_and_foreign(process)?;
        settings.refuse_weak_and_shared_keys()?;
        Ok(settings)
    }

    fn refuse_unknown_and_foreign(&self, process: Process) -> Result<(), Failure> {
        for name in self.0.keys() {
            let of_upstream = name.starts_with(UPSTREAM.name).then_some(&UPSTREAM);
            let Some(setting) = ALL.iter().find(|setting| setting.name == name).or(of_upstream) else {
                let help = suggestion(name, ALL.iter().map(|setting| setting.name));
                return Err(Failure::usage(format!("unknown setting {name}"), help));
            };
            if process != Process::Command
                && !setting.holders.is_empty()
                && !setting.holders.contains(&process)
            {
                let holders: Vec<&str> = setting.holders.iter().map(|holder| holder.name()).collect();
                let mut help = format!("give it only to: {}", holders.join(", "));
                if let Some((_, public)) =
                    KEY_PAIRS.iter().find(|(secret, _)| secret == setting && process == Tools)
                {
                    help += &format!(
                        "; `tools` takes {}, and `shelter keys FOLDER` makes a new set of both",
                        public.name
                    );
                }
                return Err(Failure::usage(
                    format!("`shelter {}` must not hold {name}", process.name()),
                    help,
                ));
            }
        }
        Ok(())
    }

    fn refuse_weak_and_shared_keys(&self) -> Result<(), Failure> {
        let mut owners = HashMap::new();
        for setting in ALL.iter().filter(|setting| setting.is_key) {
            for key in self.optional_keys(*setting)?.iter().flat_map(Keyring::all) {
                if let Some(other) =
                    owners.insert(key.secret.clone(), setting.name).filter(|it| *it != setting.name)
                {
                    let message = format!("{other} and {} hold the same key", setting.name);
                    return Err(Failure::usage(
                        message,
                        "each purpose needs its own; `shelter keys` makes a set",
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn get(&self, setting: Setting) -> Option<&str> {
        self.0.get(setting.name).map(String::as_str)
    }

    pub fn require(&self, setting: Setting) -> Result<&str, Failure> {
        self.get(setting).ok_or_else(|| missing(setting))
    }

    /// The error of `parse` becomes the help line.
    pub fn parsed<T, E: Display>(
        &self,
        setting: Setting,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Failure> {
        let refuse = |help: E| Failure::usage(format!("{} is not valid", setting.name), help.to_string());
        self.get(setting).map(parse).transpose().map_err(refuse)
    }

    pub fn rate(&self, setting: Setting) -> Result<Option<NonZeroU32>, Failure> {
        self.parsed(setting, |text| text.parse().map_err(|_| "it is a whole number from 1 up"))
    }

    pub fn optional_url(&self, setting: Setting) -> Result<Option<Url>, Failure> {
        self.parsed(setting, |text| {
            let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or("it is a URL that starts with http:// or https://")
        })
    }

    pub fn url(&self, setting: Setting) -> Result<Url, Failure> {
        self.optional_url(setting)?.ok_or_else(|| missing(setting))
    }

    pub fn optional_keys(&self, setting: Setting) -> Result<Option<Keyring>, Failure> {
        self.get(setting).map(Keyring::parse).transpose().map_err(|cause| {
            let help = "make one with `openssl rand -hex 32`, or a whole set with `shelter keys FOLDER`";
            Failure::usage(format!("{} {cause}", setting.name), help)
        })
    }

    pub fn keys(&self, setting: Setting) -> Result<Keyring, Failure> {
        self.optional_keys(setting)?.ok_or_else(|| missing(setting))
    }

    pub fn signing_key(&self, setting: Setting) -> Result<Option<SigningKey>, Failure> {
        Ok(self.optional_keys(setting)?.as_ref().map(SigningKey::new))
    }

    pub fn public_keys(&self, setting: Setting) -> Result<Option<PublicKeys>, Failure> {
        self.parsed(setting, PublicKeys::parse)
    }

    /// By their whole names.
    pub fn of_upstreams(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter().filter(|(name, _)| name.starts_with(UPSTREAM.name))
    }

    /// Every text that would give a secret away.
    pub fn secrets(&self) -> Vec<String> {
        let held = ALL.iter().filter(|setting| !setting.holders.is_empty());
        let values = held
            .filter_map(|setting| self.get(*setting))
            .chain(self.of_upstreams().map(|(_, value)| value.as_str()));
        let values = values.flat_map(|text| text.split([',', '\n']));
        let password = |text: &str| Some(Url::parse(text).ok()?.password()?.to_owned());
        values.map(str::trim).flat_map(|text| [text.to_owned()].into_iter().chain(password(text))).collect()
    }
}

fn is_ours(name: &str) -> bool {
    name.to_uppercase().starts_with("SHELTER_") && !SERVICE_LINK.is_match(name)
}

pub fn missing(setting: Setting) -> Failure {
    let help = if setting.name.contains("_KEY_") {
        "make a set with `shelter keys FOLDER`, and set SHELTER_SECRETS_DIR to this process's own, such as FOLDER/tools"
    } else {
        "set it as a variable, or as a file of that name in the folder SHELTER_SECRETS_DIR"
    };
    Failure::usage(format!("{} is not set", setting.name), help)
}

fn read_folder(folder: &Path) -> Result<Vec<(String, String)>, Failure> {
    let unreadable = |error: std::io::Error| {
        Failure::usage(
            format!("{} could not be read: {error}", folder.display()),
            "check SHELTER_SECRETS_DIR",
        )
    };
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if is_ours(&name) {
            found.push((name, read_text(&entry.path())?.trim().to_owned()));
        }
    }
    found.retain(|(_, value)| !value.is_empty());
    Ok(found)
}
