//! Internal to wavelens: totals, checks, comparisons and explanations.
