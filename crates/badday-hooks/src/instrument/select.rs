//! Decides which functions each selector means.

use std::collections::BTreeSet;

use super::definitions::{Definition, Definitions};
use super::names::{EXPORTS, Place};
use super::signature::Kind;
use super::tools::{Handler, Tool};

pub(super) struct Choice<'d> {
    pub definition: &'d Definition,
    pub name: String,
    pub handler: Option<Handler>,
    /// With none, the function is not wrapped.
    pub selectors: Vec<String>,
}

/// `shop:refund` is the module `shop` and the name `refund`.
pub(super) fn split(selector: &str) -> (&str, Option<&str>) {
    selector.rsplit_once(':').map_or((selector, None), |(module, name)| (module, Some(name)))
}

pub(super) fn choose<'d>(found: &'d Definitions, selectors: &[String]) -> Vec<Choice<'d>> {
    let reached = |selector| found.names.reached_from(split(selector).1.unwrap_or(EXPORTS));
    let selectors: Vec<_> = selectors.iter().map(|selector| (selector, reached(selector))).collect();
    let candidates = found.functions.iter().filter_map(|definition| Candidate::new(found, definition));
    candidates
        .map(|candidate| {
            let chosen = selectors.iter().filter(|(selector, reached)| candidate.is_meant(selector, reached));
            Choice {
                selectors: chosen.map(|(selector, _)| (*selector).clone()).collect(),
                definition: candidate.definition,
                handler: candidate.tool.map(|tool| tool.handler),
                name: candidate.name,
            }
        })
        .collect()
}

struct Candidate<'d> {
    definition: &'d Definition,
    name: String,
    place: Option<&'d Place>,
    tool: Option<&'d Tool>,
    /// A function that defines tools is their factory, or the agent itself.
    defines_tools: bool,
}

impl<'d> Candidate<'d> {
    fn new(found: &'d Definitions, definition: &'d Definition) -> Option<Self> {
        let span = definition.span;
        let place = found.names.places.get(&span);
        let referred = || match place?.path.as_slice() {
            [variable] => found.tools.referred.get(variable),
            _ => None,
        };
        let tool = found.tools.inline.get(&span).or_else(referred);
        let own_name = |place: &Place| {
            let root = found.names.exported_as.get(&place.path[0]).filter(|_| place.top);
            let parts = [root.unwrap_or(&place.path[0])].into_iter().chain(&place.path[1..]);
            let name = parts.filter(|it| *it != EXPORTS).cloned().collect::<Vec<_>>().join(".");
            if name.is_empty() { "default".to_owned() } else { name }
        };
        let name = tool.and_then(|tool| found.tools.name(tool)).or_else(|| place.map(own_name));
        let name = name.or_else(|| tool.map(|_| "tool".to_owned()))?;
        let defines_tools = found.tools.offsets.range(span.start + 1..span.end).next().is_some();
        Some(Self { definition, name, place, tool, defines_tools })
    }

    /// `reached` has the top-level names that the selector leads to.
    fn is_meant(&self, selector: &str, reached: &BTreeSet<&str>) -> bool {
        let is_reached =
            |place: &Place| place.top && place.public && reached.contains(place.path[0].as_str());
        let Some(name) = split(selector).1 else {
            return self.tool.is_some() || self.is_ordinary() && self.place.is_some_and(is_reached);
        };
        let parts: Vec<_> = name.split('.').map(str::to_owned).collect();
        let is_it = |place: &Place| place.path.ends_with(&parts);
        let is_within = |place: &Place| is_reached(place) || place.public && place.path.starts_with(&parts);
        self.name == name
            || self.place.is_some_and(|place| is_it(place) || self.is_ordinary() && is_within(place))
            || self.tool.and_then(|tool| tool.place.as_ref()).is_some_and(|it| is_it(it) || is_within(it))
    }

    /// Whether it is a tool without being named as one. A generator may have no end, and must be run to its end.
    fn is_ordinary(&self) -> bool {
        let is_generator = matches!(self.definition.signature.kind, Kind::Generator | Kind::AsyncGenerator);
        let last = self.name.rsplit('.').next().unwrap_or_default();
        // The language calls all but `main` by itself.
        let is_special = ["main", "toJSON", "toString", "valueOf", "then"].contains(&last);
        !(is_generator || is_special || self.defines_tools || self.definition.signature.is_constant)
    }
}
