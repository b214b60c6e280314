//! A read tool.

use std::sync::LazyLock;

use badday_files::problem::Problem;
use badday_files::yaml::Node;
use regex::Regex;

use super::count;
use super::parameter::Parameters;
use super::statement::{Statement, Verb};

const MAX_ROWS: usize = 1000;
pub(super) const KEYS: [&str; 7] =
    ["description", "parameters", "rows", "sql", "call", "public", "row_security"];
pub(super) const IN_STATEMENT: &str = "in the statement, after a colon and outside quotes";

static FINAL_LIMIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\blimit\s+[\w$]+(\s+offset\s+[\w$]+)?$").expect("valid"));

pub struct ReadTool {
    pub name: String,
    pub description: String,
    pub parameters: Parameters,
    pub rows: Rows,
    pub statement: Statement,
    pub scope: Scope,
}

/// What keeps a query from giving one user another's rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// It uses `:user`, or is meant for everyone.
    Statement,
    RowSecurity,
}

#[derive(Clone, Copy)]
pub enum Rows {
    One,
    Page { default: usize, max: usize },
}

impl ReadTool {
    pub(super) fn read(name: String, key: &Node, node: &Node, claims: &[String]) -> Result<Self, Problem> {
        let parameters = Parameters::read(node)?;
        let sql = node
            .require("sql")
            .map_err(|problem| problem.help("give `sql` for the database, or `call` for an upstream"))?;
        let statement = Statement::parse(sql, Verb::Read, &parameters, claims)?;
        parameters.refuse_unused(IN_STATEMENT, |name| statement.uses(name))?;
        let scope = Scope::read(node, sql, &statement)?;
        let description = node.require("description")?.filled_text()?.trim().to_owned();
        let rows = Rows::read(key, node.get("rows"))?;
        if matches!(rows, Rows::Page { .. }) && statement.each().any(|sql| FINAL_LIMIT.is_match(sql.text())) {
            return Err(sql
                .problem("this LIMIT would hide rows from every page")
                .help("remove it: `rows` sets the limit"));
        }
        Ok(Self { name, description, parameters, rows, statement, scope })
    }
}

impl Scope {
    pub(super) fn read(owner: &Node, sql: &Node, statement: &Statement) -> Result<Self, Problem> {
        if owner.optional("row_security", Node::flag)? == Some(true) {
            return Ok(Self::RowSecurity);
        }
        if statement.is_scoped_to_user() || owner.optional("public", Node::flag)? == Some(true) {
            return Ok(Self::Statement);
        }
        let help = "scope it with `:user.id` or `IN (:user.groups)`, or say `row_security: true` or `public: true` beside it";
        Err(sql.problem("this statement gives every user the same rows").help(help))
    }
}

impl Rows {
    pub(super) fn read(tool: &Node, node: Option<&Node>) -> Result<Self, Problem> {
        let unbounded = |at: &Node| {
            at.problem("the number of rows has no bound")
                .help("write `rows: one`, or `rows: {default: 20, max: 100}`")
        };
        let node = node.ok_or_else(|| unbounded(tool))?;
        if !node.is_map() {
            return if node.text()? == "one" { Ok(Self::One) } else { Err(unbounded(node)) };
        }
        node.only_keys(&["default", "max"])?;
        let max = count(node.get("max").ok_or_else(|| unbounded(node))?, MAX_ROWS)?;
        Ok(Self::Page { default: node.optional("default", |node| count(node, max))?.unwrap_or(max), max })
    }
}
