//! The parts of a call to an upstream, with slots such as `{args.id}` that the server fills in.

use std::sync::LazyLock;

use badday_files::problem::Problem;
use badday_files::yaml::Node;
use regex::Regex;
use serde_json::Value;

use super::users::user_fields;
use crate::exact::{Json, Record, object_text, plain_text};
use crate::user::User;

/// It stands for a credential in what an upstream gave.
pub const MASK: &str = "[secret]";

/// Other braces are text, as in a GraphQL query.
static SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(?:(\w+)\.(\w+)|nonce)\}").expect("valid"));

/// What the slots and rules of one call may name.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub(super) parameters: &'a [String],
    pub(super) claims: &'a [String],
    /// The fields of the state, where there is an approval. `approver` and `nonce` are known then too.
    pub(super) approved: Option<StateFields<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum StateFields<'a> {
    Any,
    Only(&'a [String]),
}

/// What slots stand for.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub arguments: &'a Record,
    pub user: &'a User,
    pub approved: Option<Approved<'a>>,
}

#[derive(Clone, Copy)]
pub struct Approved<'a> {
    pub approver: &'a User,
    pub nonce: &'a str,
    pub state: &'a Record,
}

/// Its text is for the model, and quotes no value.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FillError {
    #[error("`{0}` has no value.")]
    Missing(String),
    #[error("A value cannot stand in a path: it is empty, or has `.` or `..` as a segment.")]
    Path,
    #[error("An item of a list that is joined with commas has a comma of its own.")]
    Comma,
    #[error("`{0}` held a credential, which was masked, so it cannot be sent back.")]
    Masked(String),
    #[error("A value cannot stand in a header.")]
    Header,
    #[error("A number has more digits than can be sent to an MCP server.")]
    WideNumber,
}

pub(super) enum Piece {
    Text(String),
    /// The variable and its field. `nonce` has none.
    Slot(String, String),
}

pub(super) struct Text(pub(super) Vec<Piece>);

/// JSON with slots. Text that is one slot and nothing else gives that value, with its own type.
pub(super) enum Shape {
    Literal(String),
    Text(Text),
    List(Vec<Shape>),
    Map(Vec<(String, Shape)>),
}

impl Names<'_> {
    pub(super) fn variables(self) -> &'static [&'static str] {
        if self.approved.is_some() {
            &["args", "user", "approver", "state", "nonce"]
        } else {
            &["args", "user"]
        }
    }

    pub(super) fn check(self, node: &Node, variable: &str, field: &str) -> Result<(), Problem> {
        let known = match (variable, self.approved) {
            ("args", _) => self.parameters.to_vec(),
            ("user", _) | ("approver", Some(_)) => user_fields(self.claims),
            ("state", Some(StateFields::Only(fields))) => fields.to_vec(),
            ("state" | "nonce", Some(_)) => return Ok(()),
            _ => {
                return Err(node
                    .problem(format!("`{variable}` is not known here"))
                    .suggest(variable, self.variables()));
            }
        };
        if known.iter().any(|name| name == field) {
            return Ok(());
        }
        Err(node.problem(format!("`{variable}` has no `{field}`")).suggest(field, known))
    }
}

impl Values<'_> {
    /// As JSON text. None for an optional argument that was left out.
    fn get(self, variable: &str, field: &str) -> Result<Option<String>, FillError> {
        let of = |user: &User| user.fields().get(field).map(Value::to_string);
        let found = match (variable, self.approved) {
            ("args", _) => {
                return Ok(self.arguments.written(field).filter(|it| *it != "null").map(str::to_owned));
            }
            ("user", _) => of(self.user),
            ("approver", Some(approved)) => of(approved.approver),
            ("state", Some(approved)) => approved.state.written(field).map(str::to_owned),
            (_, approved) => approved.map(|approved| Value::from(approved.nonce).to_string()),
        };
        if variable == "state" && found.as_ref().is_some_and(|text| text.contains(MASK)) {
            return Err(FillError::Masked(format!("state.{field}")));
        }
        // Left out, a user's claim or a version would no longer narrow the call.
        let found =
            found.filter(|text| text != "null" && (variable == "state" || !matches!(&**text, "\"\"" | "[]")));
        found.map(Some).ok_or_else(|| FillError::Missing(format!("{variable}.{field}")))
    }
}

impl Text {
    pub(super) fn read(node: &Node, text: &str, names: Names) -> Result<Self, Problem> {
        let (mut pieces, mut end) = (Vec::new(), 0);
        for slot in SLOT.captures_iter(text) {
            let [variable, field] =
                [(1, "nonce"), (2, "")].map(|(at, or)| slot.get(at).map_or(or, |it| it.as_str()));
            names.check(node, variable, field)?;
            pieces.push(Piece::Text(text[end..slot.get_match().start()].to_owned()));
            pieces.push(Piece::Slot(variable.to_owned(), field.to_owned()));
            end = slot.get_match().end();
        }
        pieces.push(Piece::Text(text[end..].to_owned()));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(Self(pieces))
    }

    pub(super) fn slots(&self) -> Vec<(&str, &str)> {
        let slots = self.0.iter().filter_map(|piece| match piece {
            Piece::Slot(variable, field) => Some((variable.as_str(), field.as_str())),
            Piece::Text(_) => None,
        });
        slots.collect()
    }

    /// Each value passes through `escape`.
    pub(super) fn fill(
        &self,
        values: Values,
        escape: impl Fn(String) -> Result<String, FillError>,
    ) -> Result<String, FillError> {
        let fill = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Slot(variable, field) => {
                escape(values.get(variable, field)?.as_deref().map(joined).transpose()?.unwrap_or_default())
            }
        };
        self.0.iter().map(fill).collect()
    }
}

impl Shape {
    pub(super) fn read(node: &Node, names: Names) -> Result<Self, Problem> {
        if node.is_map() {
            let entries = node.entries()?;
            if let [(key, value)] = entries
                && value.is_null()
                && SLOT.is_match(&format!("{{{}}}", key.text()?))
            {
                return Err(key
                    .problem("this is read as a map")
                    .help("put quotes around text that starts with `{`"));
            }
            let entry = |(key, value): &(Node, Node)| Ok((key.text()?.to_owned(), Self::read(value, names)?));
            return entries.iter().map(entry).collect::<Result<_, _>>().map(Self::Map);
        }
        if node.is_list() {
            return node
                .items()
                .iter()
                .map(|item| Self::read(item, names))
                .collect::<Result<_, _>>()
                .map(Self::List);
        }
        Ok(match node.json()? {
            Value::String(text) => Self::Text(Text::read(node, &text, names)?),
            other => Self::Literal(other.to_string()),
        })
    }

    pub(super) fn slots(&self) -> Vec<(&str, &str)> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Text(text) => text.slots(),
            Self::List(items) => items.iter().flat_map(Self::slots).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(_, shape)| shape.slots()).collect(),
        }
    }

    /// As JSON text, so that each number keeps its digits. An optional argument with no value is left out, and so is a
    /// list or a map that held nothing else.
    pub(super) fn fill(&self, values: Values) -> Result<Option<String>, FillError> {
        Ok(match self {
            Self::Literal(text) => Some(text.clone()),
            Self::Text(text) => match &text.0[..] {
                [Piece::Slot(variable, field)] => values.get(variable, field)?,
                _ => Some(Value::from(text.fill(values, Ok)?).to_string()),
            },
            Self::List(shapes) => {
                let items = shapes.iter().filter_map(|item| item.fill(values).transpose()).collect::<Result<
                    Vec<_>,
                    _,
                >>(
                )?;
                (shapes.is_empty() || !items.is_empty()).then(|| format!("[{}]", items.join(",")))
            }
            Self::Map(entries) => {
                let mut members = Vec::new();
                for (name, shape) in entries {
                    members.extend(shape.fill(values)?.map(|value| (name.as_str(), value)));
                }
                (entries.is_empty() || !members.is_empty()).then(|| object_text(members))
            }
        })
    }

    /// For a whole body, query or set of arguments, which is never left out.
    pub(super) fn fill_whole(&self, values: Values) -> Result<String, FillError> {
        Ok(self
            .fill(values)?
            .unwrap_or_else(|| if matches!(self, Self::List(_)) { "[]" } else { "{}" }.to_owned()))
    }
}

/// A value as text. A list has commas between its items.
pub(super) fn joined(json: &str) -> Result<String, FillError> {
    let Json::Array(items) = Json::of(json) else { return Ok(plain_text(json)) };
    let items: Vec<String> = items.iter().map(|item| plain_text(item.get())).collect();
    if items.iter().any(|item| item.contains(',')) { Err(FillError::Comma) } else { Ok(items.join(",")) }
}
