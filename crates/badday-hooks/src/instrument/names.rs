//! What each function is called, and which top-level names lead to which others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use oxc_ast::ast::{
    Argument, AssignmentExpression, AssignmentTarget, CallExpression, Class, ClassElement, Expression,
    MethodDefinitionKind, ObjectExpression, ObjectPropertyKind, PropertyKind, TSAccessibility,
};
use oxc_span::{GetSpan, Span};

use super::syntax::{arguments, decorated, is_exports, plain, properties, property, read_by, text, variable};

/// Stands for the module's exports where a variable's name would.
pub(super) const EXPORTS: &str = "";

/// Where a value is kept, such as `Shop.refund`.
#[derive(Clone)]
pub(super) struct Place {
    pub path: Vec<String>,
    /// The path starts at a top-level name.
    pub top: bool,
    pub public: bool,
}

impl Place {
    pub fn new(name: &str, top: bool) -> Self {
        Self { path: vec![name.to_owned()], top, public: !name.starts_with('_') }
    }

    fn member(&self, name: &str, public: bool) -> Self {
        let path = [self.path.as_slice(), &[name.to_owned()]].concat();
        Self { path, top: self.top, public: self.public && public && !name.starts_with('_') }
    }
}

#[derive(Default)]
pub(super) struct Names {
    /// Of functions, classes, objects and calls.
    pub places: HashMap<Span, Place>,
    /// The module's top-level variables.
    pub declared: BTreeSet<String>,
    pub exported_as: BTreeMap<String, String>,
    /// For each top-level name, those that its value holds.
    holds: HashMap<String, Vec<String>>,
}

impl Names {
    /// The top-level names that can be reached from this one.
    pub fn reached_from<'n>(&'n self, root: &'n str) -> BTreeSet<&'n str> {
        let (mut reached, mut next) = (BTreeSet::new(), vec![root]);
        while let Some(name) = next.pop() {
            if reached.insert(name) {
                next.extend(self.holds.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        reached
    }

    pub fn export(&mut self, local: &str, name: &str) {
        self.hold(&Place::new(EXPORTS, true), Some(local));
        if name != "default" && (name == local || !self.exported_as.contains_key(local)) {
            self.exported_as.insert(local.to_owned(), name.to_owned());
        }
    }

    fn hold(&mut self, holder: &Place, held: Option<&str>) {
        if let Some(held) = held.filter(|_| holder.top && holder.public) {
            self.holds.entry(holder.path[0].clone()).or_default().push(held.to_owned());
        }
    }

    /// Names a value and its members. The first name that it gets stays.
    pub fn keep(&mut self, value: &Expression, place: &Place) {
        let value = plain(value);
        if let Some(local) = variable(value) {
            return match place.path.as_slice() {
                [root, name] if root == EXPORTS => self.export(local, name),
                _ => self.hold(place, Some(local)),
            };
        }
        match value {
            Expression::ObjectExpression(object) => return self.keep_object(object, place),
            Expression::ClassExpression(class) => return self.keep_class(class, place),
            Expression::NewExpression(new) => self.hold(place, variable(&new.callee)),
            Expression::AwaitExpression(waited) => self.keep(&waited.argument, place),
            Expression::AssignmentExpression(assignment) => {
                self.hold(place, assignment.left.get_identifier_name());
            }
            Expression::ArrayExpression(array) => {
                let items = array.elements.iter().filter_map(|each| each.as_expression());
                items.for_each(|item| self.hold(place, variable(item)));
            }
            _ => decorated(value).into_iter().for_each(|inner| self.keep(inner, place)),
        }
        self.places.entry(value.span()).or_insert_with(|| place.clone());
    }

    pub fn keep_object(&mut self, object: &ObjectExpression, place: &Place) {
        if self.places.contains_key(&object.span) {
            return;
        }
        self.places.insert(object.span, place.clone());
        for (key, property) in properties(object).filter(|(_, each)| each.kind == PropertyKind::Init) {
            self.keep(&property.value, &place.member(&key, true));
        }
        for each in &object.properties {
            if let ObjectPropertyKind::SpreadProperty(spread) = each {
                self.hold(place, variable(&spread.argument));
            }
        }
    }

    pub fn keep_class(&mut self, class: &Class, place: &Place) {
        if self.places.contains_key(&class.span) {
            return;
        }
        self.places.insert(class.span, place.clone());
        self.hold(place, class.super_class.as_ref().and_then(variable));
        for element in &class.body.body {
            let Some(key) = element.property_key().and_then(|key| key.name()) else { continue };
            let hidden = element.property_key().is_some_and(|key| key.is_private_identifier())
                || element.accessibility().is_some_and(|it| it != TSAccessibility::Public);
            let member = place.member(&key, !hidden);
            match element {
                ClassElement::MethodDefinition(method) if method.kind == MethodDefinitionKind::Method => {
                    self.places.insert(method.value.span, member);
                }
                ClassElement::PropertyDefinition(field) => {
                    field.value.iter().for_each(|it| self.keep(it, &member))
                }
                _ => {}
            }
        }
    }

    /// `class` is the class whose code this is.
    pub fn assign(&mut self, assignment: &AssignmentExpression, top: bool, class: Option<&Place>) {
        let place = match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(name) => Place::new(&name.name, top),
            AssignmentTarget::StaticMemberExpression(member) => {
                let (owner, key) = (plain(&member.object), member.property.name.as_str());
                if owner.is_specific_id("module") && key == "exports" || is_exports(owner) && key == "default"
                {
                    Place::new(EXPORTS, true)
                } else if is_exports(owner) {
                    self.export(key, key);
                    variable(&assignment.right).into_iter().for_each(|local| self.export(local, key));
                    Place::new(key, true)
                } else if let (Expression::ThisExpression(_), Some(class)) = (owner, class) {
                    // What an instance holds is its own business, but a function there is a method.
                    class.member(key, plain(&assignment.right).is_function())
                } else {
                    let owner = match owner {
                        Expression::StaticMemberExpression(it) if it.property.name == "prototype" => {
                            &it.object
                        }
                        _ => owner,
                    };
                    let member = variable(owner).map(|owner| Place::new(owner, top).member(key, true));
                    member.unwrap_or_else(|| Place::new(key, false))
                }
            }
            _ => return,
        };
        self.keep(&assignment.right, &place);
    }

    /// How esbuild, SWC and Babel export from CommonJS. The result says if the call was such an export.
    pub fn compiled_exports(&mut self, call: &CallExpression) -> bool {
        let is_helper = matches!(variable(&call.callee), Some("__export" | "_export"));
        let to_exports = call.arguments.first().and_then(Argument::as_expression).is_some_and(is_exports);
        let getters: Vec<_> = match arguments(&call.arguments)[..] {
            [_, Expression::ObjectExpression(object)] if is_helper => {
                properties(object).map(|(name, property)| (name, &property.value)).collect()
            }
            [_, name, Expression::ObjectExpression(object)] if to_exports => {
                text(name).zip(property(object, "get")).into_iter().collect()
            }
            [_, Expression::ObjectExpression(object)] if to_exports => {
                self.keep_object(object, &Place::new(EXPORTS, true));
                return false;
            }
            _ => return false,
        };
        for (name, getter) in &getters {
            read_by(getter).into_iter().for_each(|local| self.export(local, name));
        }
        !getters.is_empty()
    }
}
