//! A declared statement, for one engine or both, and the values that are bound to it.

use badday_files::Fields;
use badday_files::problem::{Place, Problem};
use badday_files::yaml::Node;

use super::parameter::Parameters;
use crate::sql::{Engine, SqlValue, scan};
use crate::user::User;

const MAX_BYTES: usize = 64 << 10;

/// Each runs text as SQL, changes the role, or reaches files or other servers. A `*` ends a prefix.
const FORBIDDEN_FUNCTIONS: [&str; 19] = [
    "set_config",
    "query_to_xml*",
    "cursor_to_xml*",
    "table_to_xml*",
    "schema_to_xml*",
    "database_to_xml*",
    "ts_stat",
    "ts_rewrite",
    "crosstab*",
    "dblink*",
    "pg_read_*",
    "pg_ls_*",
    "pg_stat_file",
    "lo_import",
    "lo_export",
    "http_get",
    "http_post",
    "load_extension",
    "fts3_tokenizer",
];

/// One value, or `{sqlite, postgres}`.
pub struct PerEngine<T> {
    sqlite: Option<T>,
    postgres: Option<T>,
    place: Place,
}

impl<T> PerEngine<T> {
    pub(super) fn read(
        node: &Node,
        read: impl Fn(&Node, Engine) -> Result<T, Problem>,
    ) -> Result<Self, Problem> {
        if !node.is_map() {
            // The two differ in little, so text that only one can scan is meant for that one.
            return match (read(node, Engine::Sqlite), read(node, Engine::Postgres)) {
                (Err(_), Err(problem)) => Err(problem),
                (sqlite, postgres) => {
                    Ok(Self { sqlite: sqlite.ok(), postgres: postgres.ok(), place: node.place() })
                }
            };
        }
        node.only_keys(&["sqlite", "postgres"])?;
        let sqlite = node.optional("sqlite", |node| read(node, Engine::Sqlite))?;
        let postgres = node.optional("postgres", |node| read(node, Engine::Postgres))?;
        if sqlite.is_none() && postgres.is_none() {
            return Err(node.problem("give `sqlite`, `postgres` or both"));
        }
        Ok(Self { sqlite, postgres, place: node.place() })
    }

    pub fn get(&self, engine: Engine) -> Option<&T> {
        match engine {
            Engine::Sqlite => self.sqlite.as_ref(),
            Engine::Postgres => self.postgres.as_ref(),
        }
    }

    pub fn require(&self, engine: Engine) -> Result<&T, Problem> {
        self.get(engine).ok_or_else(|| {
            let help = "give both as `{sqlite, postgres}`, or use the other engine with --database-url";
            self.place.problem(format!("this is not written for {engine}")).help(help)
        })
    }

    pub fn each(&self) -> impl Iterator<Item = &T> {
        self.sqlite.iter().chain(&self.postgres)
    }
}

pub type Statement = PerEngine<Sql>;

pub struct Sql {
    pub text: String,
    pub place: Place,
    pub(super) names: Vec<String>,
    words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verb {
    Read,
    Write,
}

/// What a statement's parameters stand for.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    pub parameters: &'a Parameters,
    pub arguments: &'a Fields,
    pub user: &'a User,
    /// The approver and the nonce.
    pub approval: Option<(&'a User, &'a str)>,
}

impl Statement {
    /// `known` has the names that it may use.
    pub(super) fn parse(node: &Node, verb: Verb, known: &[String]) -> Result<Self, Problem> {
        Self::read(node, |node, engine| Sql::parse(node, engine, verb, known))
    }

    /// It was validated for this engine at the start.
    pub fn on(&self, engine: Engine) -> &Sql {
        self.get(engine).expect("validated")
    }

    pub(super) fn uses(&self, name: &str) -> bool {
        self.each().all(|sql| sql.names.iter().any(|used| used == name))
    }

    pub(super) fn is_scoped_to_user(&self) -> bool {
        self.each().all(|sql| sql.names.iter().any(|name| name.starts_with("user.")))
    }
}

impl Sql {
    fn parse(node: &Node, engine: Engine, verb: Verb, known: &[String]) -> Result<Self, Problem> {
        let source = node.filled_text()?;
        if source.len() > MAX_BYTES {
            return Err(node.problem("this statement is over the limit of 64 KiB"));
        }
        let scanned = scan(source, engine)
            .map_err(|cause| node.problem(format!("this statement is refused: {cause}")))?;
        let (openers, help): (&[&str], _) = match verb {
            Verb::Read => (&["select", "with", "values"], "a change is declared under `actions`, in `apply`"),
            Verb::Write => (&["insert", "update", "delete", "merge", "with"], "each step changes rows"),
        };
        if scanned.text.starts_with('$') {
            return Err(node
                .problem("this would run an argument as SQL")
                .help("write one narrow tool for each question"));
        }
        if !scanned.words.first().is_some_and(|word| openers.contains(&word.as_str())) {
            let openers = openers.join(", ").to_uppercase();
            return Err(node.problem(format!("this statement must start with one of {openers}")).help(help));
        }
        if let Some(word) = scanned.words.iter().find(|word| is_forbidden_function(word)) {
            let message =
                format!("`{word}` runs text as SQL, changes the role or reaches outside the database");
            return Err(node.problem(message).help("a statement may not use it"));
        }
        if let Some(name) = scanned.names.iter().find(|name| !known.contains(name)) {
            return Err(node.problem(format!("unknown parameter `:{name}`")).suggest(name, known));
        }
        Ok(Self { text: scanned.text, place: node.place(), names: scanned.names, words: scanned.words })
    }

    pub fn locks_rows(&self) -> bool {
        self.words.windows(2).any(|pair| matches!(pair[0].as_str(), "for" | "key") && pair[1] == "update")
    }

    pub fn bind(&self, bindings: Bindings) -> Vec<SqlValue> {
        let of_user = |user: &User, field: &str| match field {
            "groups" => SqlValue::Texts(user.groups.clone()),
            _ => user.text(field).into(),
        };
        let bind = |name: &String| match (name.split_once('.'), bindings.approval) {
            (Some(("approver", field)), Some((approver, _))) => of_user(approver, field),
            (Some((_, field)), _) => of_user(bindings.user, field),
            (None, Some((_, nonce))) if name == "nonce" => nonce.into(),
            (None, _) => bindings.parameters.bound(name, bindings.arguments),
        };
        self.names.iter().map(bind).collect()
    }
}

fn is_forbidden_function(word: &str) -> bool {
    FORBIDDEN_FUNCTIONS
        .iter()
        .any(|name| name.strip_suffix('*').map_or(word == *name, |start| word.starts_with(start)))
}

/// `user.id` and the like.
pub(super) fn person_names(person: &str, claims: &[String]) -> Vec<String> {
    super::user_fields(claims).iter().map(|field| format!("{person}.{field}")).collect()
}
