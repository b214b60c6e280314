//! The commands that need no server. The servers are tested in the repository's `tests/shelter`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// The exit code, and all that it printed.
fn shelter(folder: &Path, words: &[&str], variables: &[(&str, &str)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shelter"));
    let output =
        command.args(words).current_dir(folder).env_clear().envs(variables.iter().copied()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn expect((code, text): (i32, String), wanted_code: i32, wanted: &str) {
    assert!(
        code == wanted_code && text.contains(wanted),
        "wanted {wanted_code} and {wanted:?}, got {code}:\n{text}"
    );
}

fn starter() -> TempDir {
    let folder = TempDir::new().unwrap();
    expect(shelter(folder.path(), &["init"], &[]), 0, "wrote ./shelter.yaml");
    folder
}

fn edit(folder: &TempDir, name: &str, change: impl Fn(String) -> String) {
    let path = folder.path().join(name);
    fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
}

#[test]
fn the_starter_is_sound_and_is_never_overwritten() {
    let folder = starter();
    expect(shelter(folder.path(), &["check"], &[]), 0, "1 read tool and 1 action");
    edit(&folder, "shelter.yaml", |_| "mine".into());
    expect(shelter(folder.path(), &["init"], &[]), 2, "nothing was written");
    assert_eq!(fs::read_to_string(folder.path().join("shelter.yaml")).unwrap(), "mine");
}

#[test]
fn check_points_at_a_statement_that_does_not_prepare_or_reaches_too_far() {
    for (old, new, reason) in [
        ("SELECT id, title", "SELECT id, titel", "does not prepare on SQLite: no such column: titel"),
        ("SELECT id, title", "SELECT id, id", "two columns are named `id`"),
        ("SELECT id,", "SELECT (SELECT max(summary) FROM shelter_proposals) AS s,", "shelter's own tables"),
        (
            "sql: SELECT id, title, status FROM tasks WHERE team IN (:user.groups) AND status = :status ORDER BY id",
            "sql: WITH t AS (SELECT 1) DELETE FROM tasks WHERE team IN (:user.groups) AND status = :status",
            "may only read",
        ),
        ("state.status ==", "state.statos ==", "`lock` gives no column `statos`"),
        ("= :status", "= CAST(:status AS date)", "SQLite has no type `date`"),
        ("postgres: grants.sql", "postgres: grant.sql", "could not be read"),
        ("UPDATE tasks SET", "UPDATE task SET", "no such table: task"),
    ] {
        let folder = starter();
        edit(&folder, "shelter.yaml", |text| text.replacen(old, new, 1));
        let outcome = shelter(folder.path(), &["check"], &[]);
        expect(outcome.clone(), 2, reason);
        expect(outcome, 2, if new.contains("grant.sql") { "--> grant.sql" } else { "--> shelter.yaml:" });
    }
}

#[test]
fn a_script_runs_once_and_a_changed_or_broken_one_changes_nothing() {
    let folder = starter();
    let migrate = || shelter(folder.path(), &["migrate", "--database-url", "sqlite:a.db"], &[]);
    edit(&folder, "schema.sql", |text| text + "CREATE TABLE tasks (twice TEXT);");
    expect(migrate(), 2, "table tasks already exists");
    edit(&folder, "schema.sql", |text| text.replace("CREATE TABLE tasks (twice TEXT);", ""));
    expect(
        migrate(),
        0,
        "applied shelter's tables, version 3\napplied shelter's tables, version 4\napplied schema.sql",
    );
    edit(&folder, "schema.sql", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(migrate(), (0, "The database is up to date.\n".to_owned()));
    edit(&folder, "schema.sql", |text| text.replace("team", "squad"));
    expect(migrate(), 2, "has changed since it was applied");
}

#[test]
fn a_weak_key_a_misspelt_setting_or_anothers_secret_stops_the_start() {
    let folder = starter();
    expect(shelter(folder.path(), &["keys", "keys"], &[]), 0, "keys/gateway");
    let key = fs::read_to_string(folder.path().join("keys/gateway/SHELTER_KEY_IDENTITY")).unwrap();
    for (process, variables, reason) in [
        ("tools", vec![("SHELTER_KEY_IDENTITY", key.as_str())], "`tools` takes SHELTER_PUBLIC_KEY_IDENTITY"),
        ("tools", vec![("SHELTER_PUBLIC_KEY_APPROVAL", &key)], "a public key is `ed25519:`"),
        ("agent", vec![("SHELTER_UPSTREAM_GIT_TOKEN", "t")], "must not hold SHELTER_UPSTREAM_GIT_TOKEN"),
        ("gateway", vec![("SHELTER_KEY_IDENTITY", "changeme")], "SHELTER_KEY_IDENTITY is weak"),
        ("tools", vec![("SHELTER_KEY_APROVAL", &key)], "did you mean `SHELTER_KEY_APPROVAL`?"),
        (
            "gateway",
            vec![("SHELTER_KEY_IDENTITY", &key), ("SHELTER_KEY_APPROVAL", &key)],
            "hold the same key",
        ),
        ("tools", vec![("SHELTER_CAPTURE", "tool")], "did you mean `tools`?"),
        ("tools", vec![("SHELTER_MODEL_KEY", "k")], "must not hold SHELTER_MODEL_KEY"),
        ("tools", vec![("SHELTER_SECRETS_DIR", "keys/tools")], "SHELTER_DATABASE_URL is not set"),
        ("agent", vec![("SHELTER_DATABASE_URL", "sqlite:a.db")], "must not hold SHELTER_DATABASE_URL"),
        ("agent", vec![("SHELTER_SECRETS_DIR", "keys/gateway")], "must not hold SHELTER_KEY_APPROVAL"),
        (
            "agent",
            vec![("SHELTER_SECRETS_DIR", "keys/agent"), ("SHELTER_TOOLS_PORT", "tcp://h:1")],
            "has no model",
        ),
        ("gateway", vec![("SHELTER_DATABASE_URL", "sqlite:a.db")], "must not hold SHELTER_DATABASE_URL"),
        ("gateway", vec![("SHELTER_PUBLIC_URL", "http://desk.example")], "is not https"),
        ("gateway", vec![("SHELTER_PUBLIC_URL", "https://desk.example")], "SHELTER_OIDC_ISSUER is not set"),
    ] {
        let outcome = shelter(folder.path(), &[process], &variables);
        assert!(!outcome.1.contains(key.trim()));
        expect(outcome, 2, reason);
    }
}

#[test]
fn a_token_with_no_key_points_to_the_running_site() {
    expect(shelter(starter().path(), &["token", "--user", "a"], &[]), 2, "make a token on the page");
}

#[test]
fn the_demo_sign_in_cannot_be_turned_on_in_production() {
    let folder = starter();
    expect(
        shelter(folder.path(), &["gateway", "--dev"], &[("SHELTER_OIDC_ISSUER", "https://id.example")]),
        2,
        "never has the demo",
    );
    expect(shelter(folder.path(), &["dev", "--listen", "0.0.0.0:0"], &[]), 2, "loopback only");
}
