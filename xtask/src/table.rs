//! The lines that are printed.

use std::fmt;

pub const HEAD: &str = "| Work | Ours | Beside | Ratio | Target |\n|---|--:|---|--:|---|";

#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
    PerSecond(f64),
}

/// For a ratio.
#[derive(Clone, Copy)]
pub enum Target {
    /// How many times better ours is.
    Better(f64),
    /// Ours over the other.
    AtMost(f64),
    None,
}

pub struct Row {
    work: String,
    ours: Figure,
    beside: Option<(String, Figure, Target)>,
}

impl Row {
    pub fn new(work: impl Into<String>, ours: Figure) -> Self {
        Self { work: work.into(), ours, beside: None }
    }

    /// A peer that was not run leaves the row as it is.
    pub fn beside(self, name: &str, other: impl Into<Option<Figure>>, target: Target) -> Self {
        Self { beside: other.into().map(|other| (name.to_owned(), other, target)), ..self }
    }
}

impl Figure {
    /// Less is better.
    fn cost(self) -> f64 {
        match self {
            Self::Seconds(value) | Self::Bytes(value) => value,
            Self::PerSecond(rate) => rate.recip(),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Seconds(time) if time < 1e-3 => write!(out, "{:.0} µs", time * 1e6),
            Self::Seconds(time) if time < 1.0 => write!(out, "{:.1} ms", time * 1e3),
            Self::Seconds(time) => write!(out, "{time:.2} s"),
            Self::Bytes(size) => write!(out, "{:.1} MB", size / 1e6),
            Self::PerSecond(rate) => write!(out, "{rate:.0}/s"),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "| {} | {} | ", self.work, self.ours)?;
        let Some((name, other, target)) = &self.beside else { return out.write_str("| | |") };
        let ratio = self.ours.cost() / other.cost();
        let outcome = |is_met| if is_met { "met" } else { "**missed**" };
        write!(out, "{name}: {other} | ")?;
        match *target {
            // It is a difference of two times.
            _ if ratio <= 0.0 => out.write_str("lost in the noise | |"),
            Target::Better(least) => {
                write!(out, "{:.1}× better | {least}×: {} |", ratio.recip(), outcome(ratio * least <= 1.0))
            }
            Target::AtMost(most) => {
                write!(out, "{ratio:.2}× | at most {most}×: {} |", outcome(ratio <= most))
            }
            Target::None => write!(out, "{ratio:.2}× | |"),
        }
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::Figure::{PerSecond, Seconds};
    use super::{Row, Target};

    #[test]
    fn a_ratio_is_judged_in_the_direction_of_its_unit() {
        let row = |ours, other, target| Row::new("w", ours).beside("p", other, target).to_string();
        let better = row(PerSecond(600.0), PerSecond(100.0), Target::Better(5.0));
        assert_eq!(better, "| w | 600/s | p: 100/s | 6.0× better | 5×: met |");
        assert!(row(Seconds(6.0), Seconds(1.0), Target::Better(5.0)).ends_with("**missed** |"));
        assert!(row(Seconds(-1.0), Seconds(1.0), Target::Better(5.0)).contains("lost in the noise"));
        assert!(row(Seconds(13.0), Seconds(1.0), Target::AtMost(12.0)).ends_with("**missed** |"));
    }
}
