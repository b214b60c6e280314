//! For `badday init`: wraps every function that has a name, and finds where a module lists or dispatches functions.

use std::collections::HashMap;

use oxc_ast::ast::{
    ArrayExpression, CallExpression, Expression, IfStatement, ObjectExpression, Program, Statement,
    SwitchStatement,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use serde::Deserialize;

use super::definitions::Definitions;
use super::signature::Kind;
use super::syntax::{last_name, plain, properties, property, text};
use super::{Instrumented, rewrite, select, with_program};

/// What a module's source shows. The hook for Python makes its own.
#[derive(Debug, Default, Deserialize)]
pub struct Outline {
    pub functions: Vec<Defined>,
    pub mentions: Vec<Mention>,
}

#[derive(Debug, Deserialize)]
pub struct Defined {
    pub name: String,
    /// The name that its definition gives it for a model.
    pub label: Option<String>,
    /// It is defined as a tool.
    pub registered: bool,
    /// It is public, and the language or a framework has no other use for it.
    pub ordinary: bool,
    /// An observer can call it with no arguments.
    pub observable: bool,
}

/// A name in a list or a table, or called in one branch of a choice between texts.
#[derive(Debug, Deserialize)]
pub struct Mention {
    pub name: String,
    /// Its key, or the text that leads to its branch.
    pub label: Option<String>,
    /// Equal within one list, table or choice.
    pub group: u64,
    /// It is handed to a framework as a tool.
    pub registered: bool,
}

pub fn survey(source: &str, path: &str) -> Result<(Instrumented, Outline), String> {
    with_program(source, path, |program| {
        let outline = Outline { functions: functions(program), mentions: Mentions::of(program) };
        let selectors: Vec<_> = outline.functions.iter().map(|it| format!("{path}:{}", it.name)).collect();
        (rewrite(program, path, &selectors), outline)
    })
}

fn functions(program: &Program) -> Vec<Defined> {
    let definitions = Definitions::of(program);
    let choices = select::choose(&definitions, &[]).into_iter().filter(|it| !it.name.contains(':'));
    let defined = choices.map(|choice| {
        let signature = &choice.definition.signature;
        let is_generator = matches!(signature.kind, Kind::Generator | Kind::AsyncGenerator);
        let place = definitions.names.places.get(&choice.definition.span);
        let is_top = place.is_some_and(|place| place.top && place.path == [choice.name.clone()]);
        Defined {
            label: None,
            registered: choice.handler.is_some(),
            ordinary: !is_generator && place.is_some_and(|place| place.public),
            observable: is_top && signature.parameters.parameters.is_empty(),
            name: choice.name,
        }
    });
    defined.collect()
}

#[derive(Default)]
struct Mentions {
    found: Vec<Mention>,
    /// For each `else if`, where its chain starts.
    chains: HashMap<u32, u32>,
}

impl Mentions {
    fn of(program: &Program) -> Vec<Mention> {
        let mut mentions = Self::default();
        mentions.visit_program(program);
        mentions.found
    }

    fn add(&mut self, group: u32, label: Option<&String>, Called(names): Called) {
        let mention = |name| Mention { name, label: label.cloned(), group: group.into(), registered: false };
        self.found.extend(names.into_iter().map(mention));
    }
}

impl<'a> Visit<'a> for Mentions {
    fn visit_object_expression(&mut self, it: &ObjectExpression<'a>) {
        let name = property(it, "name").and_then(text);
        for (key, each) in properties(it) {
            self.add(it.span.start, Some(name.as_ref().unwrap_or(&key)), Called::referred(&each.value));
        }
        walk::walk_object_expression(self, it);
    }

    fn visit_array_expression(&mut self, it: &ArrayExpression<'a>) {
        let items = || it.elements.iter().filter_map(|each| each.as_expression());
        let label = items().next().and_then(text);
        items().for_each(|item| self.add(it.span.start, label.as_ref(), Called::referred(item)));
        walk::walk_array_expression(self, it);
    }

    fn visit_switch_statement(&mut self, it: &SwitchStatement<'a>) {
        for case in &it.cases {
            if let Some(label) = case.test.as_ref().and_then(text) {
                self.add(it.span.start, Some(&label), Called::within(&case.consequent));
            }
        }
        walk::walk_switch_statement(self, it);
    }

    fn visit_if_statement(&mut self, it: &IfStatement<'a>) {
        let chain = self.chains.get(&it.span.start).copied().unwrap_or(it.span.start);
        self.chains.extend(it.alternate.as_ref().map(|next| (next.span().start, chain)));
        if let Expression::BinaryExpression(test) = plain(&it.test)
            && let Some(label) = text(&test.right).or_else(|| text(&test.left))
        {
            self.add(chain, Some(&label), Called::within(std::slice::from_ref(&it.consequent)));
        }
        walk::walk_if_statement(self, it);
    }
}

#[derive(Default)]
struct Called(Vec<String>);

impl Called {
    fn within(statements: &[Statement]) -> Self {
        let mut called = Self::default();
        statements.iter().for_each(|each| called.visit_statement(each));
        called
    }

    fn referred(value: &Expression) -> Self {
        Self(last_name(value).map(str::to_owned).into_iter().collect())
    }
}

impl<'a> Visit<'a> for Called {
    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.0.extend(last_name(&it.callee).map(str::to_owned));
        walk::walk_call_expression(self, it);
    }
}
