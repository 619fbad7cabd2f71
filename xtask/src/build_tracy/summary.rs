//! The closing table: each part, its version, its origin and the result of its check.

use std::io::{self, Write};

use anyhow::{Result, bail};

pub enum Outcome {
    Passed(String),
    Skipped(String),
    Failed(anyhow::Error),
}

impl From<Result<String>> for Outcome {
    fn from(result: Result<String>) -> Self {
        result.map_or_else(Self::Failed, Self::Passed)
    }
}

#[derive(Default)]
pub struct Summary {
    rows: Vec<[String; 4]>,
    failures: Vec<String>,
}

impl Summary {
    pub fn add(&mut self, part: &str, version: &str, origin: &str, outcome: Outcome) {
        let result = match outcome {
            Outcome::Passed(detail) => format!("ok: {detail}"),
            Outcome::Skipped(reason) => format!("skipped: {reason}"),
            Outcome::Failed(error) => {
                self.failures.push(format!("  {part}: {error:#}"));
                "FAILED".into()
            }
        };
        self.rows.push([part.into(), version.into(), origin.into(), result]);
    }

    pub fn has_failure(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn print(&self) -> io::Result<()> {
        let heading = ["Part", "Version", "From", "Result"].map(String::from);
        let rows = || [&heading].into_iter().chain(&self.rows);
        let [a, b, c] =
            [0, 1, 2].map(|i| rows().map(|row| row[i].chars().count()).max().unwrap_or(0));
        let mut out = io::stdout().lock();
        let written = rows().try_for_each(|[part, version, origin, result]| {
            writeln!(out, "{part:a$}  {version:b$}  {origin:c$}  {result}")
        });
        written.or_else(
            |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
        )
    }

    pub fn into_result(self) -> Result<()> {
        if self.has_failure() {
            bail!("the check failed:\n{}", self.failures.join("\n"));
        }
        Ok(())
    }
}
