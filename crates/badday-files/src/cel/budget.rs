//! Bounds the work of one evaluation. The `cel` crate cannot, so each expression is made to count its own.
//!
//! Only a loop can repeat work or make a value grow without end. So each loop counts a step for each item that it is
//! given, and each list or map counts the size of what is put into it.

use std::cell::Cell;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, operators};
use cel::common::functions::Function;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, IdedExpr};

use super::EvaluationError;
use super::library::{Outcome, in_order};

const MAX_STEPS: usize = 10_000_000;
const TEXT_BYTES_A_STEP: usize = 8;

/// No expression can name these.
const COUNT_LOOP: &str = "@count_loop";
const COUNT_ITEM: &str = "@count_item";
const END_PART: &str = "@end_part";
pub(super) const FUNCTIONS: [(&str, Function); 3] =
    [(COUNT_LOOP, count_loop), (COUNT_ITEM, count_item), (END_PART, end_part)];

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
            wrap_in_call(COUNT_LOOP, &mut each.iter_range);
            add_counting(&mut each.loop_step);
        }
        Expr::List(list) => list.elements.iter_mut().for_each(|item| wrap_in_call(COUNT_ITEM, item)),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    wrap_in_call(COUNT_ITEM, &mut entry.key);
                    wrap_in_call(COUNT_ITEM, &mut entry.value);
                }
            }
        }
        _ => {}
    }
}

/// Gives each part that `&&` joins a budget of its own. A goal about a thousand records looks for each among all.
pub(super) fn count_parts_apart(part: &mut IdedExpr) {
    match &mut part.expr {
        Expr::Call(call) if call.func_name == operators::LOGICAL_AND => {
            call.args.iter_mut().for_each(count_parts_apart)
        }
        _ => wrap(END_PART, part),
    }
}

/// What a loop iterates over, as it was written.
pub fn range_of(each: &ComprehensionExpr) -> &IdedExpr {
    match &each.iter_range.expr {
        Expr::Call(call) if call.func_name == COUNT_LOOP => &call.args[0],
        _ => &each.iter_range,
    }
}

fn wrap_in_call(function: &str, part: &mut IdedExpr) {
    add_counting(part);
    wrap(function, part);
}

fn wrap(function: &str, part: &mut IdedExpr) {
    let inner = IdedExpr { id: part.id, expr: std::mem::take(&mut part.expr) };
    part.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: vec![inner] });
}

/// A map's keys are put in order here too, or one state could give different results.
fn count_loop<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    if let Some(map) = args[0].downcast_ref::<CelMap>() {
        args[0] = CowVal::owned(in_order(map, |key, _| key));
    }
    count_and_return(args[0].as_sizer().map_or(0, |items| *items.size().inner() as usize), args)
}

fn count_item<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    count_and_return(size_in_steps(args[0].as_ref()), args)
}

fn end_part<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    count_and_return(0, args).inspect(|_| STEPS.set(0))
}

fn count_and_return<'b, 'v>(steps: usize, mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    count_steps(steps).map(|()| args.swap_remove(0))
}

pub(super) fn count_steps(steps: usize) -> Result<(), ExecutionError> {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() > MAX_STEPS {
        Err(ExecutionError::function_error(COUNT_LOOP, EvaluationError::OverBudget))
    } else {
        Ok(())
    }
}

fn size_in_steps(value: &dyn Val) -> usize {
    1 + if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len() / TEXT_BYTES_A_STEP
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| size_in_steps(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().map(|(key, item)| size_in_steps(key.inner()) + size_in_steps(item.as_ref())).sum()
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len() / TEXT_BYTES_A_STEP
    } else {
        value.downcast_ref::<CelOptional>().and_then(CelOptional::option).map_or(0, size_in_steps)
    }
}
