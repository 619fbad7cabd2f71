//! Savings in the trace: one plot for each line with hits, which the report adds up by its name.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use tracy_client::{Client, PlotName};

pub fn send(name: &'static str, file: &'static str, line: u32, nanoseconds: u64) {
    // Tracy tells plots apart by the address of the name.
    static PLOTS: RwLock<BTreeMap<(u32, &str, &str), PlotName>> = RwLock::new(BTreeMap::new());
    let key = (line, name, file);
    let known = PLOTS.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
    let plot = known.unwrap_or_else(|| {
        let _unreported = crate::overhead::Unreported::begin();
        let mut plots = PLOTS.write().unwrap_or_else(PoisonError::into_inner);
        let new = || PlotName::new_leak(format!("saved ns: {name} @ {file}:{line}"));
        *plots.entry(key).or_insert_with(new)
    });
    Client::start().plot(plot, nanoseconds as f64);
}
