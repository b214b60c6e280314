//! Compiles and evaluates the CEL expressions in a file.

mod budget;
mod chain;
mod library;
mod values;

use cel::common::ast::{EntryExpr, Expr};
use cel::{Context, ExecutionError, IdedExpr, Value};

pub use budget::range_of;
pub use library::{BUILT_IN_NAMES, COMMON_FUNCTIONS, environment};
pub use values::{Operand, from_fields, from_json, from_text, map};

use crate::problem::Problem;
use crate::yaml::{BARE_BANG, Node};

pub const MAX_BYTES: usize = 1 << 20;
const MAX_CHAIN_BYTES: usize = 4096;
const MAX_DEPTH: u16 = 32;

#[derive(Debug, thiserror::Error)]
pub enum EvaluationError {
    #[error("it passed the limit of 10 million steps")]
    OverBudget,
    /// Its text can quote the data.
    #[error(transparent)]
    Execution(ExecutionError),
}

/// The expression in `node`, which may use only the given variables.
pub fn compile(node: &Node, variables: &[&str]) -> Result<IdedExpr, Problem> {
    compile_as(node, node.filled_text()?.trim(), variables)
}

/// As `compile`, with `source` in place of the node's own text.
pub fn compile_as(node: &Node, source: &str, variables: &[&str]) -> Result<IdedExpr, Problem> {
    if node.has_empty_tag() {
        return Err(node.problem("the `!` is not part of this expression").help(BARE_BANG));
    }
    if source.len() > MAX_BYTES {
        return Err(node.problem(format!("this expression is over the limit of {MAX_BYTES} bytes")));
    }
    if source.len() > MAX_CHAIN_BYTES && chain::longest_chain(source) > MAX_CHAIN_BYTES {
        let problem =
            node.problem(format!("a part of this expression is over the limit of {MAX_CHAIN_BYTES} bytes"));
        return Err(problem.help("write it as shorter parts that `&&` joins"));
    }
    let mut program =
        library::ENVIRONMENT.parser().max_recursion_depth(MAX_DEPTH).parse(source).map_err(|errors| {
            let cause = errors.errors.first().map_or("", |error| &error.msg);
            let cause =
                if cause.to_lowercase().contains("recursion") { "it is nested too deeply" } else { cause };
            let has_words = source.split_whitespace().any(|word| ["and", "or", "not"].contains(&word));
            let help = has_words.then(|| "CEL writes `&&`, `||`, `!`, `true` and `false`".to_owned());
            Problem { help, ..node.problem(format!("this is not a valid CEL expression: {cause}")) }
        })?;
    let mut unknown = Vec::new();
    walk(&program, &mut |part, bound| {
        let is_known = |name: &&str| variables.contains(name) || BUILT_IN_NAMES.contains(name);
        unknown.extend(variable(part, bound).filter(|name| !is_known(name)));
        true
    });
    match unknown.into_iter().min() {
        Some(name) => Err(node
            .problem(format!("unknown variable `{name}` (in CEL, text is quoted: '{name}')"))
            .suggest(name, variables.iter().chain(&["true", "false", "null"]))),
        None => {
            budget::add_counting(&mut program);
            if source.len() > MAX_CHAIN_BYTES {
                budget::count_parts_apart(&mut program);
            }
            Ok(program)
        }
    }
}

pub fn evaluate<'a>(
    program: &IdedExpr,
    variables: impl IntoIterator<Item = (&'a str, Operand<'a>)>,
) -> Result<Value, EvaluationError> {
    evaluate_in(Context::with_env(library::ENVIRONMENT.clone()), program, variables)
}

pub fn evaluate_in<'a>(
    mut context: Context<'_, 'a>,
    program: &IdedExpr,
    variables: impl IntoIterator<Item = (&'a str, Operand<'a>)>,
) -> Result<Value, EvaluationError> {
    variables.into_iter().for_each(|(name, value)| context.add_variable_as_val(name, value));
    let result = budget::within(|| context.resolve(program)).ok_or(EvaluationError::OverBudget)?;
    result.map_err(EvaluationError::Execution)
}

/// The name of `part`, if it is a variable that comes from outside the expression.
pub fn variable<'a>(part: &'a IdedExpr, bound: &[&str]) -> Option<&'a str> {
    match &part.expr {
        Expr::Ident(name) if !name.starts_with('@') && !bound.contains(&name.as_str()) => Some(name),
        _ => None,
    }
}

/// The parts directly inside `part`, to be rewritten.
pub fn parts_mut(part: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut part.expr {
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(each) => {
            vec![
                &mut each.iter_range,
                &mut each.accu_init,
                &mut each.loop_cond,
                &mut each.loop_step,
                &mut each.result,
            ]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => Some([&mut entry.key, &mut entry.value]),
                EntryExpr::StructField(_) => None,
            });
            entries.flatten().collect()
        }
        _ => Vec::new(),
    }
}

/// Shows `visit` each part with the names that macros have bound there. It says whether to look inside.
pub fn walk<'a>(expression: &'a IdedExpr, visit: &mut impl FnMut(&'a IdedExpr, &[&str]) -> bool) {
    walk_within(expression, &[], visit);
}

fn walk_within<'a>(
    part: &'a IdedExpr,
    bound: &[&str],
    visit: &mut impl FnMut(&'a IdedExpr, &[&str]) -> bool,
) {
    if !visit(part, bound) {
        return;
    }
    match &part.expr {
        Expr::Select(select) => walk_within(&select.operand, bound, visit),
        Expr::Call(call) => {
            for part in call.target.as_deref().into_iter().chain(&call.args) {
                walk_within(part, bound, visit);
            }
        }
        Expr::Comprehension(each) => {
            walk_within(&each.iter_range, bound, visit);
            let mut inner = [bound, &[&each.iter_var, &each.accu_var]].concat();
            inner.extend(each.iter_var2.as_deref());
            for part in [&each.accu_init, &each.loop_cond, &each.loop_step, &each.result] {
                walk_within(part, &inner, visit);
            }
        }
        Expr::List(list) => list.elements.iter().for_each(|item| walk_within(item, bound, visit)),
        Expr::Map(map) => {
            for entry in &map.entries {
                if let EntryExpr::MapEntry(entry) = &entry.expr {
                    walk_within(&entry.key, bound, visit);
                    walk_within(&entry.value, bound, visit);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_bang_just_before_an_expression_is_refused() {
        let compiles = |text: String| {
            let root = crate::yaml::parse("case.yaml", text.as_bytes()).unwrap();
            super::compile(root.get("goal").unwrap(), &[]).is_ok()
        };
        for length in [0, 5000] {
            let start = format!("{{task: 'é{}', goal:", "!".repeat(length));
            assert!(compiles(format!("{start} (true)}}")) && !compiles(format!("{start} ! (true)}}")));
        }
    }
}
