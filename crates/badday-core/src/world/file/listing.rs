//! Filtering and paging for a declared `list` tool.

use std::ops::Bound;

use serde_json::{Value, json};

use crate::journal::{Filter, Seen};
use crate::problem::Problem;
use crate::state::{Fields, plain};
use crate::world::transaction::Transaction;
use crate::world::{Reply, ToolError};
use crate::yaml::Node;

const CURSOR_PREFIX: &str = "after:";

pub(super) struct Listing {
    fixed: Fields,
    /// Arguments that search, each with the fields that it looks in.
    search: Vec<(String, Vec<String>)>,
    ignored: Vec<String>,
    show: Option<Vec<String>>,
    page_size: Option<usize>,
}

impl Listing {
    /// The arguments that page. Every other one filters.
    pub(super) const PAGING: [&str; 2] = ["limit", "cursor"];

    pub(super) fn read(tool: &Node, schema: &Value) -> Result<Self, Problem> {
        let arguments = &schema["properties"];
        let mut search = Vec::new();
        let argument = |name: &Node| match arguments.get(name.text()?) {
            Some(_) => Ok(name.text()?.to_owned()),
            None => Err(name.unknown("argument", arguments.as_object().into_iter().flat_map(Fields::keys))),
        };
        for (name, fields) in tool.entries_of("search")? {
            search.push((argument(name)?, fields.texts()?));
        }
        if let Some(size) = tool.get("page_size").filter(|_| arguments.get("cursor").is_none()) {
            return Err(size
                .problem("no agent could reach the second page")
                .help("add an optional `cursor` argument"));
        }
        Ok(Self {
            fixed: tool.optional("where", Node::object)?.unwrap_or_default(),
            search,
            ignored: tool.items_of("ignore").iter().map(argument).collect::<Result<_, Problem>>()?,
            show: tool.optional("show", Node::texts)?,
            page_size: tool.optional("page_size", |size| size.whole_number(1))?,
        })
    }

    pub(super) fn page(&self, transaction: &mut Transaction, collection: &str, args: &Fields) -> Reply {
        let mut args = args.clone();
        args.retain(|name, _| !self.ignored.contains(name));
        let foreign = || ToolError::invalid_arguments("`cursor` is not one that this tool gave out.");
        let cursor = args.get("cursor").map(plain).filter(|cursor| !cursor.is_empty());
        let after = cursor
            .map(|cursor| cursor.strip_prefix(CURSOR_PREFIX).map(str::to_owned).ok_or_else(foreign))
            .transpose()?;
        let start = after.clone().map_or(Bound::Unbounded, Bound::Excluded);
        let limit = args.get("limit").and_then(Value::as_u64).and_then(|limit| usize::try_from(limit).ok());
        let size = limit.into_iter().chain(self.page_size).min().unwrap_or(usize::MAX).max(1);
        let filter = self.filter(&args);
        let mut matching = transaction
            .state
            .records(collection)
            .range((start, Bound::Unbounded))
            .filter(|(_, record)| filter.accepts(record));
        let (ids, items): (Vec<String>, Vec<Fields>) =
            matching.by_ref().take(size).map(|(id, record)| (id.clone(), self.shown(record))).unzip();
        let through = matching.next().and(ids.last()).cloned();
        let next_cursor = through.as_ref().map(|id| format!("{CURSOR_PREFIX}{id}"));
        let exhausted = Some(Filter { after, through, ..filter });
        transaction.saw(Seen {
            collection: collection.to_owned(),
            ids,
            fields: self.show.clone(),
            exhausted,
            ..Seen::default()
        });
        Ok(json!({"items": items, "next_cursor": next_cursor}))
    }

    fn filter(&self, args: &Fields) -> Filter {
        let mut filter = Filter::default();
        for (name, value) in args.iter().filter(|(name, _)| !Self::PAGING.contains(&name.as_str())) {
            match self.search.iter().find(|(argument, _)| argument == name) {
                Some((_, fields)) => filter.containing.push((plain(value).to_lowercase(), fields.clone())),
                None => filter.equal.extend([(name.clone(), value.clone())]),
            }
        }
        filter.equal.extend(self.fixed.clone());
        filter
    }

    fn shown(&self, record: &Fields) -> Fields {
        let wanted =
            |field: &String| field == "id" || self.show.as_ref().is_none_or(|show| show.contains(field));
        record
            .iter()
            .filter(|(field, _)| wanted(field))
            .map(|(field, value)| (field.clone(), value.clone()))
            .collect()
    }
}
