//! Reads expressions as people write them, and as compilers rewrite them.

use oxc_ast::ast::{
    Argument, Expression, FunctionBody, ObjectExpression, ObjectProperty, ObjectPropertyKind, Program,
    Statement,
};

/// Looks through brackets, casts, and what a compiler adds: `(0, shop_1.refund)` and `__name(() => {}, "refund")`.
pub(super) fn plain<'e, 'a>(expression: &'e Expression<'a>) -> &'e Expression<'a> {
    let inner = expression.get_inner_expression();
    let wrapped = match inner {
        Expression::SequenceExpression(sequence) => sequence.expressions.last(),
        Expression::CallExpression(call)
            if call.callee.is_specific_id("__name")
                || call.callee.is_specific_member_access("Object", "freeze") =>
        {
            call.arguments.first().and_then(Argument::as_expression)
        }
        _ => None,
    };
    wrapped.map_or(inner, plain)
}

pub(super) fn is_exports(expression: &Expression) -> bool {
    expression.is_specific_id("exports") || expression.is_specific_member_access("module", "exports")
}

/// The variable that this is. In CommonJS that may be spelt `exports.refund`.
pub(super) fn variable<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match plain(expression) {
        Expression::Identifier(name) => Some(name.name.as_str()),
        Expression::StaticMemberExpression(member) if is_exports(&member.object) => {
            Some(member.property.name.as_str())
        }
        _ => None,
    }
}

/// `tool` for both `tool(…)` and `ai.tool(…)`.
pub(super) fn last_name<'a>(callee: &Expression<'a>) -> Option<&'a str> {
    variable(callee).or_else(|| plain(callee).as_member_expression()?.static_property_name())
}

pub(super) fn is_function(expression: &Expression) -> bool {
    plain(expression).is_function()
}

pub(super) fn is_literal(expression: &Expression) -> bool {
    match plain(expression) {
        Expression::ObjectExpression(object) => object.properties.iter().all(|each| {
            matches!(each, ObjectPropertyKind::ObjectProperty(it) if !it.computed && is_literal(&it.value))
        }),
        Expression::ArrayExpression(array) => {
            array.elements.iter().all(|each| each.as_expression().is_some_and(is_literal))
        }
        Expression::UnaryExpression(unary) => is_literal(&unary.argument),
        Expression::BinaryExpression(binary) => is_literal(&binary.left) && is_literal(&binary.right),
        other => other.is_literal() || text(other).is_some(),
    }
}

pub(super) fn text(expression: &Expression) -> Option<String> {
    match plain(expression) {
        Expression::StringLiteral(literal) => Some(literal.value.to_string()),
        Expression::TemplateLiteral(literal) => literal.single_quasi().map(|it| it.to_string()),
        _ => None,
    }
}

pub(super) fn arguments<'e, 'a>(list: &'e [Argument<'a>]) -> Vec<&'e Expression<'a>> {
    list.iter().filter_map(Argument::as_expression).map(plain).collect()
}

pub(super) fn properties<'e, 'a>(
    object: &'e ObjectExpression<'a>,
) -> impl Iterator<Item = (String, &'e ObjectProperty<'a>)> {
    object.properties.iter().filter_map(|each| match each {
        ObjectPropertyKind::ObjectProperty(property) => {
            Some((property.key.static_name()?.into_owned(), &**property))
        }
        ObjectPropertyKind::SpreadProperty(_) => None,
    })
}

pub(super) fn property<'e, 'a>(object: &'e ObjectExpression<'a>, name: &str) -> Option<&'e Expression<'a>> {
    properties(object).find(|(key, _)| key == name).map(|(_, property)| plain(&property.value))
}

/// The variable that a getter such as `() => refund` gives.
pub(super) fn read_by<'a>(getter: &Expression<'a>) -> Option<&'a str> {
    let body: &FunctionBody = match plain(getter) {
        Expression::ArrowFunctionExpression(arrow) => &arrow.body,
        Expression::FunctionExpression(function) => function.body.as_ref()?,
        _ => return None,
    };
    variable(first_result(body)?)
}

/// What a function of one statement gives.
pub(super) fn first_result<'b, 'a>(body: &'b FunctionBody<'a>) -> Option<&'b Expression<'a>> {
    match body.statements.first()? {
        Statement::ExpressionStatement(statement) => Some(&statement.expression),
        Statement::ReturnStatement(statement) => statement.argument.as_ref(),
        _ => None,
    }
}

/// The function that a wrapper is put around, as in `withRetry(async () => …)` or `refund.bind(shop)`.
pub(super) fn decorated<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let Expression::CallExpression(call) = plain(expression) else { return None };
    if let Expression::StaticMemberExpression(member) = call.callee.get_inner_expression() {
        // A method's callback, as in `items.map(…)`, is not what the call returns.
        return (member.property.name == "bind").then(|| plain(&member.object));
    }
    let first = *arguments(&call.arguments).first()?;
    let is_async = match first {
        Expression::ArrowFunctionExpression(arrow) => arrow.r#async,
        Expression::FunctionExpression(function) => function.r#async,
        _ => false,
    };
    if is_async || variable(first).is_some() { Some(first) } else { decorated(first) }
}

/// The body of a function that is called on the spot, if the whole module is in it. tsx makes such CommonJS.
pub(super) fn enclosure<'p, 'a>(program: &'p Program<'a>) -> Option<&'p FunctionBody<'a>> {
    let (Statement::ExpressionStatement(last), earlier) = program.body.split_last()? else { return None };
    let Expression::CallExpression(call) = plain(&last.expression) else { return None };
    let body = match plain(&call.callee) {
        Expression::ArrowFunctionExpression(arrow) if !arrow.expression => &arrow.body,
        Expression::FunctionExpression(function) => function.body.as_ref()?,
        _ => return None,
    };
    let only_assigns = |each: &Statement| matches!(each, Statement::ExpressionStatement(it) if it.expression.is_assignment());
    (call.arguments.is_empty() && earlier.iter().all(only_assigns)).then_some(body)
}
