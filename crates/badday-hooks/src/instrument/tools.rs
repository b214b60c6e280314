//! Finds the handlers of tool definitions, and the names by which a model knows them.

use std::collections::{BTreeSet, HashMap};

use oxc_ast::ast::{Argument, Class, ClassElement, Expression, ObjectExpression};
use oxc_span::{GetSpan, Span};
use serde::Serialize;

use super::names::Place;
use super::syntax::{
    arguments, decorated, is_function, last_name, plain, properties, property, text, variable,
};

const HANDLERS: [&str; 6] = ["execute", "func", "handler", "run", "invoke", "function"];
/// An object with one of these and a handler is a tool, though no framework's function is called on it.
const DESCRIPTIONS: [&str; 5] = ["description", "inputSchema", "input_schema", "parameters", "schema"];

/// Who calls a tool's handler.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Handler {
    /// It passes the model's input first and its own values after, and waits for a promise.
    Framework,
    Own,
}

pub(super) struct Tool {
    name: Option<String>,
    /// Where the definition is kept.
    pub place: Option<Place>,
    pub handler: Handler,
}

#[derive(Default)]
pub(super) struct Tools {
    pub inline: HashMap<Span, Tool>,
    /// Handlers that are given by a variable's name.
    pub referred: HashMap<String, Tool>,
    /// Where each definition starts.
    pub offsets: BTreeSet<u32>,
    /// For each variable, the keys under which a table such as `{create_refund: refundTool}` has it.
    keys: HashMap<String, BTreeSet<String>>,
}

impl Tools {
    pub fn name(&self, tool: &Tool) -> Option<String> {
        tool.name.clone().or_else(|| match tool.place.as_ref()?.path.as_slice() {
            [variable] => match self.keys.get(variable) {
                Some(keys) if keys.len() == 1 => keys.first().cloned(),
                _ => Some(variable.clone()).filter(|it| !it.is_empty()),
            },
            path => path.last().cloned(),
        })
    }

    /// `tool({execute})`, `tool(handler, {name})`, `new DynamicTool({func})` or `server.tool("name", …, handler)`.
    pub fn call(&mut self, callee: &Expression, list: &[Argument], place: Option<&Place>) {
        let callee = last_name(callee).unwrap_or_default().trim_end_matches(|it: char| it.is_ascii_digit());
        if !(callee == "tool" || callee.ends_with("Tool")) {
            return;
        }
        let (handler, name) = match arguments(list)[..] {
            [Expression::ObjectExpression(object), ..] => (handler(object), name(object)),
            [name, _, .., last] if text(name).is_some() && callee != "callTool" => (Some(last), text(name)),
            [name, last] if is_function(last) => (Some(last), text(name)),
            [first, Expression::ObjectExpression(object)] if name(object).is_some() => {
                (Some(first), name(object))
            }
            _ => return,
        };
        if let Some(handler) = handler {
            self.add(handler, Tool { name, place: place.cloned(), handler: Handler::Framework });
        }
    }

    pub fn object(&mut self, object: &ObjectExpression, place: Option<&Place>) {
        if DESCRIPTIONS.iter().any(|key| property(object, key).is_some()) {
            if let Some(handler) = handler(object) {
                self.add(handler, Tool { name: name(object), place: place.cloned(), handler: Handler::Own });
            }
        } else if properties(object).all(|(_, each)| !plain(&each.value).is_literal()) {
            for (key, property) in properties(object) {
                if let Some(variable) = variable(&property.value) {
                    self.keys.entry(variable.to_owned()).or_default().insert(key);
                }
            }
        }
    }

    /// LangChain's `class extends StructuredTool { name = "…"; _call(input) {…} }`.
    pub fn class(&mut self, class: &Class, place: Option<&Place>) {
        if !class.super_class.as_ref().and_then(last_name).is_some_and(|base| base.ends_with("Tool")) {
            return;
        }
        let member = |name| class.body.body.iter().find(|it| it.static_name().is_some_and(|key| key == name));
        let Some(ClassElement::MethodDefinition(method)) = member("_call") else { return };
        let name = match member("name") {
            Some(ClassElement::PropertyDefinition(field)) => field.value.as_ref().and_then(text),
            _ => None,
        };
        self.offsets.insert(class.span.start);
        self.inline
            .insert(method.value.span, Tool { name, place: place.cloned(), handler: Handler::Framework });
    }

    fn add(&mut self, handler: &Expression, tool: Tool) {
        // Beneath a wrapper, so that its retries are seen.
        let handler = decorated(handler).unwrap_or(handler);
        self.offsets.insert(handler.span().start);
        match variable(handler) {
            Some(name) => self.referred.entry(name.to_owned()).or_insert(tool),
            None => self.inline.entry(handler.span()).or_insert(tool),
        };
    }
}

fn handler<'e, 'a>(object: &'e ObjectExpression<'a>) -> Option<&'e Expression<'a>> {
    let mut values = HANDLERS.iter().filter_map(|key| property(object, key));
    values.find(|value| !value.is_literal() && !matches!(value, Expression::ObjectExpression(_)))
}

fn name(object: &ObjectExpression) -> Option<String> {
    ["name", "id"].iter().find_map(|key| text(property(object, key)?))
}
