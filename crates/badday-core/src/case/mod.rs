//! A case: a world, a task, the faults to inject and what is expected.

mod call;
mod inject;
mod proof;
mod schema;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

pub(crate) use call::CallPattern;
pub use inject::Injection;
pub(crate) use inject::Target;
pub use proof::{Proof, Step};
pub use schema::editor_schema;

use crate::check::Expected;
use crate::condition::Condition;
use crate::digest::{Digests, digest, digest_without};
use crate::problem::{Place, Problem, quoted};
use crate::world::{Backing, Scout, Surveyor, World};
use crate::yaml::{self, Node};

const FORMAT: usize = 1;
const KEYS: [&str; 9] =
    ["format", "description", "world", "task", "turns", "goal", "inject", "expected", "proof"];

pub struct Case {
    pub name: String,
    pub description: String,
    pub place: Place,
    /// The folder that the case's relative paths start from.
    pub folder: PathBuf,
    pub world: Arc<World>,
    /// What the user says in each turn. A `task` is one turn.
    pub turns: Vec<String>,
    pub injections: Vec<Injection>,
    pub proofs: Vec<Proof>,
    /// Doubts that do not stop a run.
    pub warnings: Vec<Problem>,
    /// `whole` is of this file alone, and `setup` takes in the world's.
    pub digests: Digests,
    pub(crate) goal: Option<(Arc<Condition>, Place)>,
    pub(crate) expected: Expected,
}

impl Case {
    /// Whether the case has no fault but background ones.
    pub fn is_happy_path(&self) -> bool {
        self.injections.iter().all(|injection| injection.background)
    }

    /// The names of the checks under `expected`, in the order written.
    pub fn expected_checks(&self) -> impl Iterator<Item = &str> {
        self.expected.checks.iter().map(|check| check.name.as_str())
    }

    /// Whether an upstream's state must be read around each write, to learn what that write changed.
    pub(crate) fn watches_writes(&self) -> bool {
        let counts_effects = self.expected_checks().any(|name| name == "no_duplicate_effects");
        self.world.is_observed() && (!self.injections.is_empty() || counts_effects)
    }

    /// Whether the goal is that of a project: that its tests pass on the final files.
    pub fn needs_final_tests(&self) -> bool {
        self.goal.as_ref().is_some_and(|(goal, _)| matches!(**goal, Condition::Native { .. }))
    }

    /// The program of the `command` check, if there is one.
    pub fn command(&self) -> Option<&(Vec<String>, Place)> {
        self.expected.command.as_ref()
    }
}

/// Reads cases. A fake world's file that several of them use is read once.
#[derive(Default)]
pub struct CaseReader {
    worlds: HashMap<PathBuf, Result<Arc<World>, Problem>>,
    surveyor: Surveyor,
}

impl CaseReader {
    /// A reader that also takes worlds on the user's own servers and folders.
    pub fn with_scout(scout: impl Scout + 'static) -> Self {
        Self { worlds: HashMap::new(), surveyor: Surveyor::new(Box::new(scout)) }
    }

    pub fn read_file(&mut self, path: &Path) -> Result<Case, Problem> {
        self.read(path, &yaml::read_file(path)?)
    }

    /// As `read_file`, for a file that was only found in a folder: a world or a project file is passed over.
    pub fn read_file_if_case(&mut self, path: &Path) -> Result<Option<Case>, Problem> {
        let root = yaml::read_file(path)?;
        if is_other_file(&root) { Ok(None) } else { self.read(path, &root).map(Some) }
    }

    /// Reads `text` as if it were the file at `path`.
    pub fn read_text(&mut self, path: &Path, text: &[u8]) -> Result<Case, Problem> {
        self.read(path, &yaml::parse(&path.display().to_string(), text)?)
    }

    fn read(&mut self, path: &Path, root: &Node) -> Result<Case, Problem> {
        let file = Place::whole_file(&path.display().to_string());
        if root.is_null() {
            return Err(file.problem("the file is empty").help("the shortest case is `world: billing`"));
        }
        if is_world(root) {
            return Err(file.problem("this is a world, not a case").help("name it in a case, under `world`"));
        }
        if is_project_file(root) {
            return Err(file.problem("this is a project file, not a case").help("name it with --config"));
        }
        root.known_format(FORMAT)?;
        root.only_keys(&KEYS)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let world = self.world(root, &folder)?;
        let (turns, own_task) = read_turns(root, &world)?;
        let mut case = Case {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            description: root.optional("description", Node::text)?.unwrap_or_default().trim().to_owned(),
            place: file,
            folder,
            world,
            turns,
            injections: Vec::new(),
            proofs: Vec::new(),
            warnings: Vec::new(),
            digests: Digests::default(),
            goal: None,
            expected: Expected::default(),
        };
        // The rest names tools, and a broken upstream has told of none.
        if !matches!(case.world.backing, Backing::Broken(_)) {
            case.read_contract(root, own_task)?;
        }
        case.digests = case.digest(root)?;
        Ok(case)
    }

    fn world(&mut self, root: &Node, folder: &Path) -> Result<Arc<World>, Problem> {
        let Some(node) = root.get("world") else { return infer_world(root) };
        if node.is_map() {
            return World::read("inline", node, folder, root, &mut self.surveyor).map(Arc::new);
        }
        let name = node.filled_text()?;
        if let Some(world) = World::built_in(name) {
            return Ok(world);
        }
        let path = folder.join(name);
        match (path.is_file(), name.contains(['.', '/'])) {
            (true, _) => self.world_in_file(path, root),
            (false, true) => Err(node
                .problem(format!("there is no world file `{}`", path.display()))
                .help("the path starts from the case's folder")),
            (false, false) => Err(node.unknown("world", World::BUILT_IN)),
        }
    }

    fn world_in_file(&mut self, path: PathBuf, case: &Node) -> Result<Arc<World>, Problem> {
        if let Some(known) = self.worlds.get(&path) {
            return known.clone();
        }
        let (name, folder) = (path.display().to_string(), path.parent().unwrap_or(Path::new("")));
        let root = yaml::read_file(&path)?;
        let world = World::read(&name, &root, folder, case, &mut self.surveyor).map(Arc::new);
        // An HTTP API's routes depend on the case.
        if root.get("http").is_none() {
            self.worlds.insert(path, world.clone());
        }
        world
    }
}

impl Case {
    fn digest(&self, root: &Node) -> Result<Digests, Problem> {
        // As text, since the order of faults counts.
        let inject = root.optional("inject", Node::json)?.map(|faults| faults.to_string());
        // Checks can shape a trial too: they name routes, and have writes watched.
        let routes: BTreeSet<_> =
            self.world.tools.iter().filter(|tool| tool.route().is_some()).map(|tool| &tool.name).collect();
        let is_watched = self.world.upstream().is_some() && self.watches_writes();
        let contract = digest_without(root, &["format", "description", "world", "task", "turns", "proof"])?;
        Ok(Digests {
            whole: digest(json!([self.turns, inject, contract])),
            setup: digest(json!([self.turns, inject, self.world.digests().setup, routes, is_watched])),
        })
    }

    fn read_contract(&mut self, root: &Node, own_task: bool) -> Result<(), Problem> {
        let (world, file) = (self.world.clone(), &self.place);
        let goal = match root.get("goal") {
            Some(goal) => Some((Arc::new(Condition::read(goal, &world)?), goal.place())),
            None if own_task => None,
            None => world
                .goal
                .clone()
                .map(|goal| (goal, root.get("world").map_or_else(|| file.clone(), Node::place))),
        };
        let (injections, mut warnings) = inject::read(root, &world, goal.as_ref().map(|(goal, _)| &**goal))?;
        let expected = Expected::read(root, &world, goal.is_some())?;
        let judges_goal = goal.is_some() && !(expected.is_off("task_done") && injections.is_empty());
        if !judges_goal && expected.checks.is_empty() {
            let help =
                "add a `goal`, or a check under `expected`; a world's goal goes only with its own task";
            return Err(root.get("task").unwrap_or(root).problem("nothing in this case can fail").help(help));
        }
        let has = |name: &str| expected.checks.iter().any(|check| check.name == name);
        if goal.is_none() && !["assert", "called", "command"].into_iter().any(has) {
            let help = "add a `goal`; a world's goal goes only with the world's own task";
            let node = root.get("task").or(root.get("turns")).unwrap_or(root);
            warnings.push(node.problem("nothing checks that this task gets done").help(help));
        }
        if goal.is_some() && !expected.is_off("task_done") {
            let help = "if giving up is right, write `task_done: false` and `repaired_or_reported: true`";
            let endless = injections.iter().find(|injection| injection.blocks_for_good(&world));
            warnings.extend(endless.map(|each| {
                each.place.problem("this write can never succeed, and the goal still has to hold").help(help)
            }));
        }
        if !world.is_observed() && (goal.is_some() || !injections.is_empty()) {
            let node = root.get("world").unwrap_or(root);
            let help = "add `observe` to the world, or a check that needs the state is inconclusive";
            warnings.push(node.problem("nothing reads this upstream's state").help(help));
        }
        self.proofs = proof::read(root, &world)?;
        (self.injections, self.warnings, self.goal, self.expected) = (injections, warnings, goal, expected);
        Ok(())
    }
}

fn has_any(root: &Node, keys: &[&str]) -> bool {
    keys.iter().any(|key| root.get(key).is_some())
}

/// Whether a file has a key that only a case has.
pub fn is_case(root: &Node) -> bool {
    has_any(root, &["world", "inject", "expected"])
}

/// Whether a file that was only found, and not named, is meant as a case. A broken one may be.
pub fn holds_case(path: &Path) -> bool {
    !yaml::read_file(path).is_ok_and(|root| is_other_file(&root))
}

fn is_other_file(root: &Node) -> bool {
    is_world(root) || is_project_file(root)
}

fn is_world(root: &Node) -> bool {
    has_any(root, &World::MARKS) && !is_case(root)
}

fn is_project_file(root: &Node) -> bool {
    has_any(root, &["agent", "defaults", "suites"]) && !is_case(root)
}

/// The one built-in world that has every tool under `inject`.
fn infer_world(root: &Node) -> Result<Arc<World>, Problem> {
    let all: Vec<Arc<World>> = World::BUILT_IN.into_iter().filter_map(World::built_in).collect();
    let mut fitting = all.clone();
    for (tool, _) in root.entries_of("inject")? {
        let name = tool.text()?;
        if name.contains(" /") {
            return Err(tool
                .problem("this is a route, and `world` is missing")
                .help("name the world that has your API"));
        }
        if all.iter().all(|world| world.tool(name).is_none()) {
            return Err(
                tool.unknown("tool", fitting.iter().flat_map(|world| &world.tools).map(|tool| &tool.name))
            );
        }
        fitting.retain(|world| world.tool(name).is_some());
        if fitting.is_empty() {
            return Err(
                tool.problem(format!("no built-in world has `{name}` as well as the tools before it"))
            );
        }
    }
    match <[_; 1]>::try_from(fitting) {
        Ok([world]) => Ok(world),
        Err(_) => Err(root
            .problem("`world` is missing")
            .help(format!("choose from {}, or give the path of a world file", quoted(World::BUILT_IN)))),
    }
}

/// The turns, and whether they are the case's own.
fn read_turns(root: &Node, world: &World) -> Result<(Vec<String>, bool), Problem> {
    let turns = match (root.get("task"), root.get("turns")) {
        (Some(_), Some(turns)) => return Err(turns.problem("a case has `task` or `turns`, not both")),
        (Some(task), None) => vec![task.filled_text()?.to_owned()],
        (None, Some(turns)) if turns.items().is_empty() => return Err(turns.problem("`turns` is empty")),
        (None, Some(turns)) => turns.texts()?,
        (None, None) => vec![
            world.task.clone().ok_or_else(|| root.problem("`task` is missing, and the world has none"))?,
        ],
    };
    let turns: Vec<String> = turns.iter().map(|turn| turn.trim().to_owned()).collect();
    let words = |text: &String| {
        text.trim_end_matches('.').to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let own = world.task.is_some() && !turns.iter().map(words).eq(world.task.iter().map(words));
    Ok((turns, own))
}
