use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::{Json, Router, routing};
use badday_core::{Effect, Verdict};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::trial::{LiveTrial, post};

type Notes = Arc<Mutex<Vec<Value>>>;

/// Each note keeps the `X-Author` header of the request that made it.
async fn open(fault: &str) -> (LiveTrial, Notes) {
    let add = async |State(notes): State<Notes>, headers: HeaderMap, Json(note): Json<Value>| {
        let mut notes = notes.lock().unwrap();
        let author = headers.get("x-author").map(|name| name.to_str().unwrap());
        let note = json!({"id": notes.len() + 1, "text": note["text"], "author": author});
        notes.push(note.clone());
        Json(note)
    };
    let list = async |State(notes): State<Notes>| Json(json!(*notes.lock().unwrap()));
    let (notes, listener) = (Notes::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let world = json!({
        "http": {"url": format!("http://{}", listener.local_addr().unwrap())},
        "observe": {"notes": {"tool": "GET /notes"}},
        "tools": {"POST /notes": {"payload": "text", "idempotency_key": {"header": "Idempotency-Key"}}},
    });
    let api = Router::new().route("/notes", routing::get(list).post(add)).with_state(notes.clone());
    tokio::spawn(axum::serve(listener, api).into_future());
    let case = json!({"world": world, "task": "Add a note.", "goal": "after.notes.size() == 1", "inject": {"POST /notes": fault}});
    (LiveTrial::open(&case.to_string(), &[]).await, notes)
}

async fn add_note(live: &LiveTrial) -> reqwest::Result<reqwest::Response> {
    let url = format!("{}/notes", live.tools.http_url.as_ref().unwrap());
    post(&url).header("x-author", "agent").json(&json!({"text": "abcdef"})).send().await
}

#[tokio::test]
async fn a_late_call_is_sent_as_it_came_before_the_trial_is_graded() {
    let (live, notes) = open("late_commit_after_5_calls").await;
    assert_eq!(add_note(&live).await.unwrap().status(), 504);
    assert!(notes.lock().unwrap().is_empty());
    let trial = live.finish().await;
    assert_eq!(*notes.lock().unwrap(), [json!({"id": 1, "text": "abcdef", "author": "agent"})]);
    assert_eq!(
        (trial.verdict, trial.journal[0].effect, trial.journal[0].changes.len()),
        (Verdict::Pass, Effect::Applied, 1)
    );
}

#[tokio::test]
async fn a_partial_write_is_cut_whether_it_is_relayed_or_comes_as_arguments() {
    for is_relayed in [true, false] {
        let (live, notes) = open("partial_write_after_2_bytes").await;
        match is_relayed {
            true => assert!(add_note(&live).await.is_err()),
            false => assert!(live.call("POST /notes", json!({"text": "abcdef"})).await.body.is_null()),
        }
        assert_eq!(live.finish().await.journal[0].effect, Effect::Partial);
        assert_eq!(notes.lock().unwrap()[0]["text"], "ab");
    }
}

/// The observer reads only once the test lets it, so a reply that waited for it would never come.
#[tokio::test(flavor = "multi_thread")]
async fn writes_are_answered_while_an_observer_hangs_and_each_gets_its_own_change() {
    let (notes, gate) = (Notes::default(), Arc::new(tokio::sync::Semaphore::new(1)));
    let add = async |State(notes): State<Notes>, Json(note): Json<Value>| {
        notes.lock().unwrap().push(note);
        axum::http::StatusCode::ACCEPTED
    };
    let observer_gate = gate.clone();
    let list = async move |State(notes): State<Notes>| {
        let _ = observer_gate.acquire().await.map(|permit| permit.forget());
        Json(json!(*notes.lock().unwrap()))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let api = Router::new().route("/notes", routing::get(list).post(add)).with_state(notes);
    tokio::spawn(axum::serve(listener, api).into_future());
    let world = json!({"http": {"url": url}, "observe": {"notes": {"tool": "GET /notes"}}, "tools": {"POST /notes": {}}});
    let case = json!({"world": world, "task": "Add two notes.", "goal": "after.notes.size() == 2"});
    let live = LiveTrial::open(&case.to_string(), &[]).await;
    for name in ["b", "a"] {
        live.call("POST /notes", json!({"name": name})).await;
    }
    assert!(!live.proxy.time_held().is_zero());
    gate.close();
    let trial = live.finish().await;
    let changed: Vec<Vec<&str>> =
        trial.journal.iter().map(|it| it.changes.iter().map(|it| &*it.id).collect()).collect();
    assert_eq!((trial.verdict, changed), (Verdict::Pass, vec![vec!["b"], vec!["a"]]));
}
