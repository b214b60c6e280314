//! A model at an endpoint.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use crate::address::client_for;
use crate::api::{Form, JsonRewrite, Prompt, Reply, unchanged};
use crate::http::{Listener, Post, TextSender};
use crate::provider::url_for;
use crate::retry::Retries;
use crate::stop::End;
use crate::{Api, EndpointError, EndpointErrorKind as Kind, Error, Provider, RequestOptions, Stop, ToolSpec};

pub struct Model {
    provider: Provider,
    name: String,
    url: Url,
    key: Option<String>,
    client: reqwest::Client,
    retry_budget: Duration,
    rewrite: JsonRewrite,
    options: RequestOptions,
    /// Whether replies are streamed though no one listens.
    always_streams: bool,
    /// What the endpoint takes, as far as is known.
    form: Mutex<Form>,
}

/// What a conversation puts into one request.
pub(crate) struct Question<'a> {
    pub(crate) form: Form,
    pub(crate) system: Option<&'a str>,
    pub(crate) messages: &'a [Value],
    pub(crate) tools: &'a [ToolSpec],
    pub(crate) listener: Option<Listener<'a>>,
    pub(crate) on_retry: &'a (dyn Fn(Duration) + Sync),
}

impl Model {
    /// `retry_budget` is the most time that one request may spend waiting between its attempts.
    pub fn new(
        provider: Provider,
        name: &str,
        base_url: Option<&str>,
        key: Option<String>,
        retry_budget: Duration,
    ) -> Result<Self, Error> {
        let (api, url) = provider.locate(base_url)?;
        let mut headers = HeaderMap::new();
        for (name, value) in provider.headers(key.as_deref()) {
            let mut value = HeaderValue::try_from(value).map_err(|_| Error::InvalidKey)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self {
            provider,
            name: name.to_owned(),
            client: client_for(&url, headers)?,
            url,
            key,
            retry_budget,
            rewrite: unchanged,
            options: RequestOptions::default(),
            // Anthropic asks for a stream where a reply may take long, since idle connections get dropped.
            always_streams: api == Api::Messages,
            form: Form::first(api).into(),
        })
    }

    /// `rewrite` then sees each reply, and each call's arguments, before their numbers become doubles.
    #[must_use]
    pub fn rewriting_json(self, rewrite: JsonRewrite) -> Self {
        Self { rewrite, ..self }
    }

    #[must_use]
    pub fn with_options(self, options: RequestOptions) -> Self {
        Self { options, ..self }
    }

    pub fn options(&self) -> &RequestOptions {
        &self.options
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The same model behind a proxy, which stands for its origin. The path tells the API, so that stays the same.
    pub fn through(&self, proxy: &str) -> Result<Self, Error> {
        self.at(&format!("{proxy}{}", self.url.path()), self.always_streams)
    }

    /// The same model at the whole address of an endpoint.
    pub fn at(&self, url: &str, always_streams: bool) -> Result<Self, Error> {
        let moved = Self::new(self.provider, &self.name, Some(url), self.key.clone(), self.retry_budget)?;
        Ok(Self { rewrite: self.rewrite, options: self.options.clone(), always_streams, ..moved })
    }

    pub(crate) fn form(&self) -> MutexGuard<'_, Form> {
        self.form.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether its name leaves open which of OpenAI's two APIs is spoken.
    pub(crate) fn may_change_api(&self) -> bool {
        self.provider == Provider::OpenAi
    }

    pub(crate) async fn ask(&self, question: Question<'_>) -> Result<Reply, EndpointError> {
        let (api, step) = (question.form.api, question.messages.len());
        let (url, request) = (url_for(api, &self.url), self.request(&question));
        let post = Post { client: &self.client, url: &url, api, request: &request, rewrite: self.rewrite };
        let mut text = TextSender { listener: question.listener, has_sent: false };
        let mut retries = Retries::within(self.retry_budget);
        loop {
            let began = Instant::now();
            let body = post.send(&mut text).await;
            let read =
                |body| api.read_reply(&body, step, self.rewrite).and_then(|reply| self.finished(api, reply));
            let (mut error, headers) = match body.and_then(|body| read(body).map_err(|error| (error, None))) {
                Ok(reply) if text.has_sent => return Ok(reply),
                Ok(reply) => {
                    text.send(&reply.text);
                    return Ok(reply);
                }
                Err(unanswered) => unanswered,
            };
            self.key.iter().for_each(|key| error.hide_key(key));
            // Text that the listener has cannot be taken back.
            if text.has_sent {
                return Err(error);
            }
            let wait = retries.after(error, &headers.unwrap_or_default())?;
            (question.on_retry)(began.elapsed() + wait);
            tokio::time::sleep(wait).await;
        }
    }

    fn request(&self, question: &Question) -> Value {
        let mut request = (question.form.api.wire().request)(&Prompt {
            form: question.form,
            model: &self.name,
            system: question.system,
            messages: question.messages,
            tools: question.tools,
            is_streamed: self.always_streams || question.listener.is_some(),
            max_reply_tokens: self.options.max_reply_tokens,
            fields: self.options.fields.all(),
        });
        // The APIs refuse these in a request that has no tools.
        let is_about_tools = |name: &str| matches!(name, "tool_choice" | "parallel_tool_calls");
        for (name, value) in self.options.fields.filled() {
            if !(question.tools.is_empty() && is_about_tools(&name)) {
                request[name] = value;
            }
        }
        request
    }

    /// The reply, unless it cannot be taken as one.
    fn finished(&self, api: Api, reply: Reply) -> Result<Reply, EndpointError> {
        let reply = reply.unless_given_up()?;
        let cap = self.options.max_reply_tokens.map(|cap| cap.get() as u64);
        let is_at_cap = reply.tokens.is_some_and(|tokens| Some(tokens.output) == cap);
        match reply.end {
            // llama.cpp calls every response completed.
            End::Done if api == Api::Responses && is_at_cap => {
                Ok(Reply { end: End::Stopped(Stop::Cut), ..reply })
            }
            // A reason that is new to us may well be a filter or a cut.
            End::Unknown(reason) if !reply.calls.is_empty() => Err(Kind::UnknownStop { reason }.into()),
            _ => Ok(reply),
        }
    }
}
