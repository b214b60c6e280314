//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use crate::clock;
use crate::store::chain::Head;
use crate::web::serve::ServerFlags;

/// Runs an agent behind sign-in, narrow tools, signed human approvals and an audit trail.
#[derive(Parser)]
#[command(
    version,
    after_help = "Addresses and secrets are SHELTER_* variables, or files in SHELTER_SECRETS_DIR."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a small project to start from, or draft one for an MCP server or an HTTP API
    Init(InitFlags),
    /// Check the file, and prepare each of its statements
    Check {
        #[command(flatten)]
        file: FileFlag,
        #[command(flatten)]
        database: DatabaseFlag,
    },
    /// Pin the definitions of the upstream tools that the file calls, and show those that have changed
    Pin {
        #[command(flatten)]
        file: FileFlag,
        /// Accept the changes too
        #[arg(long)]
        accept: bool,
    },
    /// Run all three processes on loopback, with a demo sign-in
    Dev(DevFlags),
    /// Run an agent of your own behind shelter, on loopback, with a demo user who approves all that they may
    Try(TryFlags),
    /// Bring a database up to date, as its owner
    Migrate {
        #[command(flatten)]
        file: FileFlag,
        #[command(flatten)]
        database: DatabaseFlag,
        /// Also load the file's demo_data
        #[arg(long)]
        demo_data: bool,
    },
    /// Make a set of keys, with one folder for each process
    Keys {
        #[arg(required_unless_present = "public")]
        folder: Option<PathBuf>,
        /// Make none, and print the public keys that `tools` needs for the gateway's present ones
        #[arg(long, conflicts_with = "folder")]
        public: bool,
    },
    /// Serve sign-in and the page, and sign approvals
    Gateway(GatewayFlags),
    /// Serve the model's tool loop, as Chat Completions
    Agent(AgentFlags),
    /// Serve the tools over MCP, and apply approvals
    Tools(ToolsFlags),
    /// Deliver or list the effects that lie outside the database
    #[command(subcommand)]
    Outbox(OutboxCommand),
    /// Verify or export the audit trail
    #[command(subcommand)]
    Audit(AuditCommand),
    /// Make a token for an MCP client or an evaluation, with SHELTER_KEY_CLIENT_TOKEN
    Token(TokenFlags),
    /// Revoke a token, or all that a user has now
    Revoke(RevokeFlags),
    /// Erase the personal data of a user or of some proposals, as the database's owner
    Erase(EraseFlags),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct FileFlag {
    /// The file, or its folder
    #[arg(value_name = "FILE", default_value = "shelter.yaml")]
    file: PathBuf,
}

impl FileFlag {
    pub fn path(&self) -> PathBuf {
        if self.file.is_dir() { self.file.join("shelter.yaml") } else { self.file.clone() }
    }
}

#[derive(Args)]
pub struct DatabaseFlag {
    /// postgres://… or sqlite:PATH, in place of SHELTER_DATABASE_URL
    #[arg(long, value_name = "URL")]
    pub database_url: Option<String>,
}

#[derive(Args)]
pub struct GatewayFlags {
    /// The page's address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: String,
    #[command(flatten)]
    pub file: FileFlag,
    #[command(flatten)]
    pub server: ServerFlags,
}

#[derive(Args)]
pub struct AgentFlags {
    /// The address for the gateway
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8081")]
    pub listen: String,
    #[command(flatten)]
    pub file: FileFlag,
    #[command(flatten)]
    pub server: ServerFlags,
}

#[derive(Args)]
pub struct ToolsFlags {
    /// The address for MCP clients, which use /mcp
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8082")]
    pub listen: String,
    /// The address for the gateway
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8083")]
    pub approvals_listen: String,
    #[command(flatten)]
    pub file: FileFlag,
    #[command(flatten)]
    pub server: ServerFlags,
}

#[derive(Args)]
pub struct DevFlags {
    #[command(flatten)]
    pub file: FileFlag,
    /// The page's address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
    /// The address for other MCP clients. By default it has any free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", hide_default_value = true)]
    pub mcp_listen: SocketAddr,
    /// A database to migrate and use, in place of a fresh SQLite one
    #[arg(long, value_name = "URL")]
    pub database_url: Option<String>,
    /// Load the file's demo_data into that database too
    #[arg(long, requires = "database_url")]
    pub demo_data: bool,
}

#[derive(Subcommand)]
pub enum OutboxCommand {
    /// Send each message to SHELTER_OUTBOX_URL until it is accepted
    Deliver {
        /// Try what is due and stop, with exit code 3 if a try failed
        #[arg(long)]
        once: bool,
        /// Serve /healthz, /readyz and /metrics here
        #[arg(long, value_name = "ADDR", conflicts_with = "once")]
        ops_listen: Option<String>,
        #[command(flatten)]
        database: DatabaseFlag,
    },
    /// Print the messages that are not delivered yet, as JSON lines
    List(DatabaseFlag),
}

#[derive(Subcommand)]
pub enum AuditCommand {
    /// Check the hash chain, and print its head
    Verify {
        /// A head that was printed earlier and kept elsewhere
        #[arg(long, value_name = "ROW:HASH")]
        head: Option<Head>,
        #[command(flatten)]
        database: DatabaseFlag,
    },
    /// Print the rows as JSON lines, oldest first
    Export {
        /// Start after this row
        #[arg(long, value_name = "ROW", default_value_t = 0)]
        after: i64,
        /// Print the record of reads instead
        #[arg(long)]
        reads: bool,
        #[command(flatten)]
        database: DatabaseFlag,
    },
}

#[derive(Args)]
pub struct TokenFlags {
    /// The id of the user whom it acts for
    #[arg(long, value_name = "ID")]
    pub user: String,
    /// One of their groups; may be repeated
    #[arg(long, value_name = "NAME")]
    pub group: Vec<String>,
    /// Their name, email or one of the file's user_claims; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = claim)]
    pub claim: Vec<(String, String)>,
    /// How long it lasts, 90d at most
    #[arg(long, value_name = "TIME", default_value = "8h", value_parser = clock::duration)]
    pub life: Duration,
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct RevokeFlags {
    /// A token's id, which starts with tok_
    #[arg(long, value_name = "ID", group = "what")]
    pub token: Option<String>,
    /// A user's id. Their sessions, tokens and pending proposals end; they can still sign in again
    #[arg(long, value_name = "ID", group = "what")]
    pub user: Option<String>,
    #[command(flatten)]
    pub database: DatabaseFlag,
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct EraseFlags {
    /// A user's id. They are revoked too, and can sign in again as a new user
    #[arg(long, value_name = "ID", group = "what")]
    pub user: Option<String>,
    /// The ids of proposals that have ended, such as those about one customer
    #[arg(long, value_name = "ID", group = "what", num_args = 1..)]
    pub proposal: Vec<String>,
    /// Your own number for the request. The audit trail keeps it for good
    #[arg(long, value_name = "TEXT")]
    pub reference: Option<String>,
    #[command(flatten)]
    pub database: DatabaseFlag,
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("source")))]
pub struct InitFlags {
    #[arg(default_value = ".")]
    pub folder: PathBuf,
    /// Write only the editor schema, shelter.schema.json
    #[arg(long, group = "source")]
    pub schema_only: bool,
    /// Draft the file for this MCP server. A command runs in the folder, and may start with NAME=VALUE
    #[arg(long, value_name = "COMMAND or URL", group = "source")]
    pub mcp: Option<String>,
    /// A tool of that server that changes nothing, though it is not marked so; may be repeated
    #[arg(long, value_name = "TOOL", requires = "mcp")]
    pub read: Vec<String>,
    /// A header for that server's URL, such as "Authorization: Bearer ${SHELTER_UPSTREAM_SERVER_TOKEN}"; may be repeated
    #[arg(long, value_name = "HEADER", requires = "mcp")]
    pub header: Vec<String>,
    /// Draft the file from this OpenAPI 3 or Swagger 2 document
    #[arg(long, value_name = "FILE", group = "source")]
    pub openapi: Option<PathBuf>,
    /// Keep only the paths that match, where * stands for any text; may be repeated
    #[arg(long, value_name = "PATH", requires = "openapi")]
    pub route: Vec<String>,
}

#[derive(Args)]
pub struct TryFlags {
    #[command(flatten)]
    pub file: FileFlag,
    /// The demo user for whom the agent works
    #[arg(long, value_name = "ID")]
    pub user: String,
    /// A demo user who approves each proposal at once; may be repeated
    #[arg(long, value_name = "ID")]
    pub approver: Vec<String>,
    /// The variable in which the agent finds its MCP server's URL. If it is set, shelter's upstream is there
    #[arg(long, value_name = "NAME", default_value = "MCP_URL")]
    pub url_variable: String,
    /// The agent's command
    #[arg(last = true, required = true)]
    pub command: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("write NAME=VALUE")]
struct InvalidClaim;

fn claim(text: &str) -> Result<(String, String), InvalidClaim> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or(InvalidClaim)
}
