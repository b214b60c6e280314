//! Any container may hold any convention. Each function here writes recorded OTLP spans as one backend exports them.

use serde_json::{Map, Value, json};

use crate::{documents, double_refund, double_refunds, lines, sample, story};

fn items(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

fn spans_in(text: &str) -> Vec<Value> {
    let resources = documents(text).into_iter().flat_map(|document| items(&document["resourceSpans"]));
    resources.flat_map(|it| items(&it["scopeSpans"])).flat_map(|it| items(&it["spans"])).collect()
}

fn attributes(span: &Value) -> Map<String, Value> {
    let plain = |typed: &Value| typed.as_object().unwrap().values().next().cloned().unwrap_or_default();
    items(&span["attributes"])
        .iter()
        .map(|it| (it["key"].as_str().unwrap().to_owned(), plain(&it["value"])))
        .collect()
}

fn start(span: &Value) -> jiff::Timestamp {
    jiff::Timestamp::from_nanosecond(badday_core::plain(&span["startTimeUnixNano"]).parse().unwrap()).unwrap()
}

fn has_failed(span: &Value) -> bool {
    span["status"]["code"] == 2
}

fn jaeger(spans: &[Value]) -> String {
    let span = |span: &Value| {
        let mut tags = attributes(span);
        tags.insert("error".into(), has_failed(span).into());
        tags.insert("otel.status_description".into(), span["status"]["message"].clone());
        json!({
            "traceID": span["traceId"], "spanID": span["spanId"], "operationName": span["name"],
            "references": [{"refType": "CHILD_OF", "spanID": span["parentSpanId"]}],
            "startTime": start(span).as_microsecond(),
            "tags": tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect::<Value>(),
        })
    };
    json!({"data": [{"spans": spans.iter().map(span).collect::<Value>()}], "errors": null}).to_string()
}

fn tempo(spans: &[Value]) -> String {
    let batches = json!({"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]});
    batches.to_string().replace(r#""code":2"#, r#""code":"STATUS_CODE_ERROR""#)
}

fn tempo_v2(spans: &[Value]) -> String {
    json!({"trace": {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}}).to_string()
}

fn sent_twice(spans: &[Value]) -> String {
    lines(&vec![json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}); 2])
}

fn console(spans: &[Value]) -> String {
    let span = |span: &Value| {
        let status = if has_failed(span) { "ERROR" } else { "UNSET" };
        let span = json!({
            "name": span["name"], "context": {"trace_id": span["traceId"], "span_id": span["spanId"]},
            "parent_id": span["parentSpanId"], "start_time": start(span).to_string(), "attributes": attributes(span),
            "status": {"status_code": status, "description": span["status"]["message"]},
        });
        format!("{span:#}\n")
    };
    spans.iter().map(span).collect()
}

fn observations(spans: &[Value]) -> Vec<Value> {
    let observation = |span: &Value| {
        let mut own = attributes(span);
        let mut take = |key: &str| own.remove(&format!("langfuse.observation.{key}"));
        let kind = take("type").map_or("SPAN".into(), |kind| kind.as_str().unwrap().to_uppercase());
        json!({
            "id": span["spanId"], "traceId": span["traceId"], "parentObservationId": span["parentSpanId"],
            "name": span["name"], "type": kind, "startTime": start(span).to_string(),
            "level": if has_failed(span) { "ERROR" } else { "DEFAULT" }, "statusMessage": span["status"]["message"],
            "input": take("input"), "output": take("output"), "metadata": json!({"attributes": own}).to_string(),
        })
    };
    spans.iter().rev().map(observation).collect()
}

fn langfuse_download(spans: &[Value]) -> String {
    let mut bare = observations(spans);
    bare.iter_mut()
        .for_each(|it| (it["input"], it["output"], it["metadata"]) = (json!(null), json!(null), json!("{}")));
    json!({"trace": {"observations": bare}, "observations": observations(spans)}).to_string()
}

fn langfuse_api(spans: &[Value]) -> String {
    json!({"data": observations(spans), "meta": {}}).to_string()
}

fn langfuse_batch(spans: &[Value]) -> String {
    let mut rows = observations(spans);
    for row in &mut rows {
        row["startTime"] = row["startTime"].as_str().unwrap().replace('T', " ").replace('Z', "").into();
        let fields = row.as_object().unwrap().iter();
        *row = fields.map(|(key, value)| (heck::AsSnakeCase(key).to_string(), value.clone())).collect();
    }
    lines(&rows)
}

/// Each with its name. There are none for a sample that is not OTLP.
pub fn exports(name: &str) -> Vec<(&'static str, String)> {
    let all = [
        ("jaeger", jaeger as fn(&[Value]) -> String),
        ("tempo", tempo),
        ("tempo_v2", tempo_v2),
        ("sent_twice", sent_twice),
        ("console", console),
        ("langfuse_download", langfuse_download),
        ("langfuse_api", langfuse_api),
        ("langfuse_batch", langfuse_batch),
    ];
    let spans = spans_in(&sample(name));
    all.iter().filter(|_| !spans.is_empty()).map(|(name, write)| (*name, write(&spans))).collect()
}

#[test]
fn each_convention_reads_the_same_in_each_container() {
    let mut tried = 0;
    for name in double_refunds() {
        for (container, text) in exports(&name) {
            assert_eq!(story(&text), double_refund(), "{name} in {container}");
            tried += 1;
        }
    }
    assert!(tried >= 96, "{tried}");
}

#[test]
fn langsmiths_runs_may_be_nested() {
    fn nested(runs: &[Value], parent: &Value) -> Vec<Value> {
        let mut children: Vec<Value> =
            runs.iter().filter(|run| run["parent_run_id"] == *parent).cloned().collect();
        for run in &mut children {
            run["child_runs"] = nested(runs, &run["id"]).into();
            (run["parent_run_id"], run["trace_id"]) = (Value::Null, Value::Null);
        }
        children
    }
    let roots = nested(&documents(&sample("langsmith.jsonl")), &Value::Null);
    assert_eq!(story(&lines(&roots)), double_refund());
}
