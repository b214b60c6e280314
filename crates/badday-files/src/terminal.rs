//! What both commands print: mistakes, and text from anywhere.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

use crate::problem::Problem;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

const MESSAGE_CHARS: usize = 600;

/// Whether a terminal would take it for a command, or it would reorder the text around it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// One line, in which such characters are spelt out.
pub fn clean(text: &str) -> String {
    let mut line = String::new();
    text.chars().for_each(|c| if is_unprintable(c) { line.extend(c.escape_default()) } else { line.push(c) });
    line
}

/// As `clean`, and cut to about `chars` characters.
pub fn brief(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => clean(&text[..end]) + "…",
        None => clean(text),
    }
}

/// `1 case`, `2 cases`
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn eprint_line(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Made in memory, since `clap_complete` panics on a closed pipe.
pub fn completions(shell: clap_complete::Shell, mut command: clap::Command) -> String {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn headline(style: Style, label: &str, message: &str) -> String {
    format!("{} {}", paint(style.bold(), format!("{label}:")), paint(BOLD, brief(message, MESSAGE_CHARS)))
}

pub fn help_line(help: &str) -> String {
    format!("\n  help: {}", brief(help, MESSAGE_CHARS))
}

/// With the line of the file that it is about.
pub fn render(style: Style, label: &str, problem: &Problem) -> String {
    let place = &problem.place;
    let mut text =
        format!("{}\n  --> {}", headline(style, label, &problem.message), clean(&place.to_string()));
    if place.line > 0 {
        let before: String = place.text.chars().take(place.column.saturating_sub(1)).collect();
        let indent = " ".repeat(clean(&before).chars().count());
        let (gutter, blank) =
            (format!("{:>4} |", place.line), " ".repeat(place.line.to_string().len().max(4)));
        text += &format!(":{}\n{} {}", place.column, paint(DIM, gutter), clean(&place.text));
        text += &format!("\n{blank} {} {indent}{}", paint(DIM, "|"), paint(style.bold(), "^"));
    }
    text + &problem.help.as_deref().map(help_line).unwrap_or_default() + "\n"
}

#[cfg(test)]
mod tests {
    use super::{brief, clean};

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(clean("\u{1b}[2Jé\r\n\u{9b}\u{202e}"), r"\u{1b}[2Jé\r\n\u{9b}\u{202e}");
    }

    #[test]
    fn a_cut_falls_between_characters() {
        assert_eq!((brief("ééé", 2), brief("éé", 2)), ("éé…".into(), "éé".into()));
    }
}
