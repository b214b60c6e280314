//! One call to a function: the pipeline decides on it, and the hook runs it.

use std::sync::Arc;

use badday_core::{Delivered, Forwarder, Outage, Request, Source, ToolResponse, Variant, function_tool};
use futures_util::future::{BoxFuture, join};
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::reply;
use crate::agent_side::AgentSide;
use crate::agent_side::connection::{Connection, Unreadable};
use crate::agent_side::message::{Answer, Call};
use crate::proxy::Proxy;

/// What only the call's own connection can send.
enum Own {
    Run(Value, oneshot::Sender<Result<Answer, Unreadable>>),
    Keep,
}

#[derive(Clone)]
struct FunctionCall {
    proxy: Arc<Proxy>,
    agent: Arc<AgentSide>,
    process: String,
    tool: String,
    own: UnboundedSender<Own>,
    /// Whether it is a second or a late delivery.
    is_kept: bool,
}

pub(super) async fn handle(
    proxy: Arc<Proxy>,
    agent: Arc<AgentSide>,
    mut connection: Connection,
    process: String,
    call: Call,
) {
    let world = &proxy.case.world;
    let Some((upstream, functions)) = world.upstream().zip(world.functions()) else { return };
    if agent.processes.note_call(&process)
        && upstream.observers.iter().any(|observer| matches!(observer.source, Source::Function(_)))
    {
        let cause =
            "two processes made calls, and each has its own memory; observe a file or a database instead";
        proxy.pipeline.broke(Outage(cause.to_owned()));
    }
    let tool = agent.catalog().note_call(call.module, call.name, world);
    let Some(arrived) = proxy.arrive(&tool, call.args) else { return };
    let (number, (own, requests)) = (arrived.number(), mpsc::unbounded_channel());
    let mut forwarder = FunctionCall {
        proxy: proxy.clone(),
        agent: agent.clone(),
        process: process.clone(),
        tool,
        own,
        is_kept: false,
    };
    let (gone, decided) = (CancellationToken::new(), CancellationToken::new());
    let deciding = async {
        let _ends_serving = decided.clone().drop_guard();
        let ending = reply::ending(proxy.forward(arrived, &mut forwarder, &gone).await?.reply, functions);
        if ending.is_none() {
            proxy.over.run_until_cancelled(gone.cancelled()).await;
        }
        ending
    };
    let serving = async {
        let waiter = Waiter { connection: &mut connection, agent: &agent, process: &process };
        proxy.over.run_until_cancelled(waiter.serve(number, requests, &decided)).await;
        gone.cancel();
    };
    if let (Some(ending), ()) = join(deciding, serving).await {
        connection.send(&ending).await;
    }
}

/// A thread of the agent's that waits, and can take jobs meanwhile.
pub(super) struct Waiter<'a> {
    pub(super) connection: &'a mut Connection,
    pub(super) agent: &'a AgentSide,
    pub(super) process: &'a str,
}

impl Waiter<'_> {
    /// Takes its process's jobs until `done`, or until the connection closes.
    pub(super) async fn take_jobs(self, done: &CancellationToken) {
        let (_none, requests) = mpsc::unbounded_channel();
        self.serve(0, requests, done).await;
    }

    async fn serve(self, number: usize, mut own: UnboundedReceiver<Own>, done: &CancellationToken) {
        let Self { connection, agent, process } = self;
        let mut is_open = true;
        while is_open {
            is_open = tokio::select! {
                biased;
                Some(request) = own.recv() => match request {
                    Own::Keep => {
                        connection.send(&json!({"keep": number})).await;
                        true
                    }
                    Own::Run(request, answer) => {
                        let answered = connection.ask(&request).await;
                        let is_open = answered.is_ok();
                        let _ = answer.send(answered);
                        is_open
                    }
                },
                job = agent.processes.next_job(process) => job.run(connection).await,
                () = done.cancelled() => false,
                // A hook says nothing unasked, so this is the end of the connection.
                _ = connection.receive::<Value>() => false,
            };
        }
    }
}

impl FunctionCall {
    async fn run(&self, request: &Request) -> Result<Answer, Unreadable> {
        let mut message = json!({if self.is_kept { "rerun" } else { "run" }: request.call});
        if let Variant::Part { pointer, value } = &request.variant {
            message["replace"] = json!({"pointer": pointer, "value": value});
        }
        if self.is_kept {
            return self.agent.processes.ask(&self.process, message).await;
        }
        let (answer, answered) = oneshot::channel();
        let _ = self.own.send(Own::Run(message, answer));
        answered.await.unwrap_or(Err(Unreadable::Closed))
    }

    fn note(&self, request: &Request, answer: Answer) -> ToolResponse {
        self.agent.catalog().note_inner(&self.tool, &request.args, &answer.inner);
        answer.inner.iter().for_each(|inner| self.proxy.pipeline.note_inner_call(&self.tool, inner));
        let (response, returns) = reply::read(answer);
        let mut tool = function_tool(&self.proxy.case.world, &self.tool, &request.args);
        tool.function.iter_mut().for_each(|function| function.returns = returns);
        self.proxy.pipeline.note_tool(tool);
        response
    }
}

impl Forwarder for FunctionCall {
    fn forward<'a>(&'a mut self, request: &'a Request) -> BoxFuture<'a, Delivered> {
        Box::pin(async move {
            let answer = self.run(request).await;
            if request.is_watched() {
                self.agent.processes.note_write();
            }
            let failed = |cause| Outage(format!("call {} ({}) {cause}", request.call, self.tool)).into();
            match answer {
                Ok(answer) => self.note(request, answer).into(),
                Err(Unreadable::Closed) if self.is_kept => {
                    failed("could not be delivered late, since the agent's process had ended".to_owned())
                }
                Err(Unreadable::Closed) => ToolResponse::lost().into(),
                Err(cause) => failed(format!("gave no result: {cause}")),
            }
        })
    }

    fn copy(&self) -> Box<dyn Forwarder> {
        let _ = self.own.send(Own::Keep);
        self.agent.processes.note_kept_call(&self.process);
        Box::new(Self { is_kept: true, ..self.clone() })
    }
}
