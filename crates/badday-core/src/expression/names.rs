//! Finds the names that a CEL expression uses.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr};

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
                let is_id =
                    matches!(&select.operand.expr, Expr::Select(inner) if state(&inner.operand).is_some());
                if !is_id {
                    self.fields.insert(select.field.clone());
                }
                self.visit(&select.operand, bound);
            }
            Expr::Call(call) => {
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
