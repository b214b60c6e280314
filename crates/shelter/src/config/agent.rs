//! The agent: its model, prompt, tools, budget and rails.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use badday_files::problem::Problem;
use badday_files::text::read_text;
use badday_files::yaml::Node;
use badday_model::{Provider, RequestFields, RequestOptions};
use badday_redact::{Filter, PatternError};
use regex::{Regex, RegexBuilder};

use super::{count, duration, not_a_regex};

const KEYS: [&str; 10] = [
    "model",
    "max_reply_tokens",
    "request_fields",
    "prompt",
    "include",
    "max_tool_calls",
    "daily_tokens",
    "time_limit",
    "suggestions",
    "rails",
];
const DEFAULT_TOOL_CALLS: usize = 12;
const DEFAULT_TIME_LIMIT: Duration = Duration::from_mins(2);
const MAX_TIME_LIMIT: Duration = Duration::from_mins(9);
const DEFAULT_INPUT_CHARS: usize = 4000;
const MAX_INPUT_CHARS: usize = 100_000;

pub struct AgentSpec {
    pub model: Option<ModelName>,
    pub request: RequestOptions,
    pub prompt: String,
    pub prompt_version: String,
    pub include: Vec<String>,
    pub max_tool_calls: usize,
    /// For each user, from midnight UTC.
    pub daily_tokens: Option<i64>,
    /// For one message. It is less than an identity's life.
    pub time_limit: Duration,
    /// First messages that the page offers.
    pub suggestions: Vec<String>,
    pub input: InputRails,
    pub output: OutputRails,
}

#[derive(Clone)]
pub struct ModelName {
    pub provider: Provider,
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a model is `openai:NAME`, for OpenAI or a compatible server, or `anthropic:NAME`")]
pub struct InvalidModelName;

pub struct InputRails {
    pub max_chars: usize,
    /// Whether the built-in patterns apply.
    pub blocks_overrides: bool,
    pub block: Vec<Regex>,
    /// What a model is to allow.
    pub model_check: Option<String>,
}

pub struct OutputRails {
    pub block: Filter,
    pub mask: Filter,
}

impl AgentSpec {
    pub(super) fn read(node: &Node, folder: &Path, tools: &[String]) -> Result<Self, Problem> {
        node.only_keys(&KEYS)?;
        let prompt = node.require("prompt")?;
        prompt.only_keys(&["version", "text", "file"])?;
        let text = match (prompt.get("text"), prompt.get("file")) {
            (Some(text), None) => text.filled_text()?.to_owned(),
            (None, Some(file)) => read_text(&folder.join(file.filled_text()?))?,
            _ => return Err(prompt.problem("a prompt has either `text` or `file`")),
        };
        let include = node
            .require("include")
            .map_err(|problem| problem.help("list the tools that the model may call"))?;
        if let Some(unknown) = include
            .items()
            .iter()
            .find(|item| !tools.iter().any(|it| item.text().is_ok_and(|name| name == it)))
        {
            return Err(unknown.unknown("tool", tools));
        }
        let rails = node.get("rails");
        rails.map(|rails| rails.only_keys(&["input", "output"])).transpose()?;
        Ok(Self {
            model: node.optional("model", |model| {
                ModelName::parse(model.text()?).map_err(|error| model.problem(error.to_string()))
            })?,
            request: RequestOptions {
                max_reply_tokens: node
                    .optional("max_reply_tokens", |it| it.whole_number(1))?
                    .and_then(NonZeroUsize::new),
                fields: node.optional("request_fields", RequestFields::read)?.unwrap_or_default(),
            },
            prompt: text.replace("\r\n", "\n"),
            prompt_version: prompt.require("version")?.filled_text()?.to_owned(),
            include: include.texts()?,
            max_tool_calls: node
                .optional("max_tool_calls", |it| count(it, 100))?
                .unwrap_or(DEFAULT_TOOL_CALLS),
            daily_tokens: node
                .optional("daily_tokens", |it| it.whole_number(1))?
                .map(|count| count.try_into().unwrap_or(i64::MAX)),
            time_limit: node
                .optional("time_limit", |it| duration(it, MAX_TIME_LIMIT))?
                .unwrap_or(DEFAULT_TIME_LIMIT),
            suggestions: node.optional("suggestions", Node::texts)?.unwrap_or_default(),
            input: InputRails::read(rails.and_then(|rails| rails.get("input")))?,
            output: OutputRails::read(rails.and_then(|rails| rails.get("output")))?,
        })
    }
}

impl ModelName {
    pub fn parse(text: &str) -> Result<Self, InvalidModelName> {
        let parts = text.split_once(':').filter(|(_, name)| !name.is_empty());
        parts
            .and_then(|(provider, name)| {
                Some(Self { provider: Provider::named(provider)?, name: name.to_owned() })
            })
            .ok_or(InvalidModelName)
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.provider.name(), self.name)
    }
}

impl InputRails {
    fn read(node: Option<&Node>) -> Result<Self, Problem> {
        node.map(|node| node.only_keys(&["max_chars", "block_overrides", "block", "model_check"]))
            .transpose()?;
        let get = |key| node.and_then(|node| node.get(key));
        Ok(Self {
            max_chars: get("max_chars").map_or(Ok(DEFAULT_INPUT_CHARS), |it| count(it, MAX_INPUT_CHARS))?,
            blocks_overrides: get("block_overrides").map_or(Ok(true), Node::flag)?,
            block: get("block").map_or(&[][..], Node::items).iter().map(pattern).collect::<Result<_, _>>()?,
            model_check: get("model_check").map(Node::filled_text).transpose()?.map(str::to_owned),
        })
    }
}

impl OutputRails {
    fn read(node: Option<&Node>) -> Result<Self, Problem> {
        node.map(|node| node.only_keys(&["block_secrets", "mask_personal_data", "block", "mask"]))
            .transpose()?;
        let get = |key| node.and_then(|node| node.get(key));
        let filter = |switch, own, make: fn(bool, &[String]) -> Result<Filter, PatternError>| {
            let listed = get(own).map_or(&[][..], Node::items);
            let patterns = listed.iter().map(|node| Ok(pattern(node)?.as_str().to_owned()));
            let patterns: Vec<String> = patterns.collect::<Result<_, Problem>>()?;
            make(get(switch).map_or(Ok(true), Node::flag)?, &patterns)
                .map_err(|cause| listed[0].problem(format!("these patterns cannot be used: {cause}")))
        };
        Ok(Self {
            block: filter("block_secrets", "block", Filter::for_secrets)?,
            mask: filter("mask_personal_data", "mask", Filter::for_personal_data)?,
        })
    }
}

fn pattern(node: &Node) -> Result<Regex, Problem> {
    let built = RegexBuilder::new(node.filled_text()?).case_insensitive(true).build();
    match built.map_err(|error| not_a_regex(node, &error))? {
        pattern if pattern.is_match("") => Err(node.problem("this pattern matches any text")),
        pattern => Ok(pattern),
    }
}
