//! Removes a model's private reasoning from its answer.

use std::borrow::Cow;

/// The answer without its `<think>` and `<thinking>` blocks.
///
/// An unclosed block runs to the end. A lone closing tag ends a block that began at the start,
/// because some chat templates put the opening tag in the prompt.
pub(super) fn without_thoughts(answer: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    let mut resume = 0;
    let mut thinking = false;
    for (at, _) in answer.match_indices('<') {
        let Some((length, opens)) = tag(&answer[at..]) else {
            continue;
        };
        match (thinking, opens) {
            (false, true) => kept.push_str(&answer[resume..at]),
            (false, false) => kept.clear(),
            (true, _) => {}
        }
        thinking = opens;
        resume = at + length;
    }
    if resume == 0 {
        return Cow::Borrowed(answer);
    }
    if !thinking {
        kept.push_str(&answer[resume..]);
    }
    Cow::Owned(kept.trim().to_owned())
}

/// The length of the tag that `text` starts with, and whether it opens a block.
fn tag(text: &str) -> Option<(usize, bool)> {
    ["<think>", "<thinking>", "</think>", "</thinking>"]
        .into_iter()
        .find(|tag| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
        .map(|tag| (tag.len(), !tag.starts_with("</")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_removed_wherever_they_stand() {
        assert_eq!(without_thoughts("<think>a</think>b <THINKING>c</THINKING>d"), "b d");
    }

    #[test]
    fn an_unclosed_block_runs_to_the_end() {
        assert_eq!(without_thoughts("said <think>unsaid"), "said");
    }

    #[test]
    fn a_lone_closing_tag_hides_what_came_before() {
        assert_eq!(without_thoughts("unsaid</think>\nsaid"), "said");
    }

    #[test]
    fn other_text_is_borrowed() {
        assert!(matches!(without_thoughts(" a <b> <thinké "), Cow::Borrowed(" a <b> <thinké ")));
    }
}
