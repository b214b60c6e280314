//! Walks a module, and lists each function that has a name or is a tool's handler.

use std::collections::HashSet;

use oxc_ast::ast::{
    ArrowFunctionExpression, AssignmentExpression, CallExpression, Class, Declaration,
    ExportDefaultDeclaration, ExportDefaultDeclarationKind, ExportNamedDeclaration, Expression, Function,
    NewExpression, ObjectExpression, Program, ReturnStatement, Statement, TSExportAssignment,
    VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::Span;
use oxc_syntax::scope::ScopeFlags;

use super::names::{EXPORTS, Names, Place};
use super::signature::{Kind, Signature};
use super::syntax::{enclosure, last_name, plain, variable};
use super::tools::Tools;

/// What these return is a promise. The last three are what compilers make of `async`.
const PROMISING: [&str; 7] =
    ["then", "catch", "finally", "fetch", "__awaiter", "__async", "_asyncToGenerator"];

pub(super) struct Definition {
    pub span: Span,
    pub signature: Signature,
    returns: Vec<Returned>,
}

enum Returned {
    Promise,
    CallOf(String),
    Other,
}

#[derive(Default)]
pub(super) struct Definitions<'a> {
    pub functions: Vec<Definition>,
    pub names: Names,
    pub tools: Tools,
    source: &'a str,
    async_names: HashSet<String>,
    /// For each function that the walk is in, what it has returned so far.
    open: Vec<Vec<Returned>>,
    classes: Vec<Option<Place>>,
}

impl<'a> Definitions<'a> {
    pub fn of(program: &Program<'a>) -> Self {
        let mut found = Self { source: program.source_text, ..Self::default() };
        let around = &program.body[..program.body.len() - usize::from(enclosure(program).is_some())];
        for statement in around.iter().chain(enclosure(program).into_iter().flat_map(|it| &it.statements)) {
            found.visit_statement(statement);
            let declaration = match statement {
                Statement::ExportNamedDeclaration(export) => export.declaration.as_ref(),
                _ => statement.as_declaration(),
            };
            found.names.declared.extend(declaration.into_iter().flat_map(declared));
        }
        found.functions.sort_by_key(|each| each.span.start);
        found
    }

    /// A function that only ever returns a promise is as good as `async`.
    pub fn kind(&self, definition: &Definition) -> Kind {
        let promises = |returned: &Returned| match returned {
            Returned::Promise => true,
            Returned::CallOf(name) => self.async_names.contains(name),
            Returned::Other => false,
        };
        let Definition { signature, returns, .. } = definition;
        let always = !returns.is_empty() && returns.iter().all(promises);
        if signature.kind == Kind::Sync && always { Kind::Async } else { signature.kind }
    }

    fn define(&mut self, span: Span, signature: Signature, walk: impl FnOnce(&mut Self)) {
        self.open.push(Vec::new());
        walk(self);
        let returns = self.open.pop().unwrap_or_default();
        if let Some([name]) = self.names.places.get(&span).map(|place| place.path.as_slice())
            && signature.kind == Kind::Async
        {
            self.async_names.insert(name.clone());
        }
        self.functions.push(Definition { span, signature, returns });
    }

    fn note_return(&mut self, value: Option<&Expression>) {
        let returned = match value.map(plain) {
            Some(Expression::NewExpression(new)) if new.callee.is_specific_id("Promise") => Returned::Promise,
            Some(Expression::CallExpression(call)) => {
                let owner = plain(&call.callee).as_member_expression().map(|member| member.object());
                if owner.is_some_and(|it| it.is_specific_id("Promise"))
                    || last_name(&call.callee).is_some_and(|name| PROMISING.contains(&name))
                {
                    Returned::Promise
                } else {
                    variable(&call.callee).map_or(Returned::Other, |name| Returned::CallOf(name.to_owned()))
                }
            }
            _ => Returned::Other,
        };
        if let Some(returns) = self.open.last_mut() {
            returns.push(returned);
        }
    }

    fn here(&self, name: &str) -> Place {
        Place::new(name, self.open.is_empty())
    }
}

pub(super) fn declared(declaration: &Declaration) -> Vec<String> {
    let names = match declaration {
        _ if declaration.declare() => Vec::new(),
        Declaration::VariableDeclaration(list) => {
            list.declarations.iter().flat_map(|each| each.id.get_binding_identifiers()).collect()
        }
        Declaration::FunctionDeclaration(function) => function.id.iter().collect(),
        Declaration::ClassDeclaration(class) => class.id.iter().collect(),
        _ => Vec::new(),
    };
    names.iter().map(|each| each.name.to_string()).collect()
}

impl<'a> Visit<'a> for Definitions<'a> {
    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if it.body.is_none() {
            return;
        }
        if let Some(id) = &it.id {
            let place = Place::new(&id.name, self.open.is_empty() && it.is_declaration());
            self.names.places.entry(it.span).or_insert(place);
        }
        let signature = Signature::of_function(it, self.source);
        self.define(it.span, signature, |this| walk::walk_function(this, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.define(it.span, Signature::of_arrow(it), |this| {
            if it.expression {
                this.note_return(it.get_expression());
            }
            walk::walk_arrow_function_expression(this, it);
        });
    }

    fn visit_return_statement(&mut self, it: &ReturnStatement<'a>) {
        self.note_return(it.argument.as_ref());
        walk::walk_return_statement(self, it);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        let place = it.id.as_ref().map_or(Place::new(EXPORTS, false), |id| self.here(&id.name));
        self.names.keep_class(it, &place);
        let place = self.names.places.get(&it.span);
        self.tools.class(it, place);
        self.classes.push(place.cloned());
        walk::walk_class(self, it);
        self.classes.pop();
    }

    fn visit_object_expression(&mut self, it: &ObjectExpression<'a>) {
        self.tools.object(it, self.names.places.get(&it.span));
        self.names.keep_object(it, &Place::new(EXPORTS, false));
        walk::walk_object_expression(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if let (Some(name), Some(value)) = (it.id.get_identifier_name(), &it.init) {
            self.names.keep(value, &self.here(&name));
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        self.names.assign(it, self.open.is_empty(), self.classes.last().and_then(Option::as_ref));
        walk::walk_assignment_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if !self.names.compiled_exports(it) {
            self.tools.call(&it.callee, &it.arguments, self.names.places.get(&it.span));
            walk::walk_call_expression(self, it);
        }
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        self.tools.call(&it.callee, &it.arguments, self.names.places.get(&it.span));
        walk::walk_new_expression(self, it);
    }

    fn visit_export_named_declaration(&mut self, it: &ExportNamedDeclaration<'a>) {
        for name in it.declaration.iter().flat_map(declared) {
            self.names.export(&name, &name);
        }
        for each in it.specifiers.iter().filter(|_| it.source.is_none()) {
            self.names.export(&each.local.name(), &each.exported.name());
        }
        walk::walk_export_named_declaration(self, it);
    }

    fn visit_export_default_declaration(&mut self, it: &ExportDefaultDeclaration<'a>) {
        let exports = Place::new(EXPORTS, true);
        match &it.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => match &function.id {
                Some(id) => self.names.export(&id.name, "default"),
                None => drop(self.names.places.insert(function.span, exports)),
            },
            ExportDefaultDeclarationKind::ClassDeclaration(class) => match &class.id {
                Some(id) => self.names.export(&id.name, "default"),
                None => self.names.keep_class(class, &exports),
            },
            other => other.as_expression().into_iter().for_each(|value| self.names.keep(value, &exports)),
        }
        walk::walk_export_default_declaration(self, it);
    }

    fn visit_ts_export_assignment(&mut self, it: &TSExportAssignment<'a>) {
        self.names.keep(&it.expression, &Place::new(EXPORTS, true));
        walk::walk_ts_export_assignment(self, it);
    }
}
