//! Names a GraphQL request's operation, and tells whether its reply is an error.

use std::collections::HashSet;

use graphql_parser::query::{
    Definition, Document, OperationDefinition, Selection, SelectionSet, parse_query,
};
use serde_json::Value;

const KEYS: [&str; 6] = ["query", "variables", "operationName", "extensions", "id", "headers"];

/// `mutation AddComment`, or with no name each root field: `mutation addComment,mutation closeIssue`. `None` if the
/// request is not GraphQL. `is_expected` says that its path or its media type speak of GraphQL.
pub(super) fn operation(request: &Value, is_expected: bool) -> Option<String> {
    if !is_expected && !request.as_object()?.keys().all(|key| KEYS.contains(&key.as_str())) {
        return None;
    }
    let wanted = request["operationName"].as_str().filter(|name| !name.is_empty());
    let Some(text) = request["query"].as_str().or(request["body"].as_str().filter(|_| is_expected)) else {
        // A persisted query has only its name.
        return wanted
            .filter(|_| request.get("extensions").or(request.get("id")).is_some())
            .map(str::to_owned);
    };
    let document = parse_query::<&str>(text).ok()?;
    let mut operations = document.definitions.iter().filter_map(|definition| match definition {
        Definition::Operation(OperationDefinition::SelectionSet(set)) => Some(("query", None, set)),
        Definition::Operation(OperationDefinition::Query(it)) => Some(("query", it.name, &it.selection_set)),
        Definition::Operation(OperationDefinition::Mutation(it)) => {
            Some(("mutation", it.name, &it.selection_set))
        }
        Definition::Operation(OperationDefinition::Subscription(it)) => {
            Some(("subscription", it.name, &it.selection_set))
        }
        Definition::Fragment(_) => None,
    });
    let (kind, name, selections) = operations.find(|(_, name, _)| wanted.is_none() || *name == wanted)?;
    let names = name.map_or_else(|| root_fields(&document, selections), |name| vec![name]);
    super::joined(names.iter().map(|name| Some(format!("{kind} {name}"))))
}

fn root_fields<'a>(document: &Document<'a, &'a str>, root: &SelectionSet<'a, &'a str>) -> Vec<&'a str> {
    let (mut fields, mut open, mut spread) = (Vec::new(), vec![root], HashSet::new());
    while let Some(set) = open.pop() {
        for selection in &set.items {
            match selection {
                Selection::Field(field) => fields.push(field.name),
                Selection::InlineFragment(inner) => open.push(&inner.selection_set),
                Selection::FragmentSpread(it)
                    if spread.len() < super::MOST_JOINED && spread.insert(it.fragment_name) =>
                {
                    open.extend(document.definitions.iter().find_map(|definition| match definition {
                        Definition::Fragment(found) if found.name == it.fragment_name => {
                            Some(&found.selection_set)
                        }
                        _ => None,
                    }));
                }
                Selection::FragmentSpread(_) => {}
            }
        }
    }
    // Clients add it by themselves.
    if fields.iter().any(|name| *name != "__typename") {
        fields.retain(|name| *name != "__typename");
    }
    fields
}

/// A query that lacks only some of its fields has still shown the rest.
pub(super) fn has_failed(reply: &Value, is_query: bool) -> bool {
    let has_data = reply["data"].as_object().is_some_and(|data| data.values().any(|field| !field.is_null()));
    reply["errors"].get(0).is_some() && !(is_query && has_data)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::operation;

    #[test]
    fn an_operation_is_known_by_its_name_or_its_root_fields() {
        for (query, chosen, wanted) in [
            ("# mutation\n{ a: issues(text: \"mutation {\") { id } __typename }", None, Some("query issues")),
            (
                "mutation($t: String!) { x: add(t: $t) y: add(t: $t) close }",
                None,
                Some("mutation add,mutation close"),
            ),
            ("fragment F on Mutation { add ...F } mutation { ...F }", None, Some("mutation add")),
            ("query A { a } mutation B { b }", Some("B"), Some("mutation B")),
            ("open issues", None, None),
            (&"{a".repeat(100_000), None, None),
        ] {
            assert_eq!(
                operation(&json!({"query": query, "operationName": chosen}), false).as_deref(),
                wanted
            );
        }
        assert_eq!(operation(&json!({"query": "{a}", "limit": 5}), false), None);
    }
}
