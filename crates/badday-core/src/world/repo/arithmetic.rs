//! Works out a TypeScript expression of plain arithmetic, so that any usual spelling of the fix counts.

const MAX_STEPS: usize = 200;

type Function = fn(f64) -> f64;

/// Each with the tokens that open it.
const FUNCTIONS: [(&[&str], Function); 6] = [
    (&["("], |value| value),
    (&["Number", "("], |value| value),
    (&["Math", ".", "round", "("], f64::round),
    (&["Math", ".", "floor", "("], f64::floor),
    (&["Math", ".", "ceil", "("], f64::ceil),
    (&["Math", ".", "trunc", "("], f64::trunc),
];

/// The value of the expression that starts at `tokens[at]` when `amount` is given. None if it uses
/// anything but numbers, constants, operators and rounding.
pub(super) fn value(tokens: &[&str], at: usize, amount: f64) -> Option<f64> {
    Reader { tokens, at, amount, steps: 0 }.whole()
}

/// Where the value of `const NAME = …` starts.
pub(super) fn initializer(tokens: &[&str], name: &str) -> Option<usize> {
    let declared =
        tokens.windows(2).position(|pair| matches!(pair[0], "const" | "let") && pair[1] == name)?;
    Some(declared + tokens[declared..].iter().position(|token| *token == "=")? + 1)
}

struct Reader<'a> {
    tokens: &'a [&'a str],
    at: usize,
    amount: f64,
    /// Bounds nesting, and constants that refer to each other.
    steps: usize,
}

impl Reader<'_> {
    fn take(&mut self, wanted: &[&str]) -> bool {
        let is_next = self.tokens[self.at..].starts_with(wanted);
        self.at += if is_next { wanted.len() } else { 0 };
        is_next
    }

    fn whole(&mut self) -> Option<f64> {
        let value = self.sum()?;
        let ends = |next: &&str| matches!(*next, ";" | "," | "}" | "if" | "const" | "let" | "try" | "export");
        self.tokens.get(self.at).is_none_or(ends).then_some(value)
    }

    fn sum(&mut self) -> Option<f64> {
        let mut total = self.product()?;
        loop {
            total = match () {
                () if self.take(&["+"]) => total + self.product()?,
                () if self.take(&["-"]) => total - self.product()?,
                () => return Some(total),
            };
        }
    }

    fn product(&mut self) -> Option<f64> {
        let mut total = self.operand()?;
        loop {
            total = match () {
                () if self.take(&["*"]) => total * self.operand()?,
                () if self.take(&["/"]) => total / self.operand()?,
                () => return Some(total),
            };
        }
    }

    fn operand(&mut self) -> Option<f64> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        if let Some((_, function)) = FUNCTIONS.into_iter().find(|(opening, _)| self.take(opening)) {
            return self.sum().filter(|_| self.take(&[")"])).map(function);
        }
        if self.take(&["Number", ".", "EPSILON"]) {
            return Some(f64::EPSILON);
        }
        let word = *self.tokens.get(self.at)?;
        self.at += 1;
        match word {
            "amount" => Some(self.amount),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => word.replace('_', "").parse().ok(),
            _ => self.constant(word),
        }
    }

    fn constant(&mut self, name: &str) -> Option<f64> {
        let resume = std::mem::replace(&mut self.at, initializer(self.tokens, name)?);
        let value = self.whole();
        self.at = resume;
        value
    }
}
