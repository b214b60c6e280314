//! The credentials that a world gives its servers.

use badday_core::{Database, Source, Upstream};
use badday_redact::Secrets;

pub fn upstream_secrets(upstream: &Upstream) -> Secrets {
    let mut secrets = Secrets::in_environment().blanking_fields(true);
    for address in upstream.servers.iter().flat_map(|server| &server.address) {
        address.headers.iter().for_each(|(name, value)| secrets.learn_setting(&name.to_lowercase(), value));
        secrets.learn_url(&address.url);
    }
    for observer in &upstream.observers {
        if let Source::Sql(Database::Postgres(url), _) = &observer.source {
            secrets.learn_setting("database_url", url);
        }
    }
    for program in upstream.programs() {
        program.env.iter().for_each(|(name, value)| secrets.learn_setting(name, value));
        secrets.learn_command(&program.argv);
    }
    secrets
}
