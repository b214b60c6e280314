//! Reads one entry of `suites` in a project file.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use badday_core::{Gate, Node, Place, Problem};
use badday_files::terminal::count;
use badday_record::Settings;

use super::setting;
use crate::selection;
use crate::values::{at_least_one, seconds, share};

const GATE: [&str; 5] =
    ["min_pass_rate", "min_lower_bound", "min_suite_pass_rate", "max_drop", "max_p95_seconds"];

#[derive(Clone)]
pub struct Suite {
    pub name: String,
    pub trials: Option<NonZeroUsize>,
    gate: Gate,
    /// Of each key of its gate.
    places: Vec<(String, Place)>,
    folder: PathBuf,
    entries: Vec<(String, Place)>,
}

impl Suite {
    pub(super) fn read((name, body): &(Node, Node), folder: &Path) -> Result<Self, Problem> {
        if body.is_null() {
            return Err(name.problem("this suite has no `cases`"));
        }
        if let Some(stray) = GATE.into_iter().find_map(|key| body.get(key)) {
            return Err(stray.problem("this condition goes under `gate`"));
        }
        body.only_keys(&["cases", "trials", "gate"])?;
        let entries =
            body.items_of("cases").iter().map(|word| Ok((word.filled_text()?.to_owned(), word.place())));
        let entries: Vec<_> = entries.collect::<Result<_, Problem>>()?;
        if entries.is_empty() {
            return Err(name.problem("this suite has no `cases`"));
        }
        let gate = body.optional("gate", read_gate)?.unwrap_or_default();
        let keys = body.entries_of("gate")?.iter().map(|(key, _)| Ok((key.text()?.to_owned(), key.place())));
        let places = keys.collect::<Result<_, Problem>>()?;
        Ok(Self {
            name: name.filled_text()?.to_owned(),
            trials: setting(body, "trials", at_least_one)?,
            gate,
            places,
            folder: folder.to_owned(),
            entries,
        })
    }

    /// `flag` and `default` are the `min_pass_rate` of the command line and of the project's defaults.
    pub fn gate(&self, flag: Option<f64>, default: Option<f64>) -> Gate {
        let own = self.gate;
        if flag.is_some() {
            return Gate { min_pass_rate: flag, min_lower_bound: None, ..own };
        }
        // A gate that says nothing of passes would let an agent through that never passes.
        let fallback = own
            .min_lower_bound
            .or(own.min_suite_pass_rate)
            .is_none()
            .then_some(Settings::DEFAULT.min_pass_rate);
        Gate { min_pass_rate: own.min_pass_rate.or(default).or(fallback), ..own }
    }

    /// Refuses a gate that no agent could meet with this many trials of a case.
    pub fn require_enough(&self, gate: Gate, trials: usize) -> Result<(), Problem> {
        if gate.passes_needed(trials).is_some() {
            return Ok(());
        }
        let help = format!(
            "even if all pass, it takes {} trials; for a quick run, --min-pass-rate takes its place",
            gate.trials_needed()
        );
        Err(self
            .problem("min_lower_bound", &format!("cannot be reached with {}", count(trials, "trial")))
            .help(help))
    }

    /// About a key that its gate has.
    pub(crate) fn problem(&self, key: &str, complaint: &str) -> Problem {
        let (_, place) = self.places.iter().find(|(known, _)| known == key).expect("the gate has it");
        place.problem(format!("`{key}` {complaint}"))
    }

    /// Its cases, as a command line would name them.
    pub(crate) fn words(&self) -> Result<Vec<PathBuf>, Problem> {
        let each = self.entries.iter().map(|(word, place)| {
            selection::expand(&self.folder, word)
                .map_err(|error| Problem { help: error.help(), ..place.problem(error.to_string()) })
        });
        Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn read_gate(node: &Node) -> Result<Gate, Problem> {
    node.only_keys(&GATE).map_err(|problem| match node.is_map() {
        true => problem,
        false => problem.help("write it like `gate: {min_pass_rate: 0.9}`"),
    })?;
    if let Some((key, _)) = node.entries()?.iter().find(|(_, limit)| limit.is_null()) {
        return Err(key.problem("this condition has no value"));
    }
    let gate = Gate {
        min_pass_rate: setting(node, "min_pass_rate", share)?,
        min_lower_bound: setting(node, "min_lower_bound", share)?,
        min_suite_pass_rate: setting(node, "min_suite_pass_rate", share)?,
        max_drop: setting(node, "max_drop", share)?,
        max_p95_seconds: setting(node, "max_p95_seconds", seconds)?,
    };
    if gate.min_lower_bound == Some(1.0) {
        let problem =
            node.require("min_lower_bound")?.problem("no number of trials brings a lower bound up to 1");
        return Err(problem.help("`min_pass_rate: 1` asks that every trial passes"));
    }
    Ok(gate)
}
