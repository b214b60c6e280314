//! The rule for stored text: what it takes out of files and messages, and what it leaves of code and prose.

use badday_redact::{Secrets, StandIns};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn scrubbed(text: &str) -> String {
    Secrets::default().scrub_text(text)
}

/// Each has `@@` in the place of its secret.
const PLACES: [&str; 53] = [
    "DB_PASS=@@, or else",
    "PORT=80\nDB_PASSWORD=@@\nDEBUG=1",
    "export API_TOKEN=\"@@\" # for staging",
    "SMTP_PASS='@@'",
    "PGPASSWORD=@@ psql -h db",
    r#"{"db": {"password": "@@", "port": 5432}}"#,
    r#"{"text": "{\"apiKey\":\"@@\"}"}"#,
    r#""A=1\nCLIENT_SECRET=@@\nB=2""#,
    "db:\n  password: @@  # rotated in May\n  port: 5432",
    "db: {user: app, password: @@, port: 5432}",
    "token: |\n  @@\nport: 1",
    "env:\n  - name: DB_PASSWORD\n    value: @@\n",
    "[server]\napi_key = \"@@\"\n",
    "[default]\naws_secret_access_key = @@\r\nregion = eu-west-1",
    "spring.datasource.password=@@",
    "//registry.example.com/:_authToken=@@\n",
    "machine example.com login me password @@\n",
    "machine api.example.com\n  login me@example.com\n  password @@\n",
    "<server><password>@@</password></server>",
    "<add key=\"ApiKey\" value=\"@@\" />",
    "Server=db;User Id=app;Password=@@;Encrypt=true",
    "postgres://app:@@@db:5432/shop",
    "redis://:@@@cache",
    "GET https://example.com/v1?page=2&access_token=@@&n=1",
    "Authorization: Bearer @@",
    "curl -H 'Authorization: Basic @@' example.com",
    "curl -u me:@@ example.com",
    "sent Bearer @@ twice",
    "Cookie: @@",
    "x-api-key: @@",
    "run --api-key @@ --verbose",
    "run --password=@@ --verbose",
    "client = Client(api_key=\"@@\")",
    "config['secret'] = '@@';",
    "'password' => '@@',",
    "I signed in. The password is @@.",
    "**Password:** `@@`",
    "Your API key is @@",
    "Your access key is: **@@**.",
    "Here is the API key: `@@`",
    "**Secret key:** @@",
    "\u{1b}[32mtoken\u{1b}[0m=\u{1b}[1;33m@@\u{1b}[0m ok",
    "\u{1b}[01;31m\u{1b}[Kpassword\u{1b}[m\u{1b}[K: @@",
    r#"{"log": "\u001b[2mapi_key=\u001b[0m@@"}"#,
    "FROM node\nENV API_TOKEN @@\nRUN make",
    "ENV DB_PASSWORD \"@@\"",
    "setenv API_TOKEN @@",
    "<?php\ndefine( 'DB_PASSWORD', '@@' );",
    r#""<?php\ndefine(\"DB_PASSWORD\",\"@@\");""#,
    "os.environ.setdefault(\"API_TOKEN\", \"@@\")",
    "db:5432:shop:app:@@",
    "# staging\r\n*:*:*:app:@@\r\n",
    r#""db.example.com:25060:shop:app:@@\n""#,
];

#[test]
fn a_secret_goes_from_each_kind_of_file_and_from_wherever_else_it_is() {
    for place in PLACES {
        for secret in ["tiger-lily-42x", "Zq81hTw04Kd7", "f3a9c2e47b1d4058a6e2"] {
            let text = format!("{}\nSo I used {secret} there.", place.replacen("@@", secret, 1));
            assert_eq!(scrubbed(&text), text.replace(secret, "[redacted]"));
        }
    }
}

#[test]
fn the_surer_the_place_the_less_a_secret_has_to_look_like_one() {
    for (text, left) in [
        ("DB_PASSWORD=swordfish\nswordfish swordfishes", "DB_PASSWORD=_\n_ swordfishes"),
        ("DB_PASSWORD=p@ss;w(rd&1\n", "DB_PASSWORD=_\n"),
        ("POSTGRES_PASSWORD=postgres\nimage: postgres", "POSTGRES_PASSWORD=_\nimage: postgres"),
        ("password: swordfish\nmenu: swordfish", "password: _\nmenu: swordfish"),
        ("password = \"correct horse battery staple\"", "password = \"_\""),
        ("STRIPE_KEY=4eC39HqLyjWDarjtT1zd\nSORT_KEY=name", "STRIPE_KEY=_\nSORT_KEY=name"),
        ("SECRET_KEY_BASE: 4eC39HqLyjWDarjtT1zd", "SECRET_KEY_BASE: _"),
        ("https://4eC39HqLyjWDarjtT1zd@example.com/a.git", "https://_@example.com/a.git"),
        ("/maps?key=4eC39HqLyjWDarjtT1zd&q=1", "/maps?key=_&q=1"),
        ("mysql://me:p%40ssw0rd@db and p@ssw0rd", "mysql://me:_@db and _"),
        ("key\u{1b}[33mxoxb-4eC39HqLyjWD\u{1b}[0m", "key\u{1b}[33m_\u{1b}[0m"),
        ("DB_PASSWORD=swordfish\n\u{1b}[1mswordfish", "DB_PASSWORD=_\n\u{1b}[1m_"),
        (
            "https://hooks.slack.com/services/T01/B01/4eC39HqLyjWDarjtT1zd.",
            "https://hooks.slack.com/services/T01/B01/_.",
        ),
        (
            "https://discord.com/api/webhooks/12/4eC39HqLyjWD-arjtT1zd?wait=1",
            "https://discord.com/api/webhooks/12/_?wait=1",
        ),
        ("/a.png?sv=1&sig=4eC39HqLyjWD%2BarjtT1zd%3D", "/a.png?sv=1&sig=_"),
        ("define('DB_PASSWORD', 'swordfish');", "define('DB_PASSWORD', '_');"),
        ("headers.add('X-Api-Key', '4eC39HqLyjWDarjtT1zd')", "headers.add('X-Api-Key', '_')"),
        ("db:5432:shop:app:sword\\:fish", "db:5432:shop:app:_"),
        ("Cookie: theme=dark; sid=4eC39HqLyj\n4eC39HqLyj", "Cookie: _\n_"),
        ("{\"token\": \"4eC39HqLy", "{\"token\": \"_"),
    ] {
        assert_eq!(scrubbed(text).replace("[redacted]", "_"), left);
    }
}

#[test]
fn a_private_key_goes_whole_or_cut_and_so_does_a_line_of_it() {
    let (armour, line) = (|word| format!("-----{word} PRIVATE {}-----", "KEY"), "Q7x2".repeat(16));
    let (begin, end) = (armour("BEGIN"), armour("END"));
    assert_eq!(scrubbed(&format!("{begin}\n{line}\nQ7==\n{end}\nsaw {line}")), "[redacted]\nsaw [redacted]");
    assert_eq!(scrubbed(&format!("\"{begin}\\n{line}\\nQ7\", and")), "\"[redacted]\", and");
    let code = format!("if pem.startswith('{begin}') and pem.endswith('{end}'):");
    assert_eq!(scrubbed(&code), code);
}

#[test]
fn code_and_prose_stay() {
    for text in [
        "token = get_token()",
        "token = tokens[0]",
        "const token = this.token2;",
        "password = user_input",
        "password: string;",
        "secret: Uint8Array",
        "private_key: Ed25519PrivateKey",
        "token = exports2.Socks4Response",
        "Fill in the login and password fields.",
        "    password=password,",
        "login(user=user, password=args.password)",
        "if token == 'abc12345':",
        "max_tokens: 100",
        "MAX_TOKENS=4096",
        "next_page_token: CiAKGjBpNDd2Nmp2",
        r#"{"nextPageToken": "CiAKGjBpNDd2Nmp2", "idempotency_key": "4eC39HqLyjWDarjtT1zd"}"#,
        r#"{"key": "4eC39HqLyjWDarjtT1zd", "token_type": "bearer", "auth-token": "^1.2.3-rc1"}"#,
        "API_KEY=$API_KEY\nTOKEN=${TOKEN}\nSECRET=<yours>\nPASSWORD=\nNAME=app",
        "password: ${{ secrets.PASSWORD }}",
        "TOKEN_FILE=/run/secrets/token1\nPWD=/home/me/app2",
        "credentials: 'include'",
        "password: 'Password is required'",
        "The token is expired, and the password: wrong. Use a Bearer token.",
        "postgres://app:${PASSWORD}@db and https://example.com:8080/a@b",
        "The API key is required, and the password is required. API key: `OPENAI_API_KEY`",
        "API key: misconfigured",
        "Create an API key: https://example.com/d?to=%2F%5Bteam%5D%2F%7E%2Fai%2Fapi-keys",
        "The primary key is order_2024_0001, and the key is ch_3MmlLrLkdIwHu7ix0snN.",
        "The \u{1b}[1mtoken\u{1b}[0m is \u{1b}[31mexpired\u{1b}[0m",
        "ENV API_TOKEN $API_TOKEN\nENV TOKEN_FILE /run/token\nThe ENV API_TOKEN must be set.",
        "define('DB_PASSWORD', getenv('DB_PASSWORD'));",
        "setError('password', 'mismatch'); fields = ('password', 'address1'); need('DB_PASSWORD', 'PORT')",
        "https://hooks.slack.com/services/T000/B000/XXXXXXXXXXXXXXXXXXXXXXXX",
        "https://example.com/v1/webhooks/we_1Mr5jULkdIwHu7ix1ibLTM0x?signature=required",
        "main.c:1204:parse:warning:unused\nroot:x:0:0:root:/root:/bin/sh\nfe80:1234:ab:cd:ef12:1:2:3",
        "hostname:port:database:username:password",
        ".sk-spinner-double-bounce-inner { top: 0 }",
    ] {
        assert_eq!(scrubbed(text), text);
    }
}

#[test]
fn the_signature_of_a_requested_url_goes_from_its_arguments() {
    let mut secrets = Secrets::default();
    secrets.learn_url("http://localhost/a?sig=4eC39HqLyjWD%2Barjt&signature=Regards");
    let args = json!({"sig": "4eC39HqLyjWD+arjt", "signature": "Regards"});
    assert_eq!(secrets.scrub_data(&args), json!({"sig": "[redacted]", "signature": "Regards"}));
}

#[test]
fn a_field_of_json_is_a_name_too() {
    let mut data = json!({"note": "use tiger-lily-1", "password": "tiger-lily-1", "token": "comma",
        "env": [{"name": "API_KEY", "value": "tiger-lily-2"}], "tiger-lily-2": 1});
    let mut secrets = Secrets::default();
    assert!(secrets.learn_from(&data));
    StandIns::default().put_in_json(&secrets, &mut data);
    let stored = json!({"note": "use [redacted]", "password": "[redacted]", "token": "comma",
        "env": [{"name": "API_KEY", "value": "[redacted-2]"}], "[redacted-2]": 1});
    assert_eq!(data, stored);
}

/// Work that grew with the square of these would take hours.
#[test]
fn text_that_repeats_a_name_or_holds_many_secrets_is_no_trouble() {
    let armour = format!("-----BEGIN PRIVATE {}-----", "KEY");
    for piece in [
        "token=",
        "token:",
        "a.token=(",
        "token: \"",
        "key=",
        "://a:",
        "<token>",
        "://hooks.a/",
        "f('token','",
        "\u{1b}[1mtoken=",
        "cookie:a=",
        &armour,
        " ",
        "\\",
        "-",
    ] {
        scrubbed(&format!("token {}", piece.repeat(400_000 / piece.len())));
    }
    let many: String = (0..20_000).map(|number| format!("password: tiger-{number}x\n")).collect();
    assert!(!scrubbed(&many).contains("tiger"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_can_be_searched(
        text in r#"(token|PASSWORD|\x1b\[1m|ENV |API key|define\(|,|db:5432:a:b:|name|value|--secret|Bearer|cookie|-u|is|://|-----BEGIN PRIVATE KEY|-----|END |[=:@"'\\<>|&;(\n é日]|a1b2c3d4|n){0,14}"#,
    ) {
        let stored = scrubbed(&text);
        prop_assert!(stored == text || stored.contains("[redacted]"));
    }
}
