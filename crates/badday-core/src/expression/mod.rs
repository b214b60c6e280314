//! CEL expressions: goals, assertions, claims, guards and computed fields.

mod lookup;
mod names;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use badday_files::cel as library;
pub(crate) use badday_files::cel::MAX_BYTES;
use cel::common::ast::{Expr, operators};
use cel::{ExecutionError, Value};
use regex::Regex;
use serde_json::Value as Json;

use crate::problem::{Problem, suggestion};
use crate::state::{Fields, State};
use crate::yaml::Node;
use lookup::Lookup;
use names::Names;

/// The state is converted anew for each clause, so a longer chain is split no further.
const MOST_CLAUSES: usize = 16;

/// What a variable stands for.
pub(crate) enum Binding<'a> {
    State(&'a State),
    Fields(&'a Fields),
    Text(&'a str),
    Json(Json),
}

pub(crate) struct Clause {
    pub(crate) holds: bool,
    /// Whether it says only how many records a collection has.
    pub(crate) only_counts: bool,
}

/// Why an expression has no value.
#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    /// It reached for a record or an item that is not there.
    Missing(String),
    Null,
    /// It reached for a field that is not there, which may be a misspelling.
    NoField(String),
    Broken(String),
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Missing(cause) | Self::Broken(cause) => out.write_str(cause),
            Self::Null => out.write_str("a value that it needs is null"),
            Self::NoField(field) => write!(out, "there is no field `{field}`"),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Expression {
    source: String,
    program: cel::IdedExpr,
    names: Names,
}

impl Expression {
    /// Compiles `node`, which may use only the given variables and the collections of `state`.
    pub(crate) fn read(node: &Node, variables: &[&str], state: &State) -> Result<Self, Problem> {
        let expression = Self::compile(node, variables)?;
        expression.check_collections(node, state)?;
        let names = &expression.names;
        if let Some(word) = expression.id_meant_as_size() {
            return Err(node
                .problem(format!("`.{word}` would look for a record of that id"))
                .help("write `.size()`"));
        }
        if names.takes_ids_for_records {
            let help = "to walk the records, put `.values()` after the collection";
            return Err(node.problem("this walks a collection's ids, which have no fields").help(help));
        }
        if names.has_positional_lookup {
            let help = "a collection is a map from id to record, and `.values()` gives a list; the last item of a list is at `.size() - 1`";
            return Err(node.problem("this position can never be there").help(help));
        }
        Ok(expression)
    }

    /// As `read`, for a state of unknown shape.
    pub(crate) fn compile(node: &Node, variables: &[&str]) -> Result<Self, Problem> {
        let program = library::compile(node, variables)?;
        Ok(Self { source: node.text()?.trim().to_owned(), names: Names::of(&program), program })
    }

    pub(crate) fn check_collections(&self, node: &Node, state: &State) -> Result<(), Problem> {
        let collections: Vec<&String> = state.collections().map(|(name, _)| name).collect();
        match self.names.collections.iter().find(|name| !collections.contains(name)) {
            Some(name) => {
                Err(node.problem(format!("unknown collection `{name}`")).suggest(name, collections))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn reads_state(&self) -> bool {
        self.names.whole_state || !self.names.collections.is_empty()
    }

    /// A name such as `length`, which after a collection is read as a record's id.
    pub(crate) fn id_meant_as_size(&self) -> Option<&String> {
        self.names.ids.iter().find(|id| ["length", "size", "count"].contains(&id.as_str()))
    }

    /// The names that it reads with a dot straight from a collection.
    pub(crate) fn dotted_ids(&self) -> &BTreeSet<String> {
        &self.names.ids
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// The fields that it reads with a dot.
    pub(crate) fn fields(&self) -> &BTreeSet<String> {
        &self.names.fields
    }

    /// The fields that it reads straight from `variable`.
    pub(crate) fn fields_of(&self, variable: &str) -> impl Iterator<Item = &String> {
        self.names.selections.iter().filter(move |(of, _)| of == variable).map(|(_, field)| field)
    }

    /// Whether it is surely false when something that it reaches for is absent. Under a negation or
    /// a filter, the absence may be just what its author wanted.
    pub(crate) fn needs(&self, absent: &Failure) -> bool {
        static NEGATES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"![^=]|\?|==\s*false").expect("valid"));
        static SIFTS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"!=|\.(?:all|filter|map|exists_one)\s*\(").expect("valid"));
        let is_record = matches!(absent, Failure::Missing(_));
        !NEGATES.is_match(&self.source) && (is_record || !SIFTS.is_match(&self.source))
    }

    /// `bind` is asked only for the variables that the expression uses.
    pub(crate) fn evaluate<'a>(&self, bind: impl Fn(&str) -> Binding<'a>) -> Result<Json, Failure> {
        self.evaluate_part(&self.program, bind)
    }

    /// For each operand of its outermost `&&`, whether that is true.
    pub(crate) fn test_clauses<'a>(&self, bind: impl Fn(&str) -> Binding<'a>) -> Vec<Clause> {
        let (mut open, mut clauses) = (vec![&self.program], Vec::new());
        while let Some(part) = open.pop() {
            match &part.expr {
                Expr::Call(call)
                    if call.func_name == operators::LOGICAL_AND
                        && clauses.len() + open.len() < MOST_CLAUSES =>
                {
                    open.extend(&call.args);
                }
                _ => clauses.push(Clause {
                    holds: self.evaluate_part(part, &bind) == Ok(Json::Bool(true)),
                    only_counts: names::is_count(part),
                }),
            }
        }
        clauses
    }

    fn evaluate_part<'a>(
        &self,
        part: &cel::IdedExpr,
        bind: impl Fn(&str) -> Binding<'a>,
    ) -> Result<Json, Failure> {
        let used = self.names.variables.iter().map(String::as_str);
        let bindings: Vec<(&str, Binding)> = used
            .filter(|name| !library::BUILT_IN_NAMES.contains(name))
            .map(|name| (name, bind(name)))
            .collect();
        let variables = bindings.iter().map(|(name, binding)| {
            let value = match binding {
                Binding::State(state) => self.needed_part(name, state),
                Binding::Fields(fields) => library::from_fields(fields),
                Binding::Text(text) => library::from_text(text),
                Binding::Json(json) => library::from_json(json),
            };
            (*name, value)
        });
        let value = library::evaluate(part, variables).map_err(|error| match error {
            library::EvaluationError::OverBudget => Failure::Broken(error.to_string()),
            library::EvaluationError::Execution(error) => self.failure(error),
        })?;
        value.json().map_err(|error| Failure::Broken(error.to_string()))
    }

    pub(crate) fn test<'a>(&self, bind: impl Fn(&str) -> Binding<'a>) -> Result<bool, Failure> {
        let value = self.evaluate(bind)?;
        value.as_bool().ok_or_else(|| Failure::Broken("it gives neither true nor false".to_owned()))
    }

    fn needed_part<'a>(&self, variable: &str, state: &'a State) -> library::Operand<'a> {
        let is_needed = |name: &String| self.names.whole_state || self.names.collections.contains(name);
        if !state.observed().is_empty() {
            let needed = state.observed().iter().filter(|(name, _)| is_needed(name));
            return library::map(needed.map(|(name, seen)| (name, library::from_json(seen))));
        }
        let needed = state.collections().filter(|(name, _)| is_needed(name));
        library::map(needed.map(|(name, records)| match self.names.walks(variable, name) {
            true => {
                (name, library::map(records.iter().map(|(id, record)| (id, library::from_fields(record)))))
            }
            false => (name, Box::new(Lookup(records)) as _),
        }))
    }

    fn failure(&self, error: ExecutionError) -> Failure {
        match error {
            ExecutionError::NoSuchKey(key) if self.names.fields.contains(&*key) => {
                Failure::NoField(key.to_string())
            }
            ExecutionError::NoSuchKey(key) => Failure::Missing(format!("there is no `{key}`")),
            ExecutionError::IndexOutOfBounds(_) => Failure::Missing("a list is too short".to_owned()),
            ExecutionError::NoSuchOverload(call)
                if call.argument_types().iter().any(|name| name == "null_type") =>
            {
                Failure::Null
            }
            ExecutionError::UnexpectedType { got, .. } if got == "null_type" => Failure::Null,
            ExecutionError::ValuesNotComparable(a, b)
            | ExecutionError::UnsupportedBinaryOperator(_, a, b)
                if a == Value::Null || b == Value::Null =>
            {
                Failure::Null
            }
            ExecutionError::UnsupportedBinaryOperator(_, Value::Int(_), Value::Float(_))
            | ExecutionError::UnsupportedBinaryOperator(_, Value::Float(_), Value::Int(_)) => {
                Failure::Broken(
                    "CEL does not mix whole numbers and fractions; convert one with `double()`".to_owned(),
                )
            }
            ExecutionError::UndeclaredReference(name)
                if library::COMMON_FUNCTIONS.contains(&name.as_str()) =>
            {
                Failure::Broken(format!("`{name}` does not take these arguments"))
            }
            ExecutionError::UndeclaredReference(name) => Failure::Broken(format!(
                "unknown function `{name}`; {}",
                suggestion(&name, library::COMMON_FUNCTIONS)
            )),
            // The library prints a map whole, and in another order each time.
            other => Failure::Broken(match other.to_string().split_once("Map(Map {") {
                Some((start, _)) => format!("{start}a map"),
                None => other.to_string(),
            }),
        }
    }
}
