//! Values over the profile's duration, for a chart.

/// Of each kind: frame sets, plots and memory pools.
pub const MAX_CHARTS: usize = 60;

/// A curve in a fixed number of slots.
#[derive(Debug, Default)]
pub struct Series {
    pub slots: Vec<Option<SeriesSlot>>,
    pub slot_ns: u64,
    /// How many slots wide the chart is. The last value holds to its end.
    pub width: f64,
}

/// Of the values that fell into one slot.
#[derive(Clone, Copy, Debug)]
pub struct SeriesSlot {
    pub min: f64,
    pub max: f64,
    pub last: f64,
    /// For frames, the number of the one with the greatest value.
    pub number_of_max: u64,
}
