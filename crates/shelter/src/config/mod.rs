//! Reads `shelter.yaml`, and refuses what would let a model do harm.

pub mod action;
pub mod agent;
pub mod audience;
pub mod call;
mod condition;
pub mod parameter;
mod parameter_type;
pub mod pins;
pub mod policy;
pub mod remote;
pub mod retention;
#[cfg(test)]
mod schema_tests;
pub mod selection;
pub mod slots;
pub mod statement;
pub mod template;
#[cfg(test)]
mod tests;
pub mod tool;
pub mod upstream;
pub mod users;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use badday_files::digest::digest;
use badday_files::problem::{Place, Problem};
use badday_files::yaml::{self, Node};
use regex::Regex;

use crate::clock;
use crate::failure::Failure;
use crate::user::User;
use action::Action;
use agent::AgentSpec;
use call::Call;
use pins::Pins;
use remote::RemoteTool;
use retention::Retention;
use statement::PerEngine;
use tool::ReadTool;
use upstream::UpstreamSpec;
use users::{UserClaim, UserRule, demo_user};

const FORMAT: usize = 1;
const KEYS: [&str; 14] = [
    "format",
    "name",
    "title",
    "database",
    "user_claims",
    "may_sign_in",
    "auditors",
    "audit_reads",
    "retention",
    "demo_users",
    "upstreams",
    "tools",
    "actions",
    "agent",
];
const DEFAULT_STATEMENT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_STATEMENT_TIMEOUT: Duration = Duration::from_mins(1);

/// The tool that comes with any action.
pub const GET_PROPOSAL: &str = "get_proposal";
pub const EDITOR_SCHEMA: &str = include_str!("schema.json");

pub struct Config {
    /// The start of the names of its database roles.
    pub name: String,
    pub title: String,
    /// Ignores layout and comments.
    pub digest: String,
    pub schema: Vec<PerEngine<Script>>,
    pub demo_data: Vec<PerEngine<Script>>,
    pub statement_timeout: Duration,
    pub user_claims: Vec<UserClaim>,
    pub sign_in_rule: Option<UserRule>,
    pub auditors: Option<UserRule>,
    pub demo_users: Vec<User>,
    pub audit_reads: bool,
    pub retention: Retention,
    pub upstreams: Vec<UpstreamSpec>,
    pub pins: Pins,
    pub tools: Vec<ReadTool>,
    pub remote_tools: Vec<RemoteTool>,
    pub actions: Vec<Action>,
    pub agent: Option<AgentSpec>,
    pub place: Place,
}

/// A file of SQL that `migrate` runs once.
#[derive(Clone)]
pub struct Script {
    pub name: String,
    pub path: PathBuf,
}

#[derive(Clone, Copy)]
enum Section {
    Tools,
    Actions,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let root = yaml::read_file(path)?;
        let pins = Pins::read(&Pins::path_beside(path))?;
        Self::from_node(&root, path.parent().unwrap_or(Path::new("")), pins).map_err(Failure::File)
    }

    /// Gives the first mistake of each tool and action.
    pub fn from_node(root: &Node, folder: &Path, pins: Pins) -> Result<Self, Vec<Problem>> {
        let mut config = Self::read_top_level(root, folder, pins).map_err(|problem| vec![problem])?;
        let mut problems = Vec::new();
        let mut names = vec![GET_PROPOSAL.to_owned()];
        for (name, section) in [("tools", Section::Tools), ("actions", Section::Actions)] {
            for (key, node) in root.entries_of(name).map_err(|problem| vec![problem])? {
                problems.extend(config.declare(section, key, node, &mut names).err());
            }
        }
        if names.len() == 1 && problems.is_empty() {
            problems.push(root.problem("the file declares nothing").help("add `tools` or `actions`"));
        }
        if root.entries_of("actions").is_ok_and(<[_]>::is_empty) {
            names.remove(0);
        }
        match root.optional("agent", |node| AgentSpec::read(node, folder, &names)) {
            Ok(agent) => config.agent = agent,
            Err(problem) => problems.push(problem),
        }
        if problems.is_empty() { Ok(config) } else { Err(problems) }
    }

    fn read_top_level(root: &Node, folder: &Path, pins: Pins) -> Result<Self, Problem> {
        root.known_format(FORMAT).map_err(|problem| problem.help("upgrade shelter"))?;
        root.only_keys(&KEYS)?;
        let name = identifier(root.require("name")?)?;
        let database = root.get("database");
        database.map(|node| node.only_keys(&["schema", "demo_data", "statement_timeout"])).transpose()?;
        let scripts = |key| {
            let script = |node: &Node| {
                let name = node.filled_text()?;
                Ok(Script { name: name.trim_start_matches("./").to_owned(), path: folder.join(name) })
            };
            let listed = database.map_or(&[][..], |node| node.items_of(key));
            listed.iter().map(|node| PerEngine::read(node, |node, _| script(node))).collect::<Result<_, _>>()
        };
        let timeout = database.and_then(|node| node.get("statement_timeout"));
        let user_claims = UserClaim::read_all(root.items_of("user_claims"))?;
        let claims = names_of(&user_claims);
        let demo_users = root.items_of("demo_users").iter().map(|node| demo_user(node, &claims));
        Ok(Self {
            title: root.optional("title", Node::filled_text)?.unwrap_or(&name).to_owned(),
            name,
            digest: digest(root.json()?),
            schema: scripts("schema")?,
            demo_data: scripts("demo_data")?,
            statement_timeout: timeout
                .map_or(Ok(DEFAULT_STATEMENT_TIMEOUT), |node| duration(node, MAX_STATEMENT_TIMEOUT))?,
            demo_users: demo_users.collect::<Result<_, _>>()?,
            user_claims,
            sign_in_rule: root.optional("may_sign_in", |node| UserRule::read(node, &claims))?,
            auditors: root.optional("auditors", |node| UserRule::read_auditors(node, &claims))?,
            audit_reads: root.optional("audit_reads", Node::flag)?.unwrap_or(true),
            retention: root.optional("retention", Retention::read)?.unwrap_or_default(),
            upstreams: root
                .entries_of("upstreams")?
                .iter()
                .map(|(key, node)| UpstreamSpec::read(key, node, folder))
                .collect::<Result<_, _>>()?,
            pins,
            tools: Vec::new(),
            remote_tools: Vec::new(),
            actions: Vec::new(),
            agent: None,
            place: Place::whole_file(&root.place().file),
        })
    }

    fn declare(
        &mut self,
        section: Section,
        key: &Node,
        node: &Node,
        names: &mut Vec<String>,
    ) -> Result<(), Problem> {
        let name = identifier(key)?;
        if names.contains(&name) {
            return Err(key.problem(format!("there is already a tool `{name}`")));
        }
        names.push(name.clone());
        let claims = &names_of(&self.user_claims);
        match section {
            Section::Tools => {
                node.only_keys(&tool::KEYS)?;
                if node.get("call").is_some() {
                    refuse_keys(node, &["sql", "row_security"], "a tool on an upstream")?;
                    self.remote_tools.push(RemoteTool::read(name, key, node, claims, &self.upstreams)?);
                } else {
                    self.tools.push(ReadTool::read(name, key, node, claims)?);
                }
            }
            Section::Actions => {
                let mut action = Action::read(name, key, node, self)?;
                action.policy.auditors.clone_from(&self.auditors);
                self.actions.push(action);
            }
        }
        Ok(())
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.iter().find(|action| action.name == name)
    }

    /// Every call to an upstream that the file declares.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let of_actions = self.actions.iter().filter_map(Action::remote).flat_map(|effect| effect.calls());
        self.remote_tools.iter().map(|tool| &tool.read.call).chain(of_actions)
    }

    pub fn has_statements(&self) -> bool {
        !self.tools.is_empty() || self.actions.iter().any(|action| action.sql().is_some())
    }

    pub fn may_sign_in(&self, user: &User) -> bool {
        self.sign_in_rule.as_ref().is_none_or(|rule| rule.verdict(user) == Some(true))
    }

    /// An auditor sees every audit row and every proposal. `Policy::may_approve` refuses them.
    pub fn is_auditor(&self, user: &User) -> bool {
        self.auditors.as_ref().is_some_and(|rule| rule.verdict(user) == Some(true))
    }

    pub fn require_agent(&self) -> Result<&AgentSpec, Problem> {
        self.agent.as_ref().ok_or_else(|| self.place.problem("the file has no `agent`"))
    }
}

/// A name that is safe as it stands in SQL, in CEL, in a header and in a metric.
fn identifier(node: &Node) -> Result<String, Problem> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("^[a-z][a-z0-9_]{0,47}$").expect("valid"));
    let name = node.text()?;
    if !SHAPE.is_match(name) {
        let help = "use up to 48 of `a` to `z`, digits and `_`, with a letter first";
        return Err(node.problem(format!("`{name}` cannot be a name")).help(help));
    }
    Ok(name.to_owned())
}

/// `max` is a whole number of minutes.
fn duration(node: &Node, max: Duration) -> Result<Duration, Problem> {
    const MINUTES_A_DAY: u64 = 24 * 60;
    let duration = clock::duration(node.text()?).map_err(|error| node.problem(error.to_string()))?;
    if duration > max {
        let limit = match max.as_secs() / 60 {
            minutes if minutes.is_multiple_of(MINUTES_A_DAY) => format!("{}d", minutes / MINUTES_A_DAY),
            minutes => format!("{minutes}m"),
        };
        return Err(node.problem(format!("this is over the limit of {limit}")));
    }
    Ok(duration.max(Duration::from_millis(1)))
}

fn refuse_keys(node: &Node, keys: &[&str], kind: &str) -> Result<(), Problem> {
    match node.entries()?.iter().find(|(key, _)| key.text().is_ok_and(|key| keys.contains(&key))) {
        Some((key, _)) => {
            Err(key.problem(format!("{kind} has no `{}`, which is for the database", key.text()?)))
        }
        None => Ok(()),
    }
}

fn count(node: &Node, most: usize) -> Result<usize, Problem> {
    match node.whole_number(1)? {
        number if number > most => Err(node.problem(format!("this is over the limit of {most}"))),
        number => Ok(number),
    }
}

fn not_a_regex(node: &Node, error: &regex::Error) -> Problem {
    node.problem("this is not a regular expression")
        .help(error.to_string().lines().last().unwrap_or_default())
}

fn names_of(claims: &[UserClaim]) -> Vec<String> {
    claims.iter().map(|claim| claim.name.clone()).collect()
}
