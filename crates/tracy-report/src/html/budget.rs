//! What fits on a page.
//!
//! A page may grow with the source code that it shows, but not with the number of names. So each part has a
//! number of bytes, which goes to its largest items. The views show what is left out as "other".

use rustc_hash::FxHashSet;

use super::code::{self, Indent};
use super::flame_boxes::MAX_BOXES;
use super::names::html_len;
use super::scale::HEATS;
use super::shown_events::ShownEvents;
use crate::model::{Centre, Costs, File, FileLine, Function, Heat, HotSpot, Profile};
use crate::source::Source;

const SOURCE_BYTES: usize = 11_000_000;
/// Hot places get only a part of those, since one file can have any number of them.
const SPOT_BYTES: usize = 1_200_000;
const SPOT_BYTES_PER_FILE: usize = 20_000;
/// For hot places whose source is missing.
const BARE_SPOT_BYTES: usize = 600_000;
const ZONE_TABLE_BYTES: usize = 1_800_000;
const GPU_TABLE_BYTES: usize = 600_000;
const FUNCTION_TABLE_BYTES: usize = 400_000;
/// Each place in the shown source brings room for its row, up to this many.
const MAX_PLACES_WITH_ROWS: usize = 5_000;
const PLACES_WITH_ROWS_PER_FILE: usize = 20;

// The markup of each thing, without its texts.
const ROW_BYTES: usize = 780;
const FUNCTION_ROW_BYTES: usize = 300;
const FILE_BYTES: usize = 2_000;
const CARD_BYTES: usize = 550;
const CARD_ITEM_BYTES: usize = 170;
const LINE_BYTES: usize = 80;

pub const MAX_CARD_CENTRES: usize = 8;
/// Every hot place is shown with this many lines on either side.
const LEAST_CONTEXT: u32 = 2;
/// A file that is longer than this is never shown whole.
const MAX_WHOLE_FILE_LINES: u32 = 5_000;
const LONG_FILE_CONTEXT: u32 = 60;

/// The parts of a profile that are on the page.
pub struct Shown {
    /// One for each of the profile's files.
    pub files: Vec<ShownFile>,
    pub zone_rows: usize,
    pub gpu_rows: usize,
    pub function_rows: usize,
}

pub struct ShownFile {
    /// Whether any of its spots or targets is.
    pub is_shown: bool,
    pub spots: Vec<bool>,
    /// The shown lines that links lead to, whether or not they have heat.
    pub targets: FxHashSet<u32>,
    /// Counted from 1. Empty without a source.
    pub lines: Vec<bool>,
}

impl Shown {
    pub fn choose(profile: &Profile, events: &ShownEvents) -> Self {
        let mut files: Vec<_> = profile.files.iter().map(ShownFile::hidden).collect();
        let sources = profile.files.iter().filter(|file| file.source.is_some()).count();
        let spot_bytes = SOURCE_BYTES.min(SPOT_BYTES + SPOT_BYTES_PER_FILE * sources);
        let mut source_bytes = spot_bytes;
        let mut bare_bytes = BARE_SPOT_BYTES;
        let mut places = 0;
        for (position, number) in spots_by_rank(profile) {
            let file = &profile.files[position];
            let left = if file.source.is_some() { &mut source_bytes } else { &mut bare_bytes };
            if files[position].add_spot(profile, file, number, left) && file.source.is_some() {
                places += usize::from(file.spots[number].heat == Heat::Zones);
            }
        }
        let is_whole = |(shown, file): (&ShownFile, &File)| {
            file.source.is_none() || shown.spots.iter().all(|&is_shown| is_shown)
        };
        if files.iter().zip(&profile.files).all(is_whole) {
            source_bytes += SOURCE_BYTES - spot_bytes;
        }
        let function_rows = functions_that_fit(&profile.functions);
        for FileLine { file, line } in
            events.link_targets(profile).chain(link_targets(profile, &files, function_rows))
        {
            files[file].add_target(&profile.files[file], line, &mut source_bytes);
        }
        for (shown, file) in files.iter_mut().zip(&profile.files) {
            shown.widen(file, &mut source_bytes);
        }
        let places = places.min(PLACES_WITH_ROWS_PER_FILE * sources).min(MAX_PLACES_WITH_ROWS);
        let zone_bytes = ZONE_TABLE_BYTES + ROW_BYTES * places;
        Self {
            files,
            function_rows,
            zone_rows: rows_that_fit(profile, &profile.zones, zone_bytes),
            gpu_rows: rows_that_fit(profile, &profile.gpu, GPU_TABLE_BYTES),
        }
    }
}

impl ShownFile {
    fn hidden(file: &File) -> Self {
        let lines = file.source.as_ref().map_or(0, |source| source.line_count() as usize + 1);
        Self {
            is_shown: false,
            spots: vec![false; file.spots.len()],
            targets: FxHashSet::default(),
            lines: vec![false; lines],
        }
    }

    /// Returns whether it fits.
    fn add_spot(
        &mut self,
        profile: &Profile,
        file: &File,
        number: usize,
        left: &mut usize,
    ) -> bool {
        let spot = &file.spots[number];
        let heading = self.heading_bytes(file);
        let Some(mut after) = left.checked_sub(heading + card_bytes(profile, spot)) else {
            return false;
        };
        if let Some(source) = &file.source
            && !self.add_lines(source, around(spot.line, LEAST_CONTEXT).collect(), &mut after)
        {
            return false;
        }
        *left = after;
        self.is_shown = true;
        self.spots[number] = true;
        true
    }

    /// Shows a line that a link leads to, if it exists and fits.
    fn add_target(&mut self, file: &File, line: u32, left: &mut usize) {
        let has_line = |source: &&Source| (1..=source.line_count()).contains(&line);
        if let Some(source) = file.source.as_ref().filter(has_line)
            && let Some(mut after) = left.checked_sub(self.heading_bytes(file))
            && self.add_lines(source, around(line, LEAST_CONTEXT).collect(), &mut after)
        {
            *left = after;
            self.is_shown = true;
            self.targets.insert(line);
        }
    }

    fn heading_bytes(&self, file: &File) -> usize {
        if self.is_shown { 0 } else { FILE_BYTES + 2 * html_len(&file.path) }
    }

    /// Shows the whole file, or much of a long one, if that fits.
    fn widen(&mut self, file: &File, left: &mut usize) {
        let Some(source) = file.source.as_ref().filter(|_| self.is_shown) else { return };
        let mut lines: Vec<u32> = if source.line_count() <= MAX_WHOLE_FILE_LINES {
            (1..=source.line_count()).collect()
        } else {
            let spots = file.spots.iter().zip(&self.spots).filter(|&(_, &is_shown)| is_shown);
            spots.flat_map(|(spot, _)| around(spot.line, LONG_FILE_CONTEXT)).collect()
        };
        lines.sort_unstable();
        lines.dedup();
        self.add_lines(source, lines, left);
    }

    /// Adds all of the lines or none, and returns whether they fit.
    fn add_lines(&mut self, source: &Source, mut lines: Vec<u32>, left: &mut usize) -> bool {
        lines.retain(|&line| self.lines.get(line as usize) == Some(&false));
        let after = lines.iter().try_fold(*left, |left, &line| {
            left.checked_sub(LINE_BYTES + code::highlighted(source, line, Indent::Keep).0.len())
        });
        let Some(after) = after else { return false };
        *left = after;
        lines.into_iter().for_each(|line| self.lines[line as usize] = true);
        true
    }
}

fn around(line: u32, context: u32) -> impl Iterator<Item = u32> {
    line.saturating_sub(context).max(1)..=line.saturating_add(context)
}

/// Each spot as its file's position and its own: the hottest of every kind, then the second hottest, and so on.
fn spots_by_rank(profile: &Profile) -> Vec<(usize, usize)> {
    let mut ranked = Vec::new();
    for heat in HEATS {
        let mut of_heat = Vec::new();
        for (position, file) in profile.files.iter().enumerate() {
            let spots = file.spots.iter().enumerate().filter(|(_, spot)| spot.heat == heat);
            of_heat.extend(spots.map(|(number, spot)| (spot.amount, (position, number))));
        }
        of_heat.sort_by_key(|&(amount, _)| std::cmp::Reverse(amount));
        ranked.extend(of_heat.into_iter().map(|(_, spot)| spot).enumerate());
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, spot)| spot).collect()
}

fn card_bytes(profile: &Profile, spot: &HotSpot) -> usize {
    let centres = profile.centres_of(spot).take(MAX_CARD_CENTRES);
    let centres = centres.map(|(_, centre)| html_len(&centre.name));
    let functions = spot.largest_functions().map(|(name, _)| 2 * html_len(name));
    let callers = (spot.largest_callers().0.iter()).map(|caller| {
        2 * (html_len(&caller.function) + html_len(&profile.files[caller.site.file].path))
    });
    let items = centres.chain(functions).chain(callers);
    CARD_BYTES + items.map(|text| CARD_ITEM_BYTES + text).sum::<usize>()
}

/// The callers of the shown lines, hottest line first, and then the listed functions and the flame graphs' boxes.
fn link_targets(profile: &Profile, files: &[ShownFile], function_rows: usize) -> Vec<FileLine> {
    let spots = spots_by_rank(profile).into_iter().filter(|&(file, spot)| files[file].spots[spot]);
    let callers =
        spots.flat_map(|(file, spot)| profile.files[file].spots[spot].largest_callers().0);
    let functions = profile.functions[..function_rows]
        .iter()
        .filter_map(|function| Some(FileLine { file: function.file_index?, line: function.line? }));
    let boxes = [&profile.sample_tree, &profile.allocation_tree].into_iter().flat_map(|tree| {
        tree.largest_first(|_| true).take(MAX_BOXES).filter_map(|at| tree.place(&tree.nodes[at]))
    });
    callers.map(|caller| caller.site).chain(functions).chain(boxes).collect()
}

fn functions_that_fit(functions: &[Function]) -> usize {
    let mut bytes = 0;
    let fits = |function: &&Function| {
        let caller = function.main_caller.as_ref().map_or(0, |(name, _)| html_len(name));
        let texts = html_len(&function.name) + html_len(&function.place());
        bytes += FUNCTION_ROW_BYTES + 2 * texts + caller;
        bytes <= FUNCTION_TABLE_BYTES
    };
    functions.iter().take_while(fits).count()
}

fn rows_that_fit(profile: &Profile, costs: &Costs, mut left: usize) -> usize {
    let fits = |centre: &&Centre| {
        let path = centre.file_index.map_or("", |file| &profile.files[file].path);
        let texts = [&centre.name, &centre.function, path].map(html_len);
        left.checked_sub(ROW_BYTES + texts.iter().sum::<usize>())
            .map(|after| left = after)
            .is_some()
    };
    costs.centres.iter().take_while(fits).count()
}
