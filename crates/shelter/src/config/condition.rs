//! A rule in CEL about something that an upstream gave.

use badday_files::cel::{from_fields, from_json, from_text};
use badday_files::problem::Problem;
use badday_files::yaml::Node;
use cel::IdedExpr;
use serde_json::Value;

use super::policy::selections;
use super::slots::{Names, Values};
use crate::exact::Record;
use crate::exact::cel::{compile, evaluate};

pub struct Condition {
    program: IdedExpr,
    /// The variable that holds what was given.
    subject: &'static str,
    pub(super) selections: Vec<(String, String)>,
}

impl Condition {
    pub(super) fn read(node: &Node, subject: &'static str, names: Names) -> Result<Self, Problem> {
        let program = compile(node, &[&[subject], names.variables()].concat())?;
        let selections = selections(&program);
        for (variable, field) in selections.iter().filter(|(of, _)| names.variables().contains(&of.as_str()))
        {
            names.check(node, variable, field)?;
        }
        Ok(Self { program, subject, selections })
    }

    /// None if it cannot be evaluated. With no `subject`, that variable is null.
    pub fn verdict(&self, subject: Option<&Record>, values: Values) -> Option<bool> {
        let (user, approver) = (values.user.fields(), values.approved.map(|it| it.approver.fields()));
        let mut variables = vec![
            (self.subject, subject.map_or_else(|| from_json(&Value::Null), Record::operand)),
            ("args", values.arguments.operand()),
            ("user", from_fields(&user)),
        ];
        if let Some((approved, approver)) = values.approved.zip(approver.as_ref()) {
            variables.extend([
                ("approver", from_fields(approver)),
                ("state", approved.state.operand()),
                ("nonce", from_text(approved.nonce)),
            ]);
        }
        match evaluate(&self.program, variables) {
            Ok(cel::Value::Bool(verdict)) => Some(verdict),
            _ => None,
        }
    }
}
