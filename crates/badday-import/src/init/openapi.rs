//! Writes a world and first cases from an API's OpenAPI document.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use badday_core::{Host, Kind, OpenApi, Pattern, Place, Problem, Route, flow, kind_of, scalar};
use badday_files::system::is_loopback;
use badday_files::terminal::{clean, count};
use serde_json::{Map, json};

use super::draft::{WORLD_FILE, cases, path_to_current_folder};
use super::routes::InferredRoute;
use super::tool::Role;

/// Each is read twice for every write, and one that fails makes the trial an error.
const MOST_OBSERVERS: usize = 5;
/// OpenAI's limit.
const MOST_FOR_A_MODEL: usize = 128;
/// A guessed port might be some other program's.
const UNKNOWN_URL: &str = "${API_URL}";

pub struct ApiDraft {
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// What the user should know of them.
    pub notes: Vec<String>,
}

impl ApiDraft {
    /// The files are to go in `folder`. With any `wanted`, only the routes whose paths match one are drafted.
    pub fn new(document: &Path, wanted: &[String], folder: &Path) -> Result<Self, Problem> {
        let api = OpenApi::read(document, Route::is_valid)?;
        let patterns: Vec<Pattern> =
            wanted.iter().map(|it| Pattern::new(&it.replace('{', "[{]").replace('}', "[}]"))).collect();
        let all: Vec<InferredRoute> = api.endpoints.iter().map(|it| InferredRoute::about(it)).collect();
        let fits = |pattern: &Pattern, route: &InferredRoute| {
            [&route.endpoint.route, route.path, &route.path[api.base_path.len()..]]
                .iter()
                .any(|it| pattern.matches(it))
        };
        if let Some(at) = patterns.iter().position(|pattern| !all.iter().any(|route| fits(pattern, route))) {
            let problem = Place::whole_file(&document.display().to_string())
                .problem(format!("no route matches `{}`", wanted[at]));
            return Err(
                problem.help(format!("give a path such as `{}`, where `*` stands for any text", all[0].path))
            );
        }
        let is_wanted =
            |route: &InferredRoute| patterns.is_empty() || patterns.iter().any(|it| fits(it, route));
        let routes: Vec<InferredRoute> = all.into_iter().filter(is_wanted).collect();
        let main = routes.iter().rev().max_by_key(|route| interest(route, &routes)).expect("it has a route");
        let task = format!("Call {} with these arguments: {}", main.endpoint.route, main.example());
        let world = format!(
            "format: 1\n\n{}\n# guess: write what a user would really ask, and a goal that holds once it is done.\n\
             task: {}\n# goal: after != before\n\n{}\n{}",
            http_section(&api, &path_to_current_folder(folder).join(document)),
            scalar(&task),
            observe_section(&routes, main),
            tools_section(&routes),
        );
        let cases = cases(&main.endpoint.route, &main.endpoint.function, |role| {
            main.has(role) && role != Role::Batch
        });
        let notes = [
            Some(format!("Faults really happen to the API's data. {} must lead to a copy that you can reset.", if world.contains(UNKNOWN_URL) { "The variable API_URL" } else { "The world's `url`" })),
            (routes.len() > MOST_FOR_A_MODEL).then(|| {
                format!("The world has {} routes, and many models take {MOST_FOR_A_MODEL}. For --model, choose some with --route.", routes.len())
            }),
            api.skipped.first().filter(|_| wanted.is_empty()).map(|first| {
                format!("Left out: {} that no route can express, such as {}.", count(api.skipped.len(), "path"), clean(first))
            }),
        ];
        Ok(Self {
            files: [vec![(WORLD_FILE.to_owned(), world)], cases].concat(),
            notes: notes.into_iter().flatten().collect(),
        })
    }
}

/// Higher for a route that makes better first cases: one that adds a record which can then be seen.
fn interest(route: &InferredRoute, all: &[InferredRoute]) -> impl Ord + use<> {
    let listing = all.iter().find(|other| other.lists(route));
    (
        route.kind == Kind::Write,
        route.method == "POST",
        listing.map(|listing| !listing.needs_arguments()),
        !route.path.contains("/admin"),
        route.needs_arguments(),
        Reverse((route.path.matches('/').count(), route.path.to_owned())),
    )
}

fn http_section(api: &OpenApi, document: &Path) -> String {
    let mut text = format!("http:\n  openapi: {}\n", scalar(&document.to_string_lossy()));
    let origin = api.server.as_ref().map(|server| server.origin().ascii_serialization());
    let host = origin.as_deref().and_then(|origin| Host::parse(origin).ok());
    text.extend(host.map(|host| {
        format!("  host: {}  # guess: what the agent's own code calls\n", scalar(&host.to_string()))
    }));
    let url =
        origin.filter(|_| api.server.as_ref().is_some_and(is_loopback)).unwrap_or(UNKNOWN_URL.to_owned());
    text += &format!("  url: {}  # a copy of the API that faults may change, with no path\n", scalar(&url));
    if let Some((header, word)) = &api.credential {
        let headers = flow(&json!({header: format!("{word}${{API_KEY}}")}));
        text += &format!("  # headers: {headers}  # observers and --model have no other credential\n");
    }
    text
}

fn observe_section(routes: &[InferredRoute], main: &InferredRoute) -> String {
    let mut listings: Vec<&InferredRoute> =
        routes.iter().filter(|it| routes.iter().any(|write| it.lists(write))).collect();
    listings.sort_by_cached_key(|it| {
        let grows = routes.iter().any(|write| write.method == "POST" && write.path == it.path);
        (
            !it.lists(main),
            it.needs_arguments(),
            it.path.contains("/admin"),
            !grows,
            it.path.matches('/').count(),
        )
    });
    let is_ready =
        |at: usize| listings.get(at).is_some_and(|it| at < MOST_OBSERVERS && !it.needs_arguments());
    let mut text = match (is_ready(0), listings.is_empty()) {
        (true, _) => "# guess: these show all that the task changes. Each reads one page, so ask for a large one under `args`.\nobserve:\n",
        (false, false) => "# Checks that need the state are inconclusive until one of these has real `args`:\n# observe:\n",
        (false, true) => super::draft::NO_OBSERVER,
    }
    .to_owned();
    let mut names = HashSet::new();
    for (at, listing) in listings.iter().enumerate() {
        let plain: String =
            listing.resource().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let stem = if plain.starts_with(char::is_alphabetic) { plain } else { format!("list{plain}") };
        let name = if names.insert(stem.clone()) { stem } else { format!("{stem}_{}", at + 1) };
        text += &format!(
            "{}  {name}: {}\n",
            if is_ready(0) && is_ready(at) { "" } else { "#" },
            flow(&listing.observer())
        );
    }
    text
}

fn tools_section(routes: &[InferredRoute]) -> String {
    let lines = routes.iter().map(|route| {
        let kind = (kind_of(&route.endpoint.route) != Some(route.kind))
            .then(|| ("kind".to_owned(), json!(route.kind)));
        let roles = route.roles.iter().map(|(role, place)| (role.key().to_owned(), place.clone()));
        let entry: Map<_, _> = kind.into_iter().chain(roles).collect();
        let note = if entry.is_empty() { "" } else { "  # guess" };
        format!("  {}: {}{note}\n", scalar(&route.endpoint.route), flow(&entry.into()))
    });
    ["# --model is offered each of these. Delete those that your agent should not have.\ntools:\n".to_owned()]
        .into_iter()
        .chain(lines)
        .collect()
}
