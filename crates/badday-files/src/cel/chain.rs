//! Bounds how deep an expression's tree can be, before a parser that recurses has to find out.

/// One level of brackets.
#[derive(Default)]
struct Level {
    /// The bytes since the last `&&` or `,`, and the longest chain in any brackets among them.
    own: usize,
    inner: usize,
    longest: usize,
}

impl Level {
    fn end_chain(&mut self) -> usize {
        self.longest = self.longest.max(self.own + self.inner);
        (self.own, self.inner) = (0, 0);
        self.longest
    }
}

/// The most bytes that can add to the depth. Parts that `&&` or `,` joins lie side by side, and text in quotes is one
/// leaf. Rarer syntax is not followed, so with any of that all bytes count.
pub(super) fn longest_chain(source: &str) -> usize {
    let (bytes, mut at) = (source.as_bytes(), 0);
    let (mut level, mut outer) = (Level::default(), Vec::new());
    while at < bytes.len() {
        level.own += 1;
        match bytes[at..] {
            [b'?' | b'`', ..] | [b'/', b'/', ..] | [b'\'', b'\'', b'\'', ..] | [b'"', b'"', b'"', ..] => {
                return source.len();
            }
            [prefix, b'\'' | b'"', ..] if prefix.is_ascii_alphabetic() => return source.len(),
            [quote @ (b'\'' | b'"'), ..] => {
                at += 1;
                while let Some(byte) = bytes.get(at).filter(|byte| **byte != quote) {
                    at += 1 + usize::from(*byte == b'\\');
                }
            }
            [b'&', b'&', ..] | [b',', ..] => drop(level.end_chain()),
            [b'(' | b'[' | b'{', ..] => outer.push(std::mem::take(&mut level)),
            [b')' | b']' | b'}', ..] => {
                let (inner, Some(around)) = (level.end_chain(), outer.pop()) else { return source.len() };
                level = Level { inner: around.inner.max(inner), ..around };
            }
            _ => {}
        }
        at += 1;
    }
    if outer.is_empty() { level.end_chain() } else { source.len() }
}

#[cfg(test)]
mod tests {
    use super::longest_chain;

    #[test]
    fn only_what_can_nest_adds_up() {
        let wide = format!("a.all(r, {}r.b == '{}')", "r.a == \"\\\")\" && ".repeat(1000), "x".repeat(9000));
        assert!(longest_chain(&wide) < 40);
        for deep in ["+1", ".a", "[0]", "+(a && b)", " && a ? b : c", " + r'\\' + '&&'", " + ''''&&'''"] {
            assert!(longest_chain(&format!("a{}", deep.repeat(1000))) >= 1000, "{deep}");
        }
    }
}
