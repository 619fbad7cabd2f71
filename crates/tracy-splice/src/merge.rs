//! Several traces as one.

use std::ops::Range;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::{Builder, MAX_TIME, Options, Trace};
use tracy_trace::conventions::{OWN_PREFIX, without_cargo_hash};
use tracy_trace::part::{Part, Process, RunEnd};
use tracy_trace::{Anchor, Warning};

use crate::align::{Alignment, Basis, TimeMap, align};
use crate::copy::{MAX_PROCESSES, Owner, Role, Shared, copy, finish};
use crate::error::Error;
use crate::input::Input;

/// What is kept of the time before the first run, for the state that it left.
const MAX_LEAD_NS: i64 = MAX_TIME / 4;

/// A trace to merge.
pub struct Member {
    /// Its file.
    pub input: Input,
    /// Moves it later by this many nanoseconds, after the alignment.
    pub offset_ns: i64,
}

/// The result of [`merge`].
pub struct Merged {
    /// To be saved.
    pub trace: Trace,
    /// One for each member.
    pub places: Vec<Placed>,
}

/// Where a member went.
pub struct Placed {
    /// What the trace calls its process, or its processes.
    pub name: String,
    /// How long after the first run its own begins.
    pub start_ns: i64,
    /// What that goes by.
    pub basis: Basis,
}

/// Makes one trace of `members`, of which there must be some. Its file version is the newest of theirs.
pub fn merge(
    members: &[Member],
    alignment: Alignment,
    scratch_folder: PathBuf,
) -> Result<Merged, Error> {
    let inputs: Vec<&Input> = members.iter().map(|member| &member.input).collect();
    let (maps, bases) = place(members, align(&inputs, alignment))?;
    let owners = owners(&inputs);
    check_sizes(&inputs, &owners)?;

    let part = part_of(&inputs, &maps);
    let frames_owner = inputs.iter().position(|input| input.survey.has_main_frames);
    let cpus_owner = inputs.iter().position(|input| input.survey.has_cpu_spans);
    let mut options = Options { scratch_folder, part: Some(part), ..options(&inputs, &owners) };
    // The main set's first frame starts with its own run.
    let first_mark = |position: usize| {
        Some(maps[position].apply(*inputs[position].survey.initial_marks.last()?))
    };
    options.startup_end = frames_owner.and_then(first_mark).unwrap_or(part.origin);
    let period_ns = options.header.sampling_period;

    let mut builder = Builder::new(options);
    let mut shared = Shared::default();
    let mut warnings = Vec::new();
    let mut places = Vec::new();
    for (position, (input, owner)) in inputs.iter().zip(owners).enumerate() {
        let map = maps[position];
        let name = owner.name();
        let placed = Placed {
            name,
            start_ns: map.apply(input.times().start) - part.origin,
            basis: bases[position],
        };
        add_infos(input, &owner, &map, placed.basis, &mut builder);
        warnings.extend(
            input.warnings().map(|one| Warning::new(&one.code, owner.qualify(&one.message))),
        );
        warnings.extend(alignment_warning(&placed, alignment, members[position].offset_ns));
        let role = Role {
            map,
            before_all: (part.from > 0).then(|| part.from - 1),
            owner: Some(owner),
            has_main_frames: frames_owner == Some(position),
            has_cpus: cpus_owner.unwrap_or(0) == position,
            sample_weight: input.survey.header.sampling_period.max(1) as f64
                / period_ns.max(1) as f64,
            ..Role::alone(0..i64::MAX, [])
        };
        copy(input, role, &mut shared, &mut builder)
            .map_err(|cause| Error::Read(position, cause))?;
        builder.extend_to(map.apply(input.times().end));
        places.push(placed);
    }
    warnings.extend(shared.loss_warning());
    warnings.extend(overlap_warning(&inputs).or_else(|| merged_again_warning(&inputs, &maps)));
    Ok(Merged { trace: finish(builder, warnings), places })
}

/// Adds the offsets, and moves all so that none begins before 0.
fn place(
    members: &[Member],
    aligned: Vec<(TimeMap, Basis)>,
) -> Result<(Vec<TimeMap>, Vec<Basis>), Error> {
    let (mut maps, bases): (Vec<_>, Vec<_>) = aligned.into_iter().unzip();
    let (mut zero, mut start, mut end) = (i64::MAX, i64::MAX, i64::MIN);
    for (map, member) in maps.iter_mut().zip(members) {
        map.shift = map.shift.saturating_add(member.offset_ns);
        zero = zero.min(map.apply(0));
        start = start.min(map.apply(member.input.times().start));
        end = end.max(map.apply(member.input.times().end));
    }
    let length = end.saturating_sub(start);
    if length > MAX_TIME {
        return Err(Error::TooFarApart { hours: length as f64 / 3.6e12 });
    }
    let zero = zero.max(start.saturating_sub(MAX_LEAD_NS.min(MAX_TIME - length)));
    maps.iter_mut().for_each(|map| map.shift = map.shift.saturating_sub(zero));
    Ok((maps, bases))
}

fn check_sizes(inputs: &[&Input], owners: &[Owner]) -> Result<(), Error> {
    let zones =
        inputs.iter().fold(0, |sum: u64, input| sum.saturating_add(input.survey.zone_count));
    let processes = owners.iter().map(|owner| owner.processes.len()).sum();
    match (zones > u32::MAX.into(), processes > MAX_PROCESSES) {
        (true, _) => Err(Error::TooManyZones(zones)),
        (_, true) => Err(Error::TooManyProcesses(processes)),
        _ => Ok(()),
    }
}

fn part_of(inputs: &[&Input], maps: &[TimeMap]) -> Part {
    let all = || inputs.iter().zip(maps);
    let origin = all().map(|(input, map)| map.apply(input.times().start)).min().unwrap_or(0);
    let latest = |time: fn(&Input) -> i64| {
        all().map(|(input, map)| map.apply(time(input))).max().unwrap_or(0)
    };
    let end = RunEnd {
        time: latest(|input| input.times().end),
        exit: latest(|input| input.times().end.min(input.run.end.exit)),
    };
    let starts_late = |input: &&Input| input.survey.part.is_some_and(|part| part.from > 0);
    // What those have of earlier times needs a moment that does not count.
    let from = if inputs.iter().all(starts_late) {
        origin.max(1)
    } else {
        inputs.iter().any(starts_late).into()
    };
    Part { origin, from, end: Some(end), ..Part::WHOLE }
}

/// The machine is described as in the first.
fn options(inputs: &[&Input], owners: &[Owner]) -> Options {
    let mut options = inputs[0].options();
    let headers = || inputs.iter().map(|input| &input.survey.header);
    let sampled = inputs.iter().filter(|input| input.survey.has_samples);
    let periods = sampled.map(|input| input.survey.header.sampling_period).filter(|&ns| ns > 0);
    let header = &mut options.header;
    header.program = Vec::from_iter(owners.iter().map(Owner::name)).join(" + ").into();
    header.capture_date = headers().map(|one| one.capture_date).min().unwrap_or(0);
    header.executable_date = headers().map(|one| one.executable_date).max().unwrap_or(0);
    header.sampling_period = periods.min().unwrap_or(header.sampling_period);
    header.frame_offset = 0;
    options.version =
        inputs.iter().map(|input| input.options().version).fold(options.version, Ord::max);
    options.attached_at = None;
    options
}

fn processes_of(input: &Input) -> Vec<Process> {
    let header = &input.survey.header;
    let program = String::from_utf8_lossy(&header.program);
    let name = without_cargo_hash(&program).unwrap_or(&program);
    let alone = Process {
        id: header.process_id,
        name: if name.is_empty() { "process" } else { name }.into(),
    };
    Some(input.processes()).filter(|merged| !merged.is_empty()).unwrap_or(vec![alone])
}

/// Gives each process a name and an id that no other has.
fn owners(inputs: &[&Input]) -> Vec<Owner> {
    let all: Vec<Vec<Process>> = inputs.iter().map(|input| processes_of(input)).collect();
    let is_shared =
        |name: &str| all.iter().flatten().filter(|other| other.name == name).count() > 1;
    let mut ids = FxHashSet::default();
    let mut names = FxHashSet::default();
    let mut owners = Vec::new();
    for (input, processes) in inputs.iter().zip(&all) {
        let first_number = ids.len() as u64;
        let mut rename = |old: &Process| {
            let id = (0..)
                .map(|step| old.id.wrapping_add(step))
                .find(|&id| id > 0 && ids.insert(id))
                .unwrap_or(0);
            let plain = if is_shared(&old.name) {
                format!("{} {}", old.name, old.id)
            } else {
                old.name.clone()
            };
            let numbered = (2u32..).map(|number| format!("{plain} ({number})"));
            let name = std::iter::once(plain.clone())
                .chain(numbered)
                .find(|name| names.insert(name.clone()))
                .unwrap_or_default();
            (old.clone(), Process { id, name })
        };
        let processes = processes.iter().map(&mut rename).collect();
        owners.push(Owner { processes, first_number, was_merged: !input.processes().is_empty() });
    }
    owners
}

fn add_infos(input: &Input, owner: &Owner, map: &TimeMap, basis: Basis, builder: &mut Builder) {
    for (_, process) in &owner.processes {
        builder.add_info(&process.to_app_info());
    }
    for text in input.survey.app_info.iter().filter(|text| !text.starts_with(OWN_PREFIX)) {
        builder.add_info(&owner.qualify(text));
    }
    for anchor in input.infos(Anchor::from_app_info).filter(|_| basis == Basis::Reference) {
        builder.anchor(&Anchor { time: map.apply(anchor.time), ..anchor });
    }
}

/// Numbered traces and crops of one run may hold the same events.
fn overlap_warning(inputs: &[&Input]) -> Option<Warning> {
    let run_of = |input: &Input| {
        let header = &input.survey.header;
        (header.process_id, header.capture_date, header.program.clone())
    };
    let mut sorted = Vec::from_iter(inputs.iter().map(|input| (run_of(input), input.times())));
    sorted.sort_by_key(|(run, times)| (run.clone(), times.start));
    let pair =
        sorted.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[1].1.start < pair[0].1.end)?;
    let message = format!(
        "Two of the traces hold the same time of one run of `{}`, so its events there count twice. Leave one out, or `crop` it.",
        String::from_utf8_lossy(&pair[0].0.2)
    );
    Some(Warning::new("counted-twice", message))
}

/// A merged trace does not say when each of its processes ran, so this is less sure.
fn merged_again_warning(inputs: &[&Input], maps: &[TimeMap]) -> Option<Warning> {
    let mut by_id = FxHashMap::<u64, Vec<(Range<i64>, bool)>>::default();
    for (input, map) in inputs.iter().zip(maps) {
        let times = map.apply(input.times().start)..map.apply(input.times().end);
        let was_merged = !input.processes().is_empty();
        for Process { id, name } in processes_of(input) {
            let earlier = by_id.entry(id).or_default();
            let is_again = |(other, other_was_merged): &(Range<i64>, bool)| {
                (was_merged || *other_was_merged)
                    && other.start < times.end
                    && times.start < other.end
            };
            if earlier.iter().any(is_again) {
                let message = format!(
                    "Process {id}, `{name}`, is in a merged trace and in another of the same time, so its events may count twice. Leave one out, or `crop` it."
                );
                return Some(Warning::new("counted-twice", message));
            }
            earlier.push((times.clone(), was_merged));
        }
    }
    None
}

/// For a place that is a guess, and that the user has not corrected.
fn alignment_warning(placed: &Placed, alignment: Alignment, offset_ns: i64) -> Option<Warning> {
    let how = match placed.basis {
        _ if alignment == Alignment::Start || offset_ns != 0 => return None,
        Basis::Date => "so it is placed by its date, which can be a second off",
        Basis::Start => {
            "and by its date it did not run with the others, so its run begins with theirs"
        }
        _ => return None,
    };
    let message =
        format!("{} has no clock anchor, {how}. Move it with `merge --offset`.", placed.name);
    Some(Warning::new("rough-alignment", message))
}
