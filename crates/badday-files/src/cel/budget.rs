//! Bounds the work of one evaluation. The `cel` crate cannot, so each expression is made to count its own.
//!
//! Only a loop can repeat work or make a value grow without end. So each loop pays for the items that it is given, and
//! each list or map for what is put into it.

use std::cell::Cell;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr};
use cel::common::functions::Function;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, IdedExpr};

use super::library::{Outcome, in_order};

const MAX_STEPS: usize = 10_000_000;
pub const OVER_BUDGET: &str = "it passed the limit of 10 million steps";
const TEXT_BYTES_A_STEP: usize = 8;

/// No expression can name these.
const WALK: &str = "@walk";
const KEEP: &str = "@keep";
pub(super) const FUNCTIONS: [(&str, Function); 2] = [(WALK, walk), (KEEP, keep)];

thread_local! {
    /// CEL's functions take no state, and an evaluation stays on its thread.
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Nothing if the budget ran out, even where `||` or `&&` has swallowed that error.
pub(super) fn within<T>(evaluate: impl FnOnce() -> T) -> Option<T> {
    STEPS.set(0);
    Some(evaluate()).filter(|_| STEPS.get() <= MAX_STEPS)
}

pub(super) fn add_counting(part: &mut IdedExpr) {
    match &mut part.expr {
        Expr::Select(select) => add_counting(&mut select.operand),
        Expr::Call(call) => {
            call.target.as_deref_mut().into_iter().chain(&mut call.args).for_each(add_counting)
        }
        Expr::Comprehension(each) => {
            pass_through(WALK, &mut each.iter_range);
            add_counting(&mut each.loop_step);
        }
        Expr::List(list) => list.elements.iter_mut().for_each(|item| pass_through(KEEP, item)),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    pass_through(KEEP, &mut entry.key);
                    pass_through(KEEP, &mut entry.value);
                }
            }
        }
        _ => {}
    }
}

/// What a loop walks, as it was written.
pub fn range_of(each: &ComprehensionExpr) -> &IdedExpr {
    match &each.iter_range.expr {
        Expr::Call(call) if call.func_name == WALK => &call.args[0],
        _ => &each.iter_range,
    }
}

fn pass_through(function: &str, part: &mut IdedExpr) {
    add_counting(part);
    let inner = IdedExpr { id: part.id, expr: std::mem::take(&mut part.expr) };
    part.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: vec![inner] });
}

/// A map's keys are put in order here too, or one state could give different results.
fn walk<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    if let Some(map) = args[0].downcast_ref::<CelMap>() {
        args[0] = CowVal::owned(in_order(map, |key, _| key));
    }
    pay(args[0].as_sizer().map_or(0, |items| *items.size().inner() as usize), args)
}

fn keep<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    pay(weight(args[0].as_ref()), args)
}

fn pay<'b, 'v>(steps: usize, mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    spend(steps).map(|()| args.swap_remove(0))
}

pub(super) fn spend(steps: usize) -> Result<(), ExecutionError> {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() > MAX_STEPS { Err(ExecutionError::function_error(WALK, OVER_BUDGET)) } else { Ok(()) }
}

fn weight(value: &dyn Val) -> usize {
    1 + if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len() / TEXT_BYTES_A_STEP
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| weight(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().map(|(key, item)| weight(key.inner()) + weight(item.as_ref())).sum()
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len() / TEXT_BYTES_A_STEP
    } else {
        value.downcast_ref::<CelOptional>().and_then(CelOptional::option).map_or(0, weight)
    }
}
