//! Intervals of time, and their unions.

use serde::Serialize;

/// Two times on the host's clock, whose origin is arbitrary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Span {
    /// In nanoseconds.
    pub start_ns: u64,
    /// In nanoseconds, and never before the start.
    pub end_ns: u64,
}

impl Span {
    /// From start to end.
    pub fn duration_ns(self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }

    /// The same, counted from a time that is not after its start.
    pub fn since(self, origin_ns: u64) -> Self {
        Self { start_ns: self.start_ns - origin_ns, end_ns: self.end_ns - origin_ns }
    }

    /// How long both last.
    pub fn overlap_ns(self, other: Self) -> u64 {
        self.end_ns.min(other.end_ns).saturating_sub(self.start_ns.max(other.start_ns))
    }

    /// The shortest span that holds this one, and `other` if there is one.
    pub fn hull_with(self, other: Option<Self>) -> Self {
        let other = other.unwrap_or(self);
        Self { start_ns: self.start_ns.min(other.start_ns), end_ns: self.end_ns.max(other.end_ns) }
    }

    /// The pieces of the union of `spans`, in order.
    pub fn merged(mut spans: Vec<Self>) -> Vec<Self> {
        spans.sort_unstable_by_key(|span| span.start_ns);
        spans.dedup_by(|later, piece| {
            let is_joined = later.start_ns <= piece.end_ns;
            if is_joined {
                piece.end_ns = piece.end_ns.max(later.end_ns);
            }
            is_joined
        });
        spans
    }

    /// The sum of the durations of `spans`.
    pub fn total_ns(spans: &[Self]) -> u64 {
        spans.iter().map(|span| span.duration_ns()).fold(0, u64::saturating_add)
    }
}

/// Measures the union of spans that come in the order of their starts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Union {
    end_ns: u64,
    length_ns: u64,
}

impl Union {
    /// Adds a span, and returns the part of it that is new, which may have no length.
    #[inline]
    pub fn add(&mut self, span: Span) -> Span {
        let new = Span { start_ns: span.start_ns.max(self.end_ns), end_ns: span.end_ns.max(self.end_ns) };
        self.end_ns = new.end_ns;
        self.length_ns += new.duration_ns();
        new
    }

    /// How much time the spans cover.
    pub fn length_ns(self) -> u64 {
        self.length_ns
    }
}
