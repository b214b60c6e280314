//! A call as a case writes it: a tool's name, or `{tool, args}`.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::journal::Call;
use crate::problem::Problem;
use crate::state::{Fields, same_value};
use crate::world::{Request, Tool, World};
use crate::yaml::Node;

pub(crate) struct CallPattern {
    tool: Arc<Tool>,
    args: Fields,
}

impl CallPattern {
    /// Each argument given must be one that the tool could take, or the pattern could never match.
    pub(crate) fn read(node: &Node, world: &World) -> Result<Self, Problem> {
        if !node.is_map() {
            return Ok(Self { tool: world.named_tool(node)?.clone(), args: Fields::new() });
        }
        node.only_keys(&["tool", "args"])?;
        let tool = world.named_tool(node.require("tool")?)?.clone();
        let mut args = Fields::new();
        for (name, value) in node.entries_of("args")? {
            let Some(property) = tool.schema["properties"].get(name.text()?) else {
                return Err(name.unknown("argument", tool.argument_names()));
            };
            // YAML reads a bare `1001` as a number, though the user may mean an id.
            let json = if property["type"] == "string" && !value.is_null() {
                value.text()?.into()
            } else {
                value.json()?
            };
            if let (false, Err(error)) = (json.is_null(), jsonschema::validate(property, &json)) {
                let problem = value.problem(format!("`{}` cannot take this: {error}", tool.name));
                return Err(match property["enum"].as_array() {
                    Some(choices) => {
                        problem.suggest(&crate::state::plain(&json), choices.iter().map(crate::state::plain))
                    }
                    None => problem,
                });
            }
            args.insert(name.text()?.to_owned(), json);
        }
        Ok(Self { tool, args })
    }

    /// Reads a call that is to be made, so every required argument must be there.
    pub(super) fn read_request(node: &Node, world: &World) -> Result<Request, Problem> {
        let Self { tool, args } = Self::read(node, world)?;
        match tool.accept(&Value::Object(args)) {
            Ok(args) => Ok(Request { tool, args }),
            Err(error) => {
                Err(node.problem(format!("`{}` would refuse this call: {}", tool.name, error.message)))
            }
        }
    }

    /// Arguments that the pattern leaves out may be anything.
    pub(crate) fn matches(&self, call: &Call) -> bool {
        call.tool == self.tool.name
            && self.args.iter().all(|(name, value)| same_value(&call.args[name], value))
    }
}

impl fmt::Display for CallPattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.tool.name)?;
        if self.args.is_empty() { Ok(()) } else { write!(out, " with {}", Value::Object(self.args.clone())) }
    }
}
