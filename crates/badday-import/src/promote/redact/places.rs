//! Tells from a field's name, its neighbours or the words before a value that it is secret or personal.

use std::sync::LazyLock;

use badday_redact::{Kind as Found, find_in_trace, is_credential};
use heck::ToSnakeCase;
use regex::Regex;
use serde_json::{Map, Value};

use crate::naming::is_named;

const SHORT_SECRETS: [&str; 6] = ["pass", "pwd", "pin", "pincode", "otp", "passphrase"];
const PEOPLE: &str = "user|customer|client|contact|patient|passenger|travell?er|guest|member|employee|person|recipient|\
    sender|author|owner|assignee|attendee|reporter|requester|reviewer|approver|creator|organi[sz]er|manager|doctor|\
    student|candidate|applicant|buyer|payer|payee|beneficiary|(?:card|account)?_?holder";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    Secret,
    /// A person's name, or a part of it.
    Name,
    /// It is personal only if it is written as a person's first and last name are.
    FullName,
    /// What a person signs in with.
    Login,
    /// It is personal only if it is made of names, as `first_last_1234` is.
    PersonId,
    Detail,
    Unknown,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

static FIELDS: LazyLock<[(Holds, Regex); 4]> = LazyLock::new(|| {
    let details = r"address(es)?(_?line)?_?\d?|street(_?name)?|post(al)?_?code|zip(_?code)?|(tele)?phone(_?number)?|tel|fax|mobile|birth_?(date|day)|date_?of_?birth|dob|ssn|iban|passport(_?(number|no))?|tax_?id|national_?id|licen[cs]e_?(number|plate)|cv[cv]|last_?(four|4)(_?digits)?|(card|account)_?number";
    [
        (Holds::Login, "user_?name|login|nick_?name".to_owned()),
        (
            Holds::Name,
            format!("(first|last|middle|full|given|family|sur|maiden|legal|real|display|{PEOPLE})_?name"),
        ),
        (Holds::PersonId, format!("({PEOPLE})s?(_?ids?)?|[a-z]+ed_by|assigned_to")),
        (Holds::Detail, details.to_owned()),
    ]
    .map(|(holds, names)| (holds, pattern(&format!("(^|_)({names})$"))))
});

fn by_name(field: &str) -> Holds {
    if is_credential(field) || is_named(field, &SHORT_SECRETS) {
        return Holds::Secret;
    }
    let field = field.to_snake_case();
    FIELDS.iter().find(|(_, names)| names.is_match(&field)).map_or(Holds::Unknown, |(holds, _)| *holds)
}

/// What each field holds, in order. `outer` is the field that has them, and `holds` what is known of that.
pub(super) fn of_fields(
    fields: &Map<String, Value>,
    outer: &str,
    holds: Option<Holds>,
) -> Vec<Option<Holds>> {
    let Some(holds) = holds else { return vec![None; fields.len()] };
    let has = |parts: &[&str]| {
        fields.keys().any(|name| parts.iter().any(|part| name.to_lowercase().contains(part)))
    };
    let is_mailbox = |text: &str| find_in_trace(text, &[Found::Email]).any(|(_, found)| found == text);
    let is_person = holds == Holds::PersonId
        || has(&["email", "phone", "birth", "dob"])
        || fields.values().filter_map(Value::as_str).any(is_mailbox);
    let is_address = has(&["street", "address1", "address_line", "zip", "postal", "postcode"]);
    // As headers and variables are often listed.
    let label = ["name", "key"].into_iter().find_map(|key| fields.get(key)?.as_str());
    let each = fields.keys().map(|name| match by_name(label.filter(|_| name == "value").unwrap_or(name)) {
        _ if holds == Holds::Secret => holds,
        // A repository's is `owner/name`.
        Holds::Name if fields[name].as_str().is_some_and(|it| it.contains('/')) => Holds::Unknown,
        Holds::Unknown if name == "name" && (is_person || holds == Holds::Detail) => Holds::Name,
        Holds::Unknown if holds == Holds::Name || (outer == "name" && is_named(name, &["first", "last"])) => {
            Holds::Name
        }
        Holds::Unknown if name == "id" && is_person => Holds::PersonId,
        Holds::Unknown if is_address && is_named(name, &["city", "town", "state", "province", "country"]) => {
            Holds::Detail
        }
        Holds::Unknown if holds == Holds::Detail && !is_named(name, &["id", "type", "kind", "label"]) => {
            holds
        }
        own => own,
    });
    each.map(Some).collect()
}

/// The values that a text itself gives away, by the words before them or by their form.
pub(super) fn in_text(text: &str) -> impl Iterator<Item = (&str, Holds)> {
    static CUES: LazyLock<[(Holds, Regex); 12]> = LazyLock::new(|| {
        let (is, name) = (r#"(?: is|[:=,]|)[ "'*`]+"#, r"\p{Lu}[\p{L}'-]+");
        let home =
            r"(?:^|[^A-Za-z0-9_./-]|file://|[A-Z]:|/mnt/[a-z]|(?:^|\s)/[a-z])[/\\]+(?:Users|home)[/\\]+";
        let roads = "Street|St|Avenue|Ave|Road|Rd|Drive|Lane|Boulevard|Blvd|Court|Way";
        let date = r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}|[A-Z][a-z]+ [0-9]{1,2}(?:st|nd|rd|th)?,? [0-9]{4}";
        [
            (Holds::Name, format!(r"(?:(?i:(?:my|his|her|their|first|last|full) name)(?: is|:)|M(?:r|s|rs)\.)[ *]+({name}(?: {name}){{0,2}})")),
            (Holds::PersonId, format!(r"(?i:(?:{PEOPLE}) ?_?(?:id|name)){is}([A-Za-z0-9_.-]+)")),
            (Holds::FullName, format!(r"(?:I am|I'm|(?i:(?:hi|hello),? this is|(?:thanks|regards|sincerely|best),\s*))\s({name}(?: {name}){{1,2}})")),
            (Holds::FullName, format!(r#"({name}(?: {name}){{1,2}})"? <[^\s<>@]+@"#)),
            (Holds::Login, format!(r"{home}([A-Za-z][A-Za-z0-9_.-]+)[/\\]")),
            (Holds::Login, format!(r#"{home}([A-Za-z][A-Za-z0-9_-]+)\.?(?:[\s"'`,;:)]|$)"#)),
            // Claude Code names a project's folder after its path.
            (Holds::Login, r"[/\\](?:[A-Z]-)?-(?:Users|home)-([A-Za-z][A-Za-z0-9_]+)".to_owned()),
            (Holds::Secret, r#"(?:(?:mysql[a-z]*|mariadb) (?:[^\n;|&]* )?-p|sshpass -p ?)["']?([^\s"']+)"#.to_owned()),
            (Holds::Detail, format!(r"([0-9]{{1,5}}(?: [A-Z][a-z]+){{1,3}} (?:{roads}))(?:[^A-Za-z]|$)")),
            (Holds::Detail, format!(r"(?i:date of birth|birth ?date|dob|born(?: on)?)\**{is}({date})")),
            (Holds::Detail, r"(?i:ending (?:in|with))[ *]+([0-9]{4})(?:[^0-9]|$)".to_owned()),
            (Holds::Detail, format!(r"(?i:zip(?: ?code)?|postal code){is}([0-9]{{5}})")),
        ]
        .map(|(holds, cue)| (holds, pattern(&cue)))
    });
    CUES.iter().flat_map(move |(holds, cue)| {
        cue.captures_iter(text).filter_map(|it| Some((it.get(1)?.as_str(), *holds)))
    })
}
