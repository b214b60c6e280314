//! Finds the names that a CEL expression uses.

use std::collections::{BTreeMap, BTreeSet};

use badday_files::cel::{range_of, variable, walk};
use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};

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
    /// Whether it walks a collection, which gives ids, and reads a field of one.
    pub(super) takes_ids_for_records: bool,
    /// For each variable and collection, its uses less those that only look up an id or count.
    other_uses: BTreeMap<(String, String), isize>,
}

impl Names {
    pub(super) fn of(expression: &IdedExpr) -> Self {
        let mut names = Self::default();
        walk(expression, &mut |part, bound| names.note(part, bound));
        names
    }

    /// Whether all the records of `variable.collection` are needed.
    pub(super) fn walks(&self, variable: &str, collection: &str) -> bool {
        let mut uses = self.other_uses.iter();
        self.whole_state
            || uses.any(|((of, name), count)| of == variable && name == collection && *count != 0)
    }

    fn note_use(&mut self, part: &IdedExpr, bound: &[&str], count: isize) {
        if let Expr::Select(select) = &part.expr
            && let Some(state) = variable(&select.operand, bound).filter(|name| STATES.contains(name))
        {
            *self.other_uses.entry((state.to_owned(), select.field.clone())).or_default() += count;
        }
    }

    /// Whether there is more to find inside `part`.
    fn note<'a>(&mut self, part: &'a IdedExpr, bound: &[&str]) -> bool {
        let state = |part| variable(part, bound).filter(|name| STATES.contains(name));
        let is_collection =
            |part: &'a Expr| matches!(part, Expr::Select(inner) if state(&inner.operand).is_some());
        if let Some(name) = variable(part, bound) {
            self.whole_state |= state(part).is_some();
            self.variables.insert(name.to_owned());
        }
        self.note_use(part, bound, 1);
        looked_into(&part.expr).into_iter().for_each(|map| self.note_use(map, bound, -1));
        match &part.expr {
            Expr::Select(select) => {
                if let Some(name) = state(&select.operand) {
                    self.variables.insert(name.to_owned());
                    self.collections.insert(select.field.clone());
                    return false;
                }
                let names =
                    if is_collection(&select.operand.expr) { &mut self.ids } else { &mut self.fields };
                names.insert(select.field.clone());
                if let Some(name) = variable(&select.operand, bound) {
                    self.selections.insert((name.to_owned(), select.field.clone()));
                }
            }
            Expr::Call(call) => {
                if let (operators::INDEX, [indexed, index]) = (call.func_name.as_str(), &call.args[..])
                    && let Expr::Literal(LiteralValue::Int(position)) = &index.expr
                {
                    self.has_positional_lookup |= **position < 0 || is_collection(&indexed.expr);
                }
            }
            Expr::Comprehension(each) if is_collection(&range_of(each).expr) => {
                let of_id = |operand, bound: &[&str]| variable(operand, bound) == Some(&each.iter_var);
                walk(&each.loop_step, &mut |inner, bound| {
                    self.takes_ids_for_records |=
                        matches!(&inner.expr, Expr::Select(it) if of_id(&it.operand, bound));
                    true
                });
            }
            _ => {}
        }
        true
    }
}

/// Whether it compares the size of a whole collection with something.
pub(super) fn is_count(clause: &IdedExpr) -> bool {
    let Expr::Call(comparison) = &clause.expr else { return false };
    comparison.args.iter().any(|side| {
        matches!(&side.expr, Expr::Call(call) if call.func_name == "size")
            && looked_into(&side.expr).is_some_and(|counted| matches!(counted.expr, Expr::Select(_)))
    })
}

/// The `map` of `map.id`, `map[id]`, `id in map`, `map.size()` and `size(map)`.
fn looked_into(part: &Expr) -> Option<&IdedExpr> {
    match part {
        Expr::Select(select) => Some(&select.operand),
        Expr::Call(call) => match (call.func_name.as_str(), call.target.as_deref(), &call.args[..]) {
            (operators::INDEX, None, [map, _]) | (operators::IN, None, [_, map]) => Some(map),
            ("size", Some(map), []) | ("size", None, [map]) => Some(map),
            _ => None,
        },
        _ => None,
    }
}
