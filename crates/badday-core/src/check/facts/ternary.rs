//! Three-valued logic, for facts that the journal may leave open.

/// The answer to a question about a trial. A check that depends on a `Maybe` is inconclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ternary {
    No,
    Maybe,
    Yes,
}

impl Ternary {
    pub(crate) fn and(self, other: Self) -> Self {
        self.min(other)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.max(other)
    }

    /// The `or` of all the answers. It stops at the first `Yes`.
    pub(crate) fn any(answers: impl IntoIterator<Item = Self>) -> Self {
        let mut any = Self::No;
        for answer in answers {
            any = any.or(answer);
            if any == Self::Yes {
                break;
            }
        }
        any
    }

    /// The `and` of all the answers. It stops at the first `No`.
    pub(crate) fn all(answers: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(answers.into_iter().map(|answer| !answer))
    }

    /// Whether it is `Yes` or `Maybe`.
    pub(crate) fn is_possible(self) -> bool {
        self != Self::No
    }
}

impl std::ops::Not for Ternary {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Ternary {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

#[cfg(test)]
mod tests {
    use super::Ternary::{self, Maybe, No, Yes};

    #[test]
    fn a_doubt_stays_only_where_it_could_change_the_answer() {
        assert_eq!([No, Maybe, Yes].map(|other| Maybe.and(other)), [No, Maybe, Maybe]);
        assert_eq!([No, Maybe, Yes].map(|other| Maybe.or(other)), [Maybe, Maybe, Yes]);
        assert_eq!([!No, !Maybe, !Yes], [Yes, Maybe, No]);
        assert_eq!(
            [Ternary::any([]), Ternary::any([Maybe, No]), Ternary::any([Maybe, Yes])],
            [No, Maybe, Yes]
        );
        assert_eq!(
            [Ternary::all([]), Ternary::all([Maybe, Yes]), Ternary::all([Maybe, No])],
            [Yes, Maybe, No]
        );
    }
}
