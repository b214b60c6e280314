//! The parts of the world that say what the tools are.

use badday_core::{Kind, flow, kind_by_name, scalar};
use badday_files::terminal::count;
use serde_json::json;

use super::Draft;
use crate::survey::seen::Seen;
use crate::survey::servers::{self, Api};
use crate::survey::settings::Start;
use crate::survey::tools::{Tool, Tools};

impl Draft {
    pub(super) fn functions(&mut self, seen: &Seen, tools: &Tools, is_safe: bool) {
        if tools.all.is_empty() {
            return;
        }
        let entry = |tool: &Tool| {
            let unused = if tool.was_called { "" } else { "; it was not called" };
            format!("  - {}  # guess: {}{unused}\n", scalar(&seen.selector(&tool.key)), tool.reason)
        };
        self.section(&format!("functions:\n{}", tools.all.iter().map(entry).collect::<String>()), is_safe);
        let has_effect = |tool: &Tool| {
            let mut events = seen.events.iter().filter(|event| event.fact.writes() == Some(true));
            events.any(|event| tools.around(event).is_some_and(|it| it.key == tool.key))
        };
        let has_read = |tool: &Tool| {
            let mut events = seen.events.iter().filter(|event| event.fact.writes() == Some(false));
            events.any(|event| tools.around(event).is_some_and(|it| it.key == tool.key))
        };
        let is_unique = |tool: &&Tool| {
            tools.all.iter().filter(|it| it.defined.name.ends_with(&tool.defined.name)).count() == 1
        };
        let unclear =
            tools.all.iter().filter(|tool| kind_by_name(&tool.defined.name).is_none()).filter(is_unique);
        let kinds = unclear.filter_map(|tool| {
            let kind = tool.kind.or((has_read(tool) && !has_effect(tool)).then_some(Kind::Read))?;
            (kind != Kind::Write).then(|| {
                format!("  {}: {}  # guess\n", scalar(&tool.defined.name), flow(&json!({"kind": kind})))
            })
        });
        if let Some(kinds) = Some(kinds.collect::<String>()).filter(|it| !it.is_empty()) {
            self.section(&format!("tools:\n{kinds}"), is_safe);
        }
        self.summary.push((
            "tools",
            tools.all.iter().map(|tool| seen.selector(&tool.key)).collect::<Vec<_>>().join(", "),
        ));
        if !tools.all.iter().any(|tool| tool.was_called) {
            self.notes.push(
                "The agent called none of these functions. `explore` needs a task for which it does."
                    .to_owned(),
            );
        }
    }

    /// Says whether one of them counts. A call is faulted once: in its function if it has one, or else at its host.
    pub(super) fn apis(&mut self, apis: &[Api], tools: &Tools, is_safe: bool) -> bool {
        let mut has_one = false;
        for api in apis {
            let is_wanted = !api.is_in_tool && (api.is_written || tools.all.is_empty());
            let is_active = is_safe && api.is_local && is_wanted && !has_one;
            let host = &api.host;
            match (api.is_local, api.is_written) {
                (true, true) => self.note(format!("Trials really change the server at {host}. Reset it under `setup`.")),
                (true, false) => {}
                (false, _) if !is_safe || tools.all.is_empty() => self.note(format!(
                    "To test the calls to {host}, start a test server on this machine. Give its address as `url` under `http`, and take the # from that line."
                )),
                (false, _) => self.note(format!(
                    "Every trial really calls {host}, and so may a tool that this run did not use. To send those calls to a test server, give its address as `url`."
                )),
            }
            if is_active {
                self.section(&format!("{}  # guess: each route is a tool", api.line()), true);
            } else if !(api.is_local && api.is_in_tool) {
                self.section(&api.line(), false);
            }
            has_one |= is_active;
        }
        self.summary.extend(
            (!apis.is_empty())
                .then(|| ("hosts", apis.iter().map(|api| &*api.host).collect::<Vec<_>>().join(", "))),
        );
        has_one
    }

    /// Says whether the agent reaches one of them through badday as it is.
    pub(super) fn mcp(
        &mut self,
        seen: &Seen,
        all: &[servers::Mcp],
        start: &mut Start,
        is_safe: bool,
        has_others: bool,
    ) -> bool {
        let [first, rest @ ..] = all else { return false };
        let through = (is_safe && rest.is_empty()).then(|| first.redirect(seen, start)).flatten();
        for server in all.iter().filter(|_| through.is_none()) {
            self.note(server.edit(rest.is_empty()));
        }
        for name in all.iter().flat_map(|server| &server.variables) {
            self.note(format!("Set {name} in your environment: its value was left out."));
        }
        self.note("Trials really change an MCP server's data. Reset it under `setup`.".to_owned());
        let entries: String =
            all.iter().map(|it| format!("  {}: {}  # guess\n", it.name, flow(&it.body))).collect();
        self.section(&format!("mcp:\n{entries}"), is_safe && (through.is_some() || !has_others));
        self.summary.push(("mcp", count(all.len(), "server")));
        through.is_some()
    }
}
