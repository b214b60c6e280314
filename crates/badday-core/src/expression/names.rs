//! Finds the names that a CEL expression uses.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};

/// The variables that hold a whole state.
pub(super) const STATES: [&str; 3] = ["before", "after", "state"];

#[derive(Debug, Default)]
pub(super) struct Names {
    pub(super) variables: BTreeSet<String>,
    /// The `refunds` of `after.refunds`.
    pub(super) collections: BTreeSet<String>,
    /// Whether a state is used other than through a named collection.
    pub(super) whole_state: bool,
    /// Names after a dot, apart from collections and record ids.
    pub(super) fields: BTreeSet<String>,
    /// The `re_2001` of `after.refunds.re_2001`.
    pub(super) ids: BTreeSet<String>,
    /// The `args` and `title` of `args.title`.
    pub(super) selections: BTreeSet<(String, String)>,
    /// Whether it indexes a collection by a number, or anything by a negative one.
    pub(super) has_positional_lookup: bool,
}

impl Names {
    pub(super) fn of(expression: &IdedExpr) -> Self {
        let mut names = Self::default();
        names.visit(expression, &[]);
        names
    }

    fn visit(&mut self, expression: &IdedExpr, bound: &[&str]) {
        let state = |expression: &IdedExpr| match &expression.expr {
            Expr::Ident(name) if STATES.contains(&name.as_str()) && !bound.contains(&name.as_str()) => {
                Some(name.clone())
            }
            _ => None,
        };
        let is_collection = |expression: &IdedExpr| matches!(&expression.expr, Expr::Select(inner) if state(&inner.operand).is_some());
        match &expression.expr {
            Expr::Ident(name) if !name.starts_with('@') && !bound.contains(&name.as_str()) => {
                self.whole_state |= state(expression).is_some();
                self.variables.insert(name.clone());
            }
            Expr::Select(select) => {
                if let Some(variable) = state(&select.operand) {
                    self.variables.insert(variable);
                    self.collections.insert(select.field.clone());
                    return;
                }
                let names = if is_collection(&select.operand) { &mut self.ids } else { &mut self.fields };
                names.insert(select.field.clone());
                if let Expr::Ident(variable) = &select.operand.expr
                    && !bound.contains(&variable.as_str())
                {
                    self.selections.insert((variable.clone(), select.field.clone()));
                }
                self.visit(&select.operand, bound);
            }
            Expr::Call(call) => {
                if let (operators::INDEX, [indexed, index]) = (call.func_name.as_str(), &call.args[..])
                    && let Expr::Literal(LiteralValue::Int(position)) = &index.expr
                {
                    self.has_positional_lookup |= **position < 0 || is_collection(indexed);
                }
                call.target.as_deref().into_iter().chain(&call.args).for_each(|part| self.visit(part, bound));
            }
            Expr::Comprehension(each) => {
                self.visit(&each.iter_range, bound);
                let mut inner = [bound, &[&each.iter_var, &each.accu_var]].concat();
                inner.extend(each.iter_var2.as_deref());
                for part in [&each.accu_init, &each.loop_cond, &each.loop_step, &each.result] {
                    self.visit(part, &inner);
                }
            }
            Expr::List(list) => list.elements.iter().for_each(|item| self.visit(item, bound)),
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.visit(&entry.key, bound);
                        self.visit(&entry.value, bound);
                    }
                }
            }
            _ => {}
        }
    }
}
