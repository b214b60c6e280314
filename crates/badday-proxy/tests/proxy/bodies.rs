//! Bodies that are no plain JSON: what the journal holds of them, and what faults do to them.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::HeaderMap;
use badday_core::{Call, sha256};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::trial::{LiveTrial, post};

const JSON: (&str, &str) = ("content-type", "application/json");
const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
/// Each is `{"text": "abcdef"}`.
const COMPRESSED: [(&str, &str); 5] = [
    ("gzip", "H4sIAAAAAAAAA6tWKkmtKFGyUlBKTEpOSU1TqgUAWWAlhhIAAAA="),
    ("deflate", "eJyrVipJrShRslJQSkxKTklNU6oFADikBfU="),
    ("deflate", "q1YqSa0oUbJSUEpMSk5JTVOqBQA="),
    ("br", "iwiAeyJ0ZXh0IjogImFiY2RlZiJ9Aw=="),
    ("zstd", "KLUv/SASkQAAeyJ0ZXh0IjogImFiY2RlZiJ9"),
];

/// One request to an API that sends back what it gets.
struct Echo {
    call: Call,
    /// What the API got.
    sent: Bytes,
    /// What the agent got, and whether that was said to be compressed.
    received: Option<(Bytes, bool)>,
}

async fn echo(roles: Value, fault: &str, headers: &[(&str, &str)], body: &[u8]) -> Echo {
    let (sent, listener) = (Arc::<Mutex<Bytes>>::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let world = json!({
        "http": {"url": format!("http://{}", listener.local_addr().unwrap())},
        "tools": {"POST /echo": roles},
    });
    let store = sent.clone();
    let answer = async move |headers: HeaderMap, body: Bytes| {
        *store.lock().unwrap() = body.clone();
        (headers, body)
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    let case = json!({"world": world, "task": "Send.", "inject": {"POST /echo": fault}, "expected": {"called": "POST /echo"}});
    let live = LiveTrial::open(&case.to_string(), &[]).await;
    let request = post(&format!("{}/echo", live.tools.http_url.as_ref().unwrap())).body(body.to_vec());
    let received = match headers
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, *value))
        .send()
        .await
    {
        Ok(reply) => {
            let is_compressed = reply.headers().contains_key("content-encoding");
            Some((reply.bytes().await.unwrap(), is_compressed))
        }
        Err(_) => None,
    };
    let call = live.finish().await.journal.remove(0);
    let sent = sent.lock().unwrap().clone();
    Echo { call, sent, received }
}

/// The arguments and the reply in the journal. The bytes must pass unchanged.
async fn meaning(headers: &[(&str, &str)], body: &[u8]) -> (Value, Value) {
    let Echo { call, sent, received } = echo(json!({}), "slow_by_1_ms", headers, body).await;
    assert_eq!((&*sent, &*received.unwrap().0), (body, body));
    (call.args, call.told.body.into_value())
}

async fn cut(payload: &str, headers: &[(&str, &str)], body: &[u8]) -> Bytes {
    echo(json!({"payload": payload}), "partial_write_after_2_bytes", headers, body).await.sent
}

fn summary(bytes: &[u8]) -> Value {
    json!({"bytes": bytes.len(), "sha256": sha256(bytes)})
}

fn multipart(boundary: &str, title: &str, file: &[u8]) -> (String, Vec<u8>) {
    let start = format!(
        "--{boundary}\r\ncontent-disposition: form-data; name=\"title\"\r\n\r\n{title}\r\n\
         --{boundary}\r\ncontent-disposition: form-data; name=\"file\"; filename=\"a.bin\"\r\n\r\n"
    );
    let body = [start.as_bytes(), file, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
    (format!("multipart/form-data; boundary={boundary}"), body)
}

#[tokio::test]
async fn a_compressed_body_is_read_and_cut_as_its_content() {
    for (coding, body) in COMPRESSED {
        let (headers, body) = ([JSON, ("content-encoding", coding)], BASE64_STANDARD.decode(body).unwrap());
        assert_eq!(meaning(&headers, &body).await, (json!({"text": "abcdef"}), json!({"text": "abcdef"})));
        assert_eq!(cut("text", &headers, &body).await, r#"{"text":"ab"}"#);
        let read = echo(json!({"kind": "read"}), "truncated_read_after_2_bytes", &headers, &body).await;
        assert_eq!(read.received.unwrap(), (r#"{"text":"ab","truncated":true}"#.into(), false));
    }
}

#[tokio::test]
async fn a_form_and_a_text_in_another_character_set_are_read() {
    let fields = json!({"a": ["1", "2"], "b": "x y"});
    assert_eq!(meaning(&[FORM], b"a=1&b=x+y&a=2").await, (fields.clone(), fields));
    let read = echo(json!({"kind": "read"}), "truncated_read_after_2_bytes", &[FORM], b"text=abcdef").await;
    assert_eq!(read.received.unwrap().0, "text=ab&truncated=true");
    let latin = [("content-type", "text/plain; charset=iso-8859-1")];
    assert_eq!(meaning(&latin, b"caf\xe9").await, (json!({"body": "café"}), json!("café")));
}

#[tokio::test]
async fn a_binary_body_is_its_size_and_digest_whatever_it_is_called() {
    let bytes = b"\xff\0a=b";
    for headers in [[("content-type", "image/png")], [FORM], [("content-encoding", "gzip")]] {
        assert_eq!(meaning(&headers, bytes).await, (json!({"body": summary(bytes)}), summary(bytes)));
    }
    assert_eq!(cut("body", &[], bytes).await, bytes[..2]);
    let read = echo(json!({"kind": "read"}), "truncated_read_after_2_bytes", &[], bytes).await;
    assert_eq!((read.call.faults.len(), &*read.received.unwrap().0), (0, &bytes[..]));
}

#[tokio::test]
async fn a_body_that_unpacks_beyond_the_limit_is_left_packed() {
    use std::io::Write;
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&vec![b'a'; 17 << 20]).unwrap();
    let bomb = packer.finish().unwrap();
    assert_eq!(meaning(&[("content-encoding", "gzip")], &bomb).await.0, json!({"body": summary(&bomb)}));
}

#[tokio::test]
async fn a_multipart_body_is_its_parts_whatever_its_boundary() {
    let (scan, mut file) = (b"\xff\0scan", summary(b"\xff\0scan"));
    file["filename"] = "a.bin".into();
    for boundary in ["first", "second"] {
        let (kind, body) = multipart(boundary, "abcdef", scan);
        let headers = [("content-type", kind.as_str())];
        assert_eq!(meaning(&headers, &body).await.0, json!({"title": "abcdef", "file": file}));
        assert_eq!(cut("title", &headers, &body).await, multipart(boundary, "ab", scan).1);
        assert_eq!(cut("file", &headers, &body).await, multipart(boundary, "abcdef", &scan[..2]).1);
    }
    let (kind, body) = multipart("b", "t", b"text");
    assert_eq!(cut("file.content", &[("content-type", &kind)], &body).await, multipart("b", "t", b"te").1);
}
