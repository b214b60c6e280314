//! The definitions of upstream tools as someone accepted them. They are kept in a file beside `shelter.yaml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use badday_files::problem::{Place, Problem};
use badday_files::text::read_text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Config;
use super::call::Call;

const FORMAT: usize = 1;

/// By a tool's name, or a route.
pub type Definitions = BTreeMap<String, Value>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    format: usize,
    pub upstreams: BTreeMap<String, Definitions>,
}

impl Default for Pins {
    fn default() -> Self {
        Self { format: FORMAT, upstreams: BTreeMap::new() }
    }
}

impl Pins {
    pub fn path_beside(file: &Path) -> PathBuf {
        file.with_extension("pins.json")
    }

    pub(super) fn read(path: &Path) -> Result<Self, Problem> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let place = Place::whole_file(&path.display().to_string());
        match serde_json::from_str::<Self>(&read_text(path)?) {
            Ok(pins) if pins.format == FORMAT => Ok(pins),
            Ok(_) => Err(place.problem("this file has a format that is not known").help("upgrade shelter")),
            Err(cause) => Err(place
                .problem(format!("this file cannot be read: {cause}"))
                .help("restore it, or delete it and run `shelter pin`")),
        }
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("maps have text keys") + "\n"
    }

    pub(super) fn of(&self, call: &Call) -> Option<&Value> {
        self.upstreams.get(&call.upstream)?.get(&call.operation)
    }
}

impl Config {
    /// Each call must have its pin, and fit it.
    pub fn check_pins(&self) -> Result<(), Vec<Problem>> {
        let mut problems: Vec<Problem> = self.calls().filter_map(|call| self.check_pin(call).err()).collect();
        let of_actions = self.actions.iter().filter_map(|action| action.remote()).flat_map(|it| it.reads());
        for read in self.remote_tools.iter().map(|tool| &tool.read).chain(of_actions) {
            let pinned =
                self.pins.of(&read.call).filter(|_| read.call.method().is_none() && !read.is_vouched_for);
            if pinned.is_some_and(|tool| tool["annotations"]["readOnlyHint"] != true) {
                let help =
                    "if it changes nothing, add `read_only: true`; otherwise declare it under `actions`";
                let message =
                    "the server does not mark this tool as read-only, and it would run with no approval";
                problems.push(read.call.place.problem(message).help(help));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn check_pin(&self, call: &Call) -> Result<(), Problem> {
        let Some(pinned) = self.pins.of(call) else {
            let is_needed = self.upstreams.iter().any(|it| it.name == call.upstream && it.has_definitions());
            let problem = || call.place.problem("its definition is not pinned").help("run `shelter pin`");
            return if is_needed { Err(problem()) } else { Ok(()) };
        };
        let (schema, given) = (&pinned["inputSchema"], call.argument_names());
        if let Some(known) =
            schema["properties"].as_object().filter(|_| schema["additionalProperties"] != true)
            && let Some(name) = given.iter().find(|name| !known.contains_key(**name))
        {
            return Err(call
                .place
                .problem(format!("this tool takes no argument `{name}`"))
                .suggest(name, known.keys()));
        }
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match required.find(|name| !given.iter().any(|it| it == name)) {
            Some(name) => Err(call
                .place
                .problem(format!("this tool needs the argument `{name}`"))
                .help("give it under `args`")),
            None => Ok(()),
        }
    }
}
