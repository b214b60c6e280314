//! What a function's name says of its part in an agent.

use badday_core::is_among;
use heck::ToSnakeCase;

/// These may stand around a tool's name.
const FILLERS: &str = "tool handle handler impl fn func function async sync do";
const SETTING_UP: &str =
    "init initialize initialise setup seed migrate bootstrap populate prepare ensure teardown cleanup";
/// A function that starts with one of these serves the program itself.
const SERVING: &str = "main on log print debug trace emit format render display build parse validate verify \
    normalize sanitize serialize encode decode to as is has with retry sleep wait connect dispatch";
/// A name that has only these says nothing of the user's subject.
const GENERAL: &str = "get set load save read write make create new open close reset run execute exec call send \
    do handle process post put patch delete fetch query request insert update append add commit dump store persist \
    db database table tables conn connection cursor sql row rows one all api http url json file data state client \
    session config settings env args tool tools function step loop agent model llm prompt system history schema \
    task answer response result next id now key token headers and or from to";
const STORING: &str = "save load write read store dump persist";

/// `refund` for `Shop.refund`.
pub(super) fn last_part(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

fn words(name: &str) -> Vec<String> {
    last_part(name).to_snake_case().split('_').map(str::to_owned).collect()
}

/// Equal for `create_refund`, `createRefundTool` and `handle_create_refund`.
pub(super) fn normal(name: &str) -> String {
    let all = words(name);
    let own: String = all.iter().filter(|word| !is_among(word, FILLERS)).map(String::as_str).collect();
    if own.is_empty() { all.concat() } else { own }
}

/// `init_db`, `make_db` or the top level of a module.
pub(super) fn sets_up(name: &str) -> bool {
    let words = words(name);
    let makes_store = matches!(&words[..], [verb, .., thing]
        if is_among(verb, "make create reset build") && is_among(thing, "db database table tables schema"));
    name.ends_with("<module>") || makes_store || is_among(&words[0], SETTING_UP)
}

/// `connect`, `build_prompt` or `on_tool_end`. They are no tools, whatever they touch.
pub(super) fn serves_the_program(name: &str) -> bool {
    let words = words(name);
    sets_up(name)
        || is_among(&words[0], SERVING)
        || words.iter().any(|it| is_among(it, "retry retries prompt"))
}

/// `execute`, `api_post` or `save_orders`. Such a function is a tool only if no other around it is.
pub(super) fn is_general(name: &str) -> bool {
    let words = words(name);
    is_among(&words[0], STORING) || words.iter().all(|word| is_among(word, GENERAL))
}

/// A statement, a URL or a route, which a tool hands to its helper.
pub(super) fn is_statement(text: &str) -> bool {
    let (lower, verbs) = (text.trim_start().to_lowercase(), ["select ", "insert into ", "delete from "]);
    verbs.iter().chain(&["http://", "https://", "/"]).any(|start| lower.starts_with(start))
        || (lower.starts_with("update ") && lower.contains(" set "))
}
