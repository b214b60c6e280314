//! The tools as a model is shown them, and the way back from its calls.
//!
//! A provider refuses a whole request for one name or schema. What it takes is left exactly as it is.

mod keywords;
mod names;
mod root;
mod schema;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use crate::{ToolCall, ToolSpec};
pub(crate) use names::accepted_name;
pub use names::accepted_names;
pub use schema::accepted_schema;

pub(crate) struct Offer {
    tools: Vec<ToolSpec>,
    /// In the same order.
    originals: Vec<Original>,
}

struct Original {
    name: String,
    /// Each argument that was renamed: as it is offered, and as it really is.
    arguments: Vec<(String, String)>,
}

impl Offer {
    pub(crate) fn new(tools: Vec<ToolSpec>, renames_arguments: bool) -> Self {
        let names = accepted_names(&tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>());
        let offered = tools.into_iter().zip(names).map(|(tool, name)| {
            let (schema, arguments) = schema::accepted(&tool.schema, renames_arguments);
            (
                ToolSpec { name, description: tool.description, schema },
                Original { name: tool.name, arguments },
            )
        });
        let (tools, originals) = offered.unzip();
        Self { tools, originals }
    }

    pub(crate) fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    /// The call as its tool knows it. A name that was not offered stays, for the toolbox to refuse.
    pub(crate) fn restore(&self, call: ToolCall) -> ToolCall {
        let Some(at) = self.tools.iter().position(|tool| tool.name == call.name) else { return call };
        let Original { name, arguments } = &self.originals[at];
        let restored = |(key, value): (String, Value)| {
            (
                arguments.iter().find(|(offered, _)| *offered == key).map_or(key, |(_, real)| real.clone()),
                value,
            )
        };
        ToolCall { name: name.clone(), args: call.args.into_iter().map(restored).collect::<Map<_, _>>() }
    }
}
