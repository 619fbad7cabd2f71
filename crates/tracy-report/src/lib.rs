//! Summaries and other reports from Tracy traces.
