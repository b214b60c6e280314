//! Why a run of the agent gave no draft.

#[derive(Debug, thiserror::Error)]
pub enum SurveyError {
    #[error("`{0}` could not be started: {1}")]
    NotStarted(String, std::io::Error),
    #[error("the agent could not be watched: {0}")]
    NotWatched(#[from] std::io::Error),
    /// With how it ended.
    #[error("the agent {0}, so nothing was drafted")]
    Crashed(String),
    #[error("`{0}` started no Python or Node process with badday's hook, so nothing was seen")]
    NoHook(String),
    #[error("the agent's hook failed: {0}")]
    Hook(String),
    /// With what was seen instead.
    #[error("no tool, API or MCP server was seen: {0}")]
    NothingSeen(String),
}

impl SurveyError {
    /// How to correct the input. There is none where the machine is at fault.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::NotWatched(_) | Self::Hook(_) => return None,
            Self::NotStarted(..) => "no shell reads the command; write it like `-- python3 agent.py`",
            Self::Crashed(_) => "see its output above, and make the command work by itself first",
            Self::NoHook(_) => {
                "the hook needs Python 3.9 or Node 20.6, and the PYTHONPATH or NODE_OPTIONS that `python -I`, `sudo` \
                 and containers drop; for any other agent, use `badday init --mcp` or `--openapi`"
            }
            Self::NothingSeen(_) => {
                "give the agent a task for which it uses a tool, or write the world yourself, as in `functions: [shop]`"
            }
        };
        Some(help.to_owned())
    }
}
