//! A function's parameters, and the text that wraps it.
//!
//! The function is split in two. The outer one keeps the name, the place and the `length`, so that it is hoisted and
//! exported as before. The inner one keeps the parameters and the body, so that a default is computed for each run:
//!
//! ```text
//! async function refund(id, cents = 0) { … }
//! async function refund(_$0){return __badday.call({…},this,arguments,async function(id, cents = 0) { … })}
//! ```

use oxc_ast::ast::{
    Argument, ArrowFunctionExpression, Expression, FormalParameters, Function, FunctionBody, Statement,
    TSType, TSTypeAnnotation,
};
use oxc_span::GetSpan;
use serde::Serialize;

use super::catching;
use super::syntax::{first_result, is_literal, last_name};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Kind {
    /// It may still return a promise, which shows only when it runs.
    Sync,
    Async,
    Generator,
    AsyncGenerator,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Parameters {
    /// A parameter that is destructured has no name.
    pub parameters: Vec<Option<String>>,
    pub rest: Option<String>,
}

pub(super) struct Signature {
    pub kind: Kind,
    pub parameters: Parameters,
    /// None for the rare function that cannot be split.
    pub splice: Option<Splice>,
    /// The text by which its own `catch` meets a fault.
    pub catching: Option<Vec<(u32, String)>>,
    /// It takes no argument and only returns a literal, as the getter of a schema does.
    pub is_constant: bool,
}

pub(super) struct Splice {
    start: u32,
    /// What stands before and after the start of the hook's call.
    around: (String, String),
    /// Where the inner function needs a `=>`.
    arrow: Option<u32>,
    end: (u32, &'static str),
}

impl Splice {
    pub fn insertions(&self, call: &str) -> impl Iterator<Item = (u32, String)> + use<> {
        let (before, after) = &self.around;
        let ends = [(self.start, format!("{before}{call},{after}")), (self.end.0, self.end.1.to_owned())];
        ends.into_iter().chain(self.arrow.map(|offset| (offset, "=>".to_owned())))
    }
}

impl Signature {
    pub fn of_arrow(arrow: &ArrowFunctionExpression) -> Self {
        let list = [placeholders(&arrow.params), vec!["..._$".to_owned()]].concat().join(",");
        let around = (format!(" {}({list})=>{{return ", keyword(arrow.r#async)), format!("null,[{list}],"));
        let kind = kind(arrow.r#async, false, arrow.return_type.as_deref());
        Self {
            kind,
            catching: catching(kind, arrow.r#async, &arrow.params, &arrow.body),
            is_constant: kind == Kind::Sync && is_constant(&arrow.params, &arrow.body, arrow.expression),
            parameters: parameters(compiled(&arrow.body).unwrap_or(&arrow.params)),
            splice: Some(Splice {
                start: arrow.span.start,
                around,
                arrow: None,
                end: (arrow.span.end, ")}"),
            }),
        }
    }

    pub fn of_function(function: &Function, source: &str) -> Self {
        let compiled = function.body.as_deref().and_then(compiled);
        let mut parameters = parameters(compiled.unwrap_or(&function.params));
        let text = function.span.source_text(source);
        if compiled.is_none()
            && ["arguments[", "arguments)", "arguments.length"].iter().any(|it| text.contains(it))
        {
            // It reads more than it declares.
            parameters.rest.get_or_insert_with(|| "rest".to_owned());
        }
        let (params, body) = (&function.params, function.body.as_deref());
        let kind = kind(function.r#async, function.generator, function.return_type.as_deref());
        Self {
            kind,
            catching: body.and_then(|body| catching(kind, function.r#async, params, body)),
            is_constant: kind == Kind::Sync && body.is_some_and(|body| is_constant(params, body, false)),
            parameters,
            splice: split(function, source),
        }
    }
}

fn catching(
    kind: Kind,
    is_async: bool,
    params: &FormalParameters,
    body: &FunctionBody,
) -> Option<Vec<(u32, String)>> {
    let is_plain = kind == if is_async { Kind::Async } else { Kind::Sync };
    is_plain.then(|| catching::insertions(params, body, is_async))?
}

fn is_constant(params: &FormalParameters, body: &FunctionBody, is_expression: bool) -> bool {
    let only_returns = is_expression || matches!(body.statements[..], [Statement::ReturnStatement(_)]);
    params.items.is_empty()
        && params.rest.is_none()
        && only_returns
        && first_result(body).is_some_and(is_literal)
}

/// For an old target, a compiler moves an async function's parameters to a generator inside it.
fn compiled<'b, 'a>(body: &'b FunctionBody<'a>) -> Option<&'b FormalParameters<'a>> {
    let Expression::CallExpression(call) = first_result(body)? else { return None };
    let Argument::FunctionExpression(inner) = call.arguments.last()? else { return None };
    let is_moved =
        matches!(last_name(&call.callee)?, "__awaiter" | "__async") && !inner.params.items.is_empty();
    is_moved.then_some(&inner.params)
}

fn split(function: &Function, source: &str) -> Option<Splice> {
    let (params, body) = (&function.params, function.body.as_ref()?.span);
    let (waits, end) = (keyword(function.r#async), (body.end, ")}"));
    if params.items.iter().any(|each| !each.decorators.is_empty()) {
        // Decorators must stay on the method's own parameters.
        let Parameters { parameters, rest } = parameters(params);
        let names = parameters.into_iter().chain(rest.map(|name| Some(format!("...{name}"))));
        let list = names.collect::<Option<Vec<_>>>().filter(|_| !function.generator)?.join(",");
        let around = ("{return ".to_owned(), format!("this,[{list}],{waits}({list})=>"));
        return Some(Splice { start: body.start, around, arrow: None, end });
    }
    let (start, list) = (params.span.start, placeholders(params).join(","));
    if function.generator {
        let around = (format!("({list}){{return yield*"), format!("this,arguments,{waits}function*"));
        let uses_super = function.span.source_text(source).contains("super.");
        return (!uses_super).then_some(Splice { start, around, arrow: None, end });
    }
    let before = format!("({list}){{return ");
    // Only an arrow sees the outer function's `super` and `new.target`.
    let text = function.span.source_text(source);
    if function.this_param.is_none() && ["super.", "super[", "new.target"].iter().any(|it| text.contains(it))
    {
        let arrow = function.return_type.as_ref().map_or(params.span, |it| it.span()).end;
        let around = (before, format!("this,arguments,{waits}"));
        return Some(Splice { start, around, arrow: Some(arrow), end: (body.end, ",new.target)}") });
    }
    let around = (before, format!("this,arguments,{waits}function"));
    Some(Splice { start, around, arrow: None, end: (body.end, ",new.target)}") })
}

fn keyword(is_async: bool) -> &'static str {
    if is_async { "async " } else { "" }
}

/// As many parameters as `length` counts.
fn placeholders(params: &FormalParameters) -> Vec<String> {
    let length = params.items.iter().take_while(|each| each.initializer.is_none()).count();
    (0..length).map(|index| format!("_${index}")).collect()
}

fn parameters(params: &FormalParameters) -> Parameters {
    let names = params.items.iter().map(|each| each.pattern.get_identifier_name().map(|it| it.to_string()));
    let rest = params.rest.as_ref().map(|rest| rest.rest.argument.get_identifier_name());
    Parameters {
        parameters: names.collect(),
        rest: rest.map(|name| name.map_or_else(|| "rest".to_owned(), |it| it.to_string())),
    }
}

fn kind(is_async: bool, generator: bool, returns: Option<&TSTypeAnnotation>) -> Kind {
    let promises = returns.is_some_and(|returns| match &returns.type_annotation {
        TSType::TSTypeReference(named) => named.type_name.to_string() == "Promise",
        _ => false,
    });
    match (is_async || promises, generator) {
        (false, false) => Kind::Sync,
        (true, false) => Kind::Async,
        (false, true) => Kind::Generator,
        (true, true) => Kind::AsyncGenerator,
    }
}
