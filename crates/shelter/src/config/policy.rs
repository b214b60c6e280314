//! Who may approve an action, and when it is allowed: pure functions of four facts.

use badday_files::cel::{EvaluationError, from_fields, variable, walk};
use badday_files::problem::{Place, Problem};
use badday_files::yaml::Node;
use cel::common::ast::Expr;
use cel::{ExecutionError, IdedExpr};
use serde_json::Value;

use super::audience::AudienceRule;
use super::users::{UserRule, user_fields};
use crate::exact::Record;
use crate::exact::cel::{compile, evaluate};
use crate::user::User;

const MAX_APPROVALS: i64 = 10;
const VARIABLES: [&str; 4] = ["requester", "approver", "state", "args"];

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub requester: &'a User,
    /// None while a proposal is being made.
    pub approver: Option<&'a User>,
    pub state: &'a Record,
    pub arguments: &'a Record,
}

/// The names that an action's expressions may use.
pub(super) struct KnownNames<'a> {
    pub(super) parameters: &'a [String],
    pub(super) claims: &'a [String],
}

pub struct Expression {
    program: IdedExpr,
    pub(super) place: Place,
    selections: Vec<(String, String)>,
    needs_approver: bool,
}

/// In fixed words, since the CEL library's own errors can quote the data.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ExpressionError {
    #[error("{}", EvaluationError::OverBudget)]
    OverBudget,
    #[error("a field that it needs is missing")]
    MissingField,
    #[error("a value is null or of another type")]
    WrongType,
    #[error("its value is not JSON")]
    NotJson,
    #[error("it gives neither true nor false")]
    NotBoolean,
}

pub struct Rule {
    pub(super) condition: Expression,
    pub source: String,
    pub message: String,
}

pub struct Policy {
    /// How many people must approve. None for one.
    pub(super) approvals: Option<Expression>,
    pub(super) approvers: Expression,
    pub audience: AudienceRule,
    requester_may_approve: bool,
    /// The file's rule, which outranks `approvers`.
    pub(super) auditors: Option<UserRule>,
    pub rules: Vec<Rule>,
}

impl Facts<'_> {
    pub(super) fn evaluate(self, program: &IdedExpr) -> Result<cel::Value, EvaluationError> {
        let (requester, approver) = (self.requester.fields(), self.approver.map(User::fields));
        let given = [
            Some(from_fields(&requester)),
            approver.as_ref().map(from_fields),
            Some(self.state.operand()),
            Some(self.arguments.operand()),
        ];
        evaluate(program, VARIABLES.into_iter().zip(given).filter_map(|(name, value)| Some((name, value?))))
    }
}

/// The `args` and `amount` of each `args.amount`.
pub(super) fn selections(program: &IdedExpr) -> Vec<(String, String)> {
    let mut selections = Vec::new();
    walk(program, &mut |part, bound| {
        if let Expr::Select(select) = &part.expr {
            selections
                .extend(variable(&select.operand, bound).map(|of| (of.to_owned(), select.field.clone())));
        }
        true
    });
    selections
}

impl Expression {
    pub(super) fn read(node: &Node, known_names: &KnownNames) -> Result<Self, Problem> {
        let program = compile(node, &VARIABLES)?;
        let (selections, mut needs_approver) = (selections(&program), false);
        walk(&program, &mut |part, bound| {
            needs_approver |= variable(part, bound) == Some("approver");
            true
        });
        let of_users = user_fields(known_names.claims);
        for (variable, field) in &selections {
            let known = match variable.as_str() {
                "args" => known_names.parameters,
                "requester" | "approver" => &of_users,
                _ => continue,
            };
            if !known.contains(field) {
                return Err(node.problem(format!("`{variable}` has no `{field}`")).suggest(field, known));
            }
        }
        Ok(Self { program, place: node.place(), selections, needs_approver })
    }

    pub(super) fn fields_of(&self, variable: &str) -> Vec<String> {
        self.selections.iter().filter(|(of, _)| of == variable).map(|(_, field)| field.clone()).collect()
    }

    pub(super) fn can_evaluate(&self, facts: Facts) -> bool {
        facts.approver.is_some() || !self.needs_approver
    }

    pub fn value(&self, facts: Facts) -> Result<Value, ExpressionError> {
        let value = facts.evaluate(&self.program).map_err(|error| match error {
            EvaluationError::OverBudget => ExpressionError::OverBudget,
            EvaluationError::Execution(ExecutionError::NoSuchKey(_)) => ExpressionError::MissingField,
            EvaluationError::Execution(_) => ExpressionError::WrongType,
        })?;
        value.json().map_err(|_| ExpressionError::NotJson)
    }

    fn verdict(&self, facts: Facts) -> Result<bool, ExpressionError> {
        self.value(facts)?.as_bool().ok_or(ExpressionError::NotBoolean)
    }
}

impl Policy {
    pub(super) fn read(key: &Node, action: &Node, known_names: &KnownNames) -> Result<Self, Problem> {
        let rule = |node: &Node| {
            node.only_keys(&["rule", "message"])?;
            let source = node.require("rule")?;
            Ok(Rule {
                condition: Expression::read(source, known_names)?,
                source: source.text()?.trim().to_owned(),
                message: node.require("message")?.filled_text()?.trim().to_owned(),
            })
        };
        let rules: Vec<Rule> = action.items_of("policy").iter().map(rule).collect::<Result<_, Problem>>()?;
        if rules.is_empty() {
            let help = "add `policy`, a list of `{rule, message}` with rules in CEL";
            return Err(key.problem("this action has no policy").help(help));
        }
        let no_approver = |at: &Node| {
            at.problem("this action names no approver")
                .help("write a rule such as `approvers: \"'leads' in approver.groups\"`")
        };
        let node = action.get("approvers").ok_or_else(|| no_approver(key))?;
        let approvers = Expression::read(node, known_names)?;
        if !approvers.needs_approver {
            return Err(no_approver(node));
        }
        let requester_may_approve = action.optional("requester_may_approve", Node::flag)?.unwrap_or(false);
        Ok(Self {
            approvals: action.optional("approvals", |node| read_approvals(node, known_names))?,
            audience: AudienceRule::new(approvers.program.clone()),
            approvers,
            requester_may_approve,
            auditors: None,
            rules,
        })
    }

    /// None if its rule gives no whole number from 1 to `MAX_APPROVALS`.
    pub fn approvals_needed(&self, facts: Facts) -> Option<i64> {
        let count = self.approvals.as_ref().map_or(Some(1), |rule| rule.value(facts).ok()?.as_i64());
        count.filter(|count| (1..=MAX_APPROVALS).contains(count))
    }

    pub fn may_approve(&self, facts: Facts) -> bool {
        let is_eligible = |approver: &User| self.requester_may_approve || approver.id != facts.requester.id;
        facts.approver.is_some_and(|approver| is_eligible(approver) && !self.bars(approver))
            && self.approvers.verdict(facts) == Ok(true)
    }

    /// Whether they are an auditor, or might be one because the rule cannot be evaluated for them.
    pub fn bars(&self, user: &User) -> bool {
        self.auditors.as_ref().is_some_and(|rule| rule.verdict(user) != Some(false))
    }

    /// The message of the first rule that does not hold. With no approver, rules about one are left for later.
    pub fn violation(&self, facts: Facts) -> Option<String> {
        let mut due = self.rules.iter().filter(|rule| rule.condition.can_evaluate(facts));
        due.find_map(|rule| match rule.condition.verdict(facts) {
            Ok(true) => None,
            Ok(false) => Some(rule.message.clone()),
            Err(cause) => Some(format!("The rule `{}` counts as no, because {cause}.", rule.source)),
        })
    }
}

fn read_approvals(node: &Node, known_names: &KnownNames) -> Result<Expression, Problem> {
    let rule = Expression::read(node, known_names)?;
    let help =
        format!("write a number up to {MAX_APPROVALS}, or a rule such as `\"args.amount > 1000 ? 2 : 1\"`");
    let is_bad_constant =
        rule.selections.is_empty() && !node.whole_number(1).is_ok_and(|count| count as i64 <= MAX_APPROVALS);
    if rule.needs_approver || is_bad_constant {
        return Err(node.problem("this does not say how many people must approve").help(help));
    }
    Ok(rule)
}
