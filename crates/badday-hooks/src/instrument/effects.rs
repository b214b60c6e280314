//! What a piece of a function reads and does, as far as its text shows.

use std::collections::BTreeSet;

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, IdentifierReference, Statement};
use oxc_ast_visit::Visit;

use super::syntax::{last_name, plain};

pub(super) type Names = BTreeSet<String>;

/// These only compute a value.
const PURE: &str = "String Number Boolean BigInt parseInt parseFloat isNaN isFinite isInteger isArray stringify parse \
    encodeURI encodeURIComponent trim toLowerCase toUpperCase toString toFixed toISOString split join slice replace \
    replaceAll startsWith endsWith includes map filter keys values entries round floor ceil min max abs now Date Error \
    TypeError RangeError URL URLSearchParams Map Set";
const REPORTS: &str = "log debug info warn error trace";
const CLEANS_UP: &str = "rollback close release end destroy disconnect clearTimeout";
const MUTATES: &str = "push set add append";
const PREPARES: &str = "validate assert normalize format build json text";
const OPENS: &str = "connect connection client session db database pool";

#[derive(Default)]
pub(super) struct Effects {
    pub reads: Names,
    /// The variables that it assigns, or whose contents it changes.
    pub writes: Names,
    /// For each call that may be a tool's work, the variables in it.
    pub work: Vec<Names>,
    /// It calls something that does more than compute a value.
    pub acts: bool,
    pub awaits: bool,
    pub leaves: bool,
    /// It returns what may be a promise, and does not wait for it.
    pub hands_on: bool,
    /// How many functions the walk is in.
    depth: usize,
}

impl Effects {
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut effects = Self::default();
        visit(&mut effects);
        effects
    }

    pub fn of_statements(statements: &[Statement]) -> Self {
        Self::of(|it| statements.iter().for_each(|each| it.visit_statement(each)))
    }

    fn call(&mut self, callee: &Expression, whole: impl FnOnce(&mut Variables)) {
        let name = last_name(callee).unwrap_or_default();
        if is_in(MUTATES, name) {
            self.writes.insert(root(callee));
        } else if !is_in(PURE, name) {
            self.acts = true;
            if !is_harmless(name) {
                let mut variables = Variables::default();
                whole(&mut variables);
                self.work.push(variables.0);
            }
        }
    }
}

impl<'a> Visit<'a> for Effects {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.depth += 1,
            AstKind::IdentifierReference(it) => drop(self.reads.insert(it.name.to_string())),
            AstKind::CallExpression(it) => self.call(&it.callee, |names| names.visit_call_expression(it)),
            AstKind::TaggedTemplateExpression(it) => {
                self.call(&it.tag, |names| names.visit_tagged_template_expression(it));
            }
            AstKind::NewExpression(it) => {
                self.acts |= !is_in(PURE, last_name(&it.callee).unwrap_or_default())
            }
            AstKind::AssignmentExpression(it) => {
                let mut variables = Variables::default();
                variables.visit_assignment_target(&it.left);
                match it.left.as_member_expression() {
                    Some(member) => drop(self.writes.insert(root(member.object()))),
                    None => self.writes.extend(variables.0),
                }
            }
            AstKind::UpdateExpression(it) => {
                let owner = it.argument.as_member_expression().map(|member| root(member.object()));
                self.writes.extend(owner.or_else(|| it.argument.get_identifier_name().map(str::to_owned)));
            }
            AstKind::UnaryExpression(it) if it.operator.is_delete() => {
                self.writes.insert(root(&it.argument));
            }
            AstKind::AwaitExpression(_) if self.depth == 0 => self.awaits = true,
            AstKind::ThrowStatement(_) if self.depth == 0 => self.leaves = true,
            AstKind::ReturnStatement(it) if self.depth == 0 => {
                self.leaves = true;
                self.hands_on |= it.argument.as_ref().is_some_and(|value| match plain(value) {
                    Expression::CallExpression(call) => {
                        !is_in(PURE, last_name(&call.callee).unwrap_or_default())
                    }
                    Expression::NewExpression(new) => new.callee.is_specific_id("Promise"),
                    _ => false,
                });
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, kind: AstKind<'a>) {
        self.depth -= usize::from(matches!(kind, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_)));
    }
}

#[derive(Default)]
struct Variables(Names);

impl<'a> Visit<'a> for Variables {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.0.insert(it.name.to_string());
    }
}

/// Whether it only logs or cleans up, so that the function's result is the same without it.
pub(super) fn is_aside(statement: &Statement) -> bool {
    let Statement::ExpressionStatement(statement) = statement else { return false };
    let value = match plain(&statement.expression) {
        Expression::AwaitExpression(waiting) => plain(&waiting.argument),
        other => other,
    };
    let Expression::CallExpression(call) = value else { return false };
    last_name(&call.callee).is_some_and(|name| is_in(REPORTS, name) || is_in(CLEANS_UP, name))
}

fn is_harmless(name: &str) -> bool {
    let lower = name.to_lowercase();
    let opens = |noun| ["", "get", "open"].iter().any(|verb| lower.strip_prefix(verb) == Some(noun));
    is_in(REPORTS, name)
        || is_in(CLEANS_UP, name)
        || PREPARES
            .split(' ')
            .any(|verb| name.strip_prefix(verb).is_some_and(|it| !it.starts_with(char::is_lowercase)))
        || OPENS.split(' ').any(opens)
}

fn is_in(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// `db` for `db.refunds[id]`. It is empty where that is no variable.
fn root(expression: &Expression) -> String {
    match plain(expression) {
        Expression::Identifier(name) => name.name.to_string(),
        other => other.as_member_expression().map(|member| root(member.object())).unwrap_or_default(),
    }
}
