//! The tools as a model is shown them.

use badday_files::Fields;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::propose::MAX_RATIONALE_CHARS;
use crate::config::tool::Rows;
use crate::config::{Config, GET_PROPOSAL};

const ONLY_PROPOSES: &str =
    "This only proposes the change. Nothing happens unless a person approves it on their own page.";

pub fn catalog(config: &Config) -> Vec<Tool> {
    let reading = || ToolAnnotations::new().read_only(true).open_world(false);
    let reads = config.tools.iter().map(|tool| {
        let paging = match tool.rows {
            Rows::One => json!({}),
            // It has no `maximum`, since a larger one is clamped and some clients would refuse it.
            Rows::Page { default, max } => json!({
                "limit": {"type": "integer", "description": format!("How many rows: {default} by default, {max} at most.")},
                "cursor": {"type": "string", "description": "The `next_cursor` of the last page. Leave it out at first."},
            }),
        };
        Tool::new(tool.name.clone(), tool.description.clone(), tool.parameters.schema(fields(paging))).annotate(reading())
    });
    let remote_reads = config.remote_tools.iter().map(|tool| {
        Tool::new(tool.name.clone(), tool.description.clone(), tool.parameters.schema(Fields::new()))
            .annotate(reading())
    });
    let actions = config.actions.iter().map(|action| {
        let rationale = json!({"rationale": {
            "type": "string", "maxLength": MAX_RATIONALE_CHARS, "description": "Why, in a sentence, for the approver.",
        }});
        let description = format!("{} {ONLY_PROPOSES}", action.description);
        Tool::new(action.name.clone(), description, action.parameters.schema(fields(rationale)))
            .annotate(ToolAnnotations::new().read_only(false).destructive(false).idempotent(true).open_world(false))
    });
    let get_proposal = (!config.actions.is_empty()).then(|| {
        let schema = json!({
            "type": "object",
            "properties": {"proposal_id": {"type": "string", "maxLength": 64}},
            "required": ["proposal_id"],
            "additionalProperties": false,
        });
        let description =
            "Tells what became of a proposal. Only the status `applied` means that the change was made.";
        Tool::new(GET_PROPOSAL, description, fields(schema)).annotate(reading())
    });
    reads.chain(remote_reads).chain(actions).chain(get_proposal).collect()
}

fn fields(object: Value) -> Fields {
    serde_json::from_value(object).unwrap_or_default()
}
