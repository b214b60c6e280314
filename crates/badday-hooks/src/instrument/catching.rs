//! Lets a function whose work is all in one `try` meet a fault in its own `catch`.
//!
//! The hook enters the function once more, with the fault waiting. All that the `catch` does not need is then skipped:
//!
//! ```text
//! { log(id); try { … } catch (error) { … } }
//! { const _$f=__badday.fault();if(!_$f)log(id); try {if(_$f)throw _$f; … } catch (error) { … } }
//! ```

use std::slice;

use oxc_ast::ast::{Expression, FormalParameters, FunctionBody, Statement, TryStatement};
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::HOOK;
use super::effects::{Effects, Names, is_aside};
use super::syntax::{is_function, plain};

const SKIP: &str = "if(!_$f)";

/// The text to insert. There is none unless the `catch` can run with nothing else repeated.
pub(super) fn insertions(
    params: &FormalParameters,
    body: &FunctionBody,
    is_async: bool,
) -> Option<Vec<(u32, String)>> {
    if !body.statements.iter().any(|each| matches!(each, Statement::TryStatement(_))) {
        return None;
    }
    let defaults = Effects::of(|it| it.visit_formal_parameters(params));
    let patterns = params.items.iter().map(|each| &each.pattern);
    let patterns = patterns.chain(params.rest.iter().map(|it| &it.rest.argument));
    let given = patterns.flat_map(|it| it.get_binding_identifiers()).map(|it| it.name.to_string()).collect();
    let mut plan = Plan { given, ..Plan::default() };
    let work = plan.enter(&body.statements)?;
    // A promise that is returned with no `await` is rejected past the `catch`.
    let effects = Effects::of_statements(&work.block.body);
    let escapes = is_async && effects.hands_on && !effects.awaits;
    if escapes || defaults.acts || !defaults.writes.is_empty() || !plan.catches {
        return None;
    }
    plan.skip_preparation()?;
    // Of two texts for one place, the later one here comes first in the source.
    plan.texts.push((work.block.span.start + 1, "if(_$f)throw _$f;".to_owned()));
    plan.texts.push((body.statements.first()?.span().start, format!(";const _$f={HOOK}.fault();")));
    Some(plan.texts)
}

#[derive(Default)]
struct Plan<'b, 'a> {
    /// The parameters, and what is made of them.
    given: Names,
    /// The variables that it may change with no effect outside.
    locals: Names,
    preparation: Vec<&'b Statement<'a>>,
    /// What may run once the fault is thrown.
    afterwards: Vec<&'b Statement<'a>>,
    catches: bool,
    texts: Vec<(u32, String)>,
}

impl<'b, 'a> Plan<'b, 'a> {
    /// Finds the innermost `try` that has all the work.
    fn enter(&mut self, body: &'b [Statement<'a>]) -> Option<&'b TryStatement<'a>> {
        self.locals.extend(body.iter().filter(|each| is_new(each)).flat_map(declared));
        let (at, found) = body.iter().enumerate().find_map(|(at, each)| match each {
            Statement::TryStatement(it) if self.works(&Effects::of_statements(&it.block.body)) => {
                Some((at, &**it))
            }
            _ => None,
        })?;
        let (before, after) = (&body[..at], &body[at + 1..]);
        let inside = Effects::of_statements(&found.block.body).reads;
        for each in before {
            let effects = effects_of(each);
            // A call that gets nothing of the arguments, where the `try` does, only prepares.
            let prepares = |call: &Names| call.is_disjoint(&self.given) && !inside.is_disjoint(&self.given);
            let is_work = !effects.work.iter().all(prepares) || !effects.writes.is_subset(&self.locals);
            if is_work && !matches!(each, Statement::FunctionDeclaration(_)) {
                return None;
            }
            if !effects.reads.is_disjoint(&self.given) {
                self.given.extend(declared(each).into_iter().chain(effects.writes));
            }
        }
        let last = found.finalizer.as_ref().map(|it| (it.span, Effects::of_statements(&it.body)));
        if self.works(&Effects::of_statements(after)) || last.as_ref().is_some_and(|(_, it)| it.leaves) {
            return None;
        }
        let handler = found.handler.as_ref().map_or(&[][..], |it| &it.body.body[..]);
        let goes_on =
            !matches!(handler.last(), Some(Statement::ReturnStatement(_) | Statement::ThrowStatement(_)));
        let (asides, rest): (Vec<_>, Vec<_>) = after.iter().filter(|_| goes_on).partition(|it| is_aside(it));
        if rest.iter().any(|each| effects_of(each).acts) {
            return None;
        }
        self.texts.extend(asides.iter().map(|each| (each.span().start, SKIP.to_owned())));
        if let Some((span, _)) = last {
            self.texts.extend([(span.start, format!("{{{SKIP}")), (span.end, "}".to_owned())]);
        }
        self.catches |= found.handler.is_some();
        self.preparation.extend(before);
        self.afterwards.extend(handler.iter().chain(rest));
        Some(self.enter(&found.block.body).unwrap_or(found))
    }

    fn works(&self, effects: &Effects) -> bool {
        !effects.work.is_empty() || !effects.writes.is_subset(&self.locals)
    }

    /// Keeps only what computes a value that is needed afterwards.
    fn skip_preparation(&mut self) -> Option<()> {
        let (asides, rest): (Vec<&Statement>, Vec<&Statement>) =
            self.afterwards.iter().partition(|it| is_aside(it));
        let mut needed: Names = rest.iter().flat_map(|each| effects_of(each).reads).collect();
        let mut skipped = Names::new();
        for &each in self.preparation.iter().rev() {
            let (effects, names) = (effects_of(each), declared(each));
            let values = match each {
                Statement::VariableDeclaration(list) => list.declarations.iter().collect(),
                _ => Vec::new(),
            };
            let only_defines = matches!(each, Statement::FunctionDeclaration(_))
                || matches!(values[..], [one] if one.init.as_ref().is_some_and(is_function));
            let destructures = values.iter().any(|it| it.id.get_identifier_name().is_none());
            if destructures || names.iter().chain(&effects.writes).any(|name| needed.contains(name)) {
                if !only_defines && (effects.acts || effects.awaits || effects.leaves) {
                    return None;
                }
                needed.extend(effects.reads);
                continue;
            }
            skipped.extend(names);
            if !each.is_declaration() {
                self.texts.push((each.span().start, SKIP.to_owned()));
            }
            let starts = values.iter().filter_map(|it| it.init.as_ref()).filter(|it| !is_function(it));
            self.texts.extend(starts.map(|value| (value.span().start, " _$f?void 0:".to_owned())));
        }
        // There is no connection to roll back.
        let unable = asides.iter().filter(|each| !effects_of(each).reads.is_disjoint(&skipped));
        self.texts.extend(unable.map(|each| (each.span().start, SKIP.to_owned())));
        Some(())
    }
}

fn effects_of(statement: &Statement) -> Effects {
    Effects::of_statements(slice::from_ref(statement))
}

/// Whether it declares variables that stand for no object from elsewhere.
fn is_new(statement: &Statement) -> bool {
    let Statement::VariableDeclaration(list) = statement else { return false };
    list.declarations.iter().filter_map(|each| each.init.as_ref()).map(plain).all(|value| match value {
        Expression::ObjectExpression(_) | Expression::ArrayExpression(_) | Expression::TemplateLiteral(_) => {
            true
        }
        Expression::NewExpression(_) => !effects_of(statement).acts,
        other => other.is_literal(),
    })
}

fn declared(statement: &Statement) -> Vec<String> {
    statement.as_declaration().map(super::definitions::declared).unwrap_or_default()
}
