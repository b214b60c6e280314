//! Drafts the observers.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use badday_core::{Kind, WORKDIR};
use badday_files::system::is_loopback;
use heck::ToSnakeCase;
use serde_json::{Value, json};
use url::Url;

use super::files::StateFile;
use super::names::last_part;
use super::seen::{Fact, Original, Postgres, Seen};
use super::tools::Tools;

/// A longer list is no help to a reader.
const MOST_IN_MEMORY: usize = 12;

pub(super) struct Observer {
    pub name: String,
    pub body: Value,
    pub reason: &'static str,
}

/// `back` leads from the world's folder to the user's.
pub(super) fn observers(seen: &Seen, tools: &Tools, files: &[StateFile], back: &Path) -> Vec<Observer> {
    let in_files = files.iter().filter(|file| file.is_observed).map(|file| of_file(seen, file, back));
    let mut all: Vec<_> = in_files.chain(databases(seen, tools).into_iter().map(of_postgres)).collect();
    all.extend(in_memory(seen, tools, false).take(MOST_IN_MEMORY));
    // Beside a list of records, a number is only the next id.
    if all.is_empty() {
        all.extend(in_memory(seen, tools, true).take(MOST_IN_MEMORY));
    }
    if all.is_empty() {
        let listers =
            tools.all.iter().filter(|tool| tool.kind == Some(Kind::List) && tool.defined.observable);
        all.extend(
            listers
                .take(MOST_IN_MEMORY)
                .map(|tool| of_name(seen, &tool.key, "it lists what the task changes")),
        );
    }
    let (mut bodies, mut names) = (BTreeSet::new(), BTreeSet::new());
    all.retain(|observer| bodies.insert(observer.body.to_string()));
    for observer in &mut all {
        let plain = observer.name.to_snake_case().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem =
            if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { plain } else { "state".to_owned() };
        let numbered =
            (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}_{number}") });
        observer.name =
            numbered.into_iter().find(|name| names.insert(name.clone())).expect("there is no last number");
    }
    all
}

fn of_file(seen: &Seen, file: &StateFile, back: &Path) -> Observer {
    let real = || file.path.strip_prefix(&seen.cwd).map_or(file.path.to_owned(), |inside| back.join(inside));
    let path = file.own_name().map_or_else(real, |name| Path::new(WORKDIR).join(name));
    let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let (name, is_new) = (text(file.path.file_stem()), matches!(file.original, Original::Missing));
    if file.is_sqlite {
        return Observer { name, body: json!({"sqlite": path}), reason: "a tool used this database" };
    }
    let is_named = seen.sources_have(&text(path.file_name()))
        || matches!(file.place, super::files::Place::Redirected(..));
    let content = std::fs::read_to_string(file.path).ok();
    let is_text = content.is_some();
    let is_record = |line: &str| serde_json::from_str::<Value>(line).is_ok();
    let has_lines = content.is_some_and(|it| it.starts_with('{') && it.lines().all(is_record))
        && path.extension().is_none_or(|it| it != "json");
    let (name, body) = match path.parent().filter(|_| !is_named || !is_text) {
        Some(folder) => {
            let is_top = file.path.parent() == Some(&seen.cwd);
            (if is_top { "files".to_owned() } else { text(folder.file_name()) }, json!({"folder": folder}))
        }
        None if !is_new && !has_lines => (name, json!({"command": ["cat", path]})),
        None => {
            // Alone, a first line of JSON would be read as the whole state, and not as one of its records.
            let lines = r#"echo [; [ ! -e "$0" ] || paste -sd, "$0"; echo ]"#;
            let script = if has_lines { lines } else { r#"[ ! -e "$0" ] || cat "$0""# };
            (name, json!({"command": ["sh", "-c", script, path]}))
        }
    };
    Observer { name, body, reason: "a tool wrote there" }
}

/// Those that a tool used. If none shows in a tool, the connection was made before.
pub(super) fn databases<'s>(seen: &'s Seen, tools: &Tools) -> Vec<&'s Postgres> {
    let all = seen.events.iter().filter_map(|event| match &event.fact {
        Fact::Postgres(database) => Some((tools.around(event).is_some(), database)),
        _ => None,
    });
    let is_attributed = all.clone().any(|(is_in_tool, _)| is_in_tool);
    let mut used: Vec<_> =
        all.filter(|(is_in_tool, _)| *is_in_tool == is_attributed).map(|it| it.1).collect();
    used.sort_by_key(|it| (&it.host, it.port, &it.database, !it.password));
    used.dedup_by_key(|it| (it.host.clone(), it.port, it.database.clone()));
    used
}

impl Postgres {
    pub fn is_local(&self) -> bool {
        self.host.starts_with('/')
            || Url::parse(&format!("http://{}", self.host_in_url())).is_ok_and(|it| is_loopback(&it))
    }

    fn host_in_url(&self) -> String {
        if self.host.contains(':') { format!("[{}]", self.host) } else { encoded(&self.host) }
    }
}

fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

fn of_postgres(database: &Postgres) -> Observer {
    let name = encoded(&database.database);
    let is_its_url = |url: Url| {
        matches!(url.scheme(), "postgres" | "postgresql")
            && url.port().unwrap_or(5432) == database.port
            && url.path().trim_start_matches('/') == name
            && (url.host_str() == Some(&database.host_in_url()) || (is_loopback(&url) && database.is_local()))
    };
    let mut variables =
        env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let (url, reason) = match variables.find(|(_, value)| Url::parse(value).is_ok_and(is_its_url)) {
        Some((variable, _)) => (format!("${{{variable}}}"), "the agent used this database"),
        None => {
            let password = if database.password { ":${PGPASSWORD:-}" } else { "" };
            let (user, host) = (encoded(&database.user), database.host_in_url());
            let reason = if database.password {
                "the agent used this database; set PGPASSWORD"
            } else {
                "the agent used this database"
            };
            (format!("postgres://{user}{password}@{host}:{}/{name}", database.port), reason)
        }
    };
    Observer { name: database.database.clone(), body: json!({"postgres": url}), reason }
}

/// What a reader changes too is a log or a cache.
fn in_memory<'a>(seen: &'a Seen, tools: &'a Tools, is_scalar: bool) -> impl Iterator<Item = Observer> + 'a {
    let changes = seen.events.iter().filter_map(move |event| match &event.fact {
        Fact::Memory { name, scalar } if *scalar == is_scalar => Some((name, tools.around(event)?.reads())),
        _ => None,
    });
    let read: BTreeSet<_> =
        changes.clone().filter(|(_, by_reader)| *by_reader).map(|(name, _)| name).collect();
    let written: BTreeSet<_> = changes.map(|(name, _)| name).filter(|name| !read.contains(name)).collect();
    let is_plain = |key: &&String| {
        key.rsplit(':').next().is_some_and(|it| it.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c)))
    };
    written.into_iter().filter(is_plain).map(|key| of_name(seen, key, "a tool changed it"))
}

fn of_name(seen: &Seen, key: &str, reason: &'static str) -> Observer {
    Observer { name: last_part(key).to_owned(), body: json!({"function": seen.selector(key)}), reason }
}
