//! The cost centres as CSV.

use std::io::{self, Write};

use super::zone_row::{Percentiles, ZoneRow, zone_rows};
use crate::csv::CsvWriter;
use crate::model::Profile;

const COLUMNS: &str = "kind,name,function,file,line,count,open_count,total_ns,outermost_ns,\
    self_ns,share,mean_ns,min_ns,median_ns,p90_ns,p99_ns,max_ns,thread_count,saved_ns,cpu_ns";

impl Profile {
    /// Writes a row for each cost centre. No name can act as a formula in a spreadsheet.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out, ",");
        csv.row(COLUMNS.split(','))?;
        for (kind, costs) in [("cpu", &self.zones), ("gpu", &self.gpu)] {
            for zone in zone_rows(self, costs) {
                write_row(&mut csv, kind, &zone)?;
            }
        }
        Ok(())
    }
}

fn write_row(csv: &mut CsvWriter, kind: &str, zone: &ZoneRow) -> io::Result<()> {
    csv.field(kind)?;
    for text in [zone.name, zone.function, zone.file] {
        csv.guarded_text(text)?;
    }
    csv.field(zone.line)?;
    for number in [zone.count, zone.open_count, zone.total_ns, zone.outermost_ns, zone.self_ns] {
        csv.field(number)?;
    }
    csv.field(format_args!("{:.6}", zone.share))?;
    csv.field(zone.mean_ns)?;
    let Percentiles { min_ns, median_ns, p90_ns, p99_ns, max_ns } = zone.percentiles;
    for ns in [min_ns, median_ns, p90_ns, p99_ns, max_ns] {
        csv.field(ns.map(|ns| ns.to_string()).unwrap_or_default())?;
    }
    csv.field(zone.thread_count)?;
    csv.field(zone.saved_ns)?;
    csv.row([zone.cpu_ns.map(|ns| ns.to_string()).unwrap_or_default()])
}
