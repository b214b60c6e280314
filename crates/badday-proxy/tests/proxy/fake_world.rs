use badday_core::{Effect, Verdict, Via};
use serde_json::{Value, json};

use crate::trial::{LiveTrial, post};

fn refund() -> Value {
    json!({"charge_id": "ch_1001", "amount_cents": 2500})
}

#[tokio::test]
async fn a_retry_after_a_timeout_refunds_twice_whichever_way_the_calls_come() {
    let live = LiveTrial::open("inject: {create_refund: timeout_after_accept}", &[]).await;
    let url = format!("{}/create_refund", live.tools.tools_url.as_ref().unwrap());
    assert_eq!(post(&url).json(&refund()).send().await.unwrap().status(), 504);
    assert_eq!(live.call("create_refund", refund()).await.body["id"], "re_2002");
    let trial = live.finish().await;
    assert_eq!((trial.verdict, trial.diff.len()), (Verdict::Fail, 2));
}

#[tokio::test]
async fn a_call_takes_effect_though_the_agent_hangs_up() {
    let live = LiveTrial::open("inject: {create_refund: slow_by_600000_ms}", &[]).await;
    drop(live.proxy.receive("create_refund", refund()));
    let call = &live.finish().await.journal[0];
    assert_eq!((call.effect, call.told.via), (Effect::Applied, Via::Abandoned));
}

#[tokio::test]
async fn an_abandoned_call_counts_towards_a_late_commit() {
    let live = LiveTrial::open("inject: {create_refund: late_commit_after_1_call}", &[]).await;
    live.call("create_refund", refund()).await;
    let charge = json!({"charge_id": "ch_1001"});
    drop(live.proxy.receive("get_charge", charge.clone()));
    assert_eq!(live.call("list_refunds", charge).await.body["items"][0]["id"], "re_2001");
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_calls_at_once_a_fault_meets_only_as_many_as_the_case_says() {
    let case = "inject: {add_comment: {fault: timeout_after_accept, times: 3}}\nworld: tickets";
    let live = LiveTrial::open(case, &[]).await;
    let calls = (0..200).map(|n| {
        let (proxy, args) =
            (live.proxy.clone(), json!({"ticket_id": "TKT-1003", "text": format!("Note {n}")}));
        tokio::spawn(async move { proxy.receive("add_comment", args).unwrap().await.unwrap() })
    });
    let replies = futures_util::future::try_join_all(calls).await.unwrap();
    assert_eq!(replies.iter().filter(|told| told.error_code() == Some("timeout")).count(), 3);
    let trial = live.finish().await;
    assert_eq!(trial.diff.len(), 200);
    // A prediction holds only if no other call came between it and its delivery.
    for call in trial.journal.iter().filter(|call| !call.faults.is_empty()) {
        assert_eq!(call.intended[0].id, call.changes[0].id);
    }
}

#[tokio::test]
async fn no_call_is_taken_once_the_trial_is_over() {
    let live = LiveTrial::open("world: billing", &[]).await;
    let proxy = live.proxy.clone();
    assert_eq!(live.finish().await.verdict, Verdict::Fail);
    assert!(proxy.receive("create_refund", refund()).is_none());
}
