//! CUPTI's API callbacks, which run on the calling thread: launches and device memory.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::client::{self, Location, Zone};
use super::library::Cupti;
use super::records::field;

const DRIVER: u32 = 1;
const RUNTIME: u32 = 2;
/// Far above the last callback id of CUDA 13.
const MAX_ID: u32 = 2048;

/// `CUpti_CallbackData`.
#[repr(C)]
struct Call {
    site: u32,
    _function_name: *const u8,
    parameters: *const u8,
    result: *const u32,
    _symbol_name: *const u8,
    _context: *const u8,
    _context_id: u32,
    _correlation_data: *const u64,
    correlation: u32,
}

#[derive(Clone, Copy)]
enum Role {
    Launch(Location),
    /// Its parameters start with where the address goes, and the size.
    Allocate,
    /// Where the address goes, where the pitch goes, the width and the height.
    AllocatePitched,
    /// The address.
    Free,
}

#[derive(Clone, Copy)]
struct OpenLaunch {
    zone: Zone,
    run: u64,
    callback: (u32, u32),
    correlation: u32,
}

thread_local! {
    static OPEN: Cell<Option<OpenLaunch>> = const { Cell::new(None) };
}

pub struct Calls {
    /// By domain and callback id.
    roles: HashMap<(u32, u32), Role>,
    /// Odd while launches are recorded.
    run: AtomicU64,
    open_launches: AtomicUsize,
    /// For a driver call inside a runtime call: its own id, then the outer call's.
    outer_ids: Box<[AtomicU64]>,
}

impl Calls {
    /// Finds the calls by name, so that it also covers the calls that a later release adds.
    pub fn new(cupti: &Cupti) -> Self {
        let ids = [DRIVER, RUNTIME].into_iter().flat_map(|d| (1..MAX_ID).map(move |id| (d, id)));
        let role = |(domain, id)| Some(((domain, id), role(cupti.callback_name(domain, id)?)?));
        Self {
            roles: ids.filter_map(role).collect(),
            run: AtomicU64::new(0),
            open_launches: AtomicUsize::new(0),
            outer_ids: (0..=u16::MAX).map(|_| AtomicU64::new(0)).collect(),
        }
    }

    pub fn callbacks(&self) -> impl Iterator<Item = (u32, u32)> {
        self.roles.keys().copied()
    }

    pub fn open(&self) {
        self.run.fetch_or(1, SeqCst);
    }

    /// Gives the launches in progress a second to end their zones.
    pub fn close(&self) {
        self.run.store((self.run.load(SeqCst) | 1) + 1, SeqCst);
        let deadline = Instant::now() + Duration::from_secs(1);
        while self.open_launches.load(SeqCst) > 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// The id of the call whose zone stands for the call with this id.
    pub fn launch_of(&self, correlation: u32) -> u32 {
        let pair = self.outer_ids[usize::from(correlation as u16)].load(SeqCst);
        if (pair >> 32) as u32 == correlation { pair as u32 } else { correlation }
    }

    fn enter_launch(&self, callback: (u32, u32), location: Location, correlation: u32) {
        let run = self.run.load(SeqCst);
        match OPEN.get() {
            Some(outer) if outer.run == run => {
                let pair = u64::from(correlation) << 32 | u64::from(outer.correlation);
                return self.outer_ids[usize::from(correlation as u16)].store(pair, SeqCst);
            }
            _ if run.is_multiple_of(2) => return,
            // An earlier run stopped before this call returned.
            Some(stale) => self.end(stale),
            None => {}
        }
        self.open_launches.fetch_add(1, SeqCst);
        if self.run.load(SeqCst) == run {
            let zone = client::begin_launch(location, correlation as u16);
            OPEN.set(Some(OpenLaunch { zone, run, callback, correlation }));
        } else {
            self.open_launches.fetch_sub(1, SeqCst);
        }
    }

    fn end(&self, launch: OpenLaunch) {
        client::end_launch(launch.zone);
        OPEN.set(None);
        self.open_launches.fetch_sub(1, SeqCst);
    }
}

fn role(name: &str) -> Option<Role> {
    // Without endings such as `_v2`, `_v7000` and `_ptsz`. From CUDA 13, `kernel<<<...>>>` calls
    // `__cudaLaunchKernel`.
    let function = name.trim_start_matches('_').split('_').next()?;
    let verb = function.strip_prefix("cuda").or(function.strip_prefix("cu"))?;
    let launches = ["Launch", "GraphLaunch", "Memcpy", "Memset"];
    match function {
        // Their first versions have 32-bit addresses.
        "cuMemAlloc" | "cuMemAllocPitch" | "cuMemFree" if function == name => None,
        "cuMemAlloc" | "cuMemAllocManaged" | "cuMemCreate" => Some(Role::Allocate),
        "cuMemAllocAsync" | "cuMemAllocFromPoolAsync" => Some(Role::Allocate),
        "cuMemAllocPitch" => Some(Role::AllocatePitched),
        "cuMemFree" | "cuMemFreeAsync" | "cuMemRelease" => Some(Role::Free),
        "cuLaunchHostFunc" | "cudaLaunchHostFunc" => None,
        _ => (launches.iter().any(|launch| verb.starts_with(launch)))
            .then(|| Role::Launch(Location::new(function))),
    }
}

/// # Safety
/// `calls` is a `&'static Calls`, and the rest comes from CUPTI.
pub unsafe extern "system" fn on_call(
    calls: *mut c_void,
    domain: u32,
    id: u32,
    data: *const c_void,
) {
    // SAFETY: the caller's promise.
    let calls = unsafe { &*calls.cast::<Calls>() };
    let Some(&role) = calls.roles.get(&(domain, id)) else { return };
    // SAFETY: both API domains pass a `CUpti_CallbackData`.
    let call = unsafe { &*data.cast::<Call>() };
    let entering = call.site == 0;
    match role {
        Role::Launch(at) if entering => calls.enter_launch((domain, id), at, call.correlation),
        Role::Launch(_) => {
            if let Some(launch) = OPEN.get().filter(|launch| launch.callback == (domain, id)) {
                calls.end(launch);
            }
        }
        // On entry, before another thread can be given the same address.
        // SAFETY: the parameters are as the role says.
        Role::Free if entering => client::freed(unsafe { field(call.parameters, 0) }),
        // SAFETY: the parameters are as the role says, and a call that succeeded wrote its outputs.
        Role::Allocate | Role::AllocatePitched if !entering => unsafe {
            if *call.result != 0 {
                return;
            }
            let address = *field::<*const u64>(call.parameters, 0);
            let size = match role {
                Role::Allocate => field(call.parameters, 8),
                _ => (*field::<*const usize>(call.parameters, 8))
                    .saturating_mul(field(call.parameters, 24)),
            };
            if address != 0 {
                client::allocated(address, size);
            }
        },
        _ => {}
    }
}
