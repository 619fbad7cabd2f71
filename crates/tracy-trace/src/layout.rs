//! Every difference between file versions.

use std::fmt;

/// The version in a trace's header: that of the Tracy that wrote it. A Tracy opens no newer file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileVersion(pub u8, pub u8, pub u8);

impl FileVersion {
    /// The oldest version that is read and written.
    pub const OLDEST: Self = Self(0, 10, 0);
    /// The newest version that is read and written.
    pub const NEWEST: Self = Self(0, 15, 0);

    /// How many threads may use one lock.
    pub fn threads_per_lock(self) -> usize {
        if Layout::of(self).wide_locks { 0xFFFF } else { 64 }
    }

    /// Whether the file holds sections.
    pub fn has_sections(self) -> bool {
        Layout::of(self).sections
    }

    /// Whether plot colours are stored as `0xBBGGRR` rather than as the client's `0xRRGGBB`.
    pub fn swaps_plot_colors(self) -> bool {
        self >= Self(0, 14, 1)
    }
}

impl fmt::Display for FileVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Which optional pieces a version holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// The container names its codec and has several streams. Before, it had one, and a magic for each codec.
    pub parallel_streams: bool,
    /// Every GPU zone's location is in the counts per location.
    pub counted_gpu_locations: bool,
    pub thread_groups: bool,
    pub dies: bool,
    pub waking_cpu: bool,
    pub queue_delay: bool,
    pub gpu_notes: bool,
    pub message_severity: bool,
    /// One list of sections with no categories, written only by builds between two releases.
    pub flat_sections: bool,
    pub sections: bool,
    pub any_sections: bool,
    pub wide_locks: bool,
    /// Older viewers sort these lists as they load them.
    pub sorted_plots: bool,
    pub sorted_wait_samples: bool,
    /// The viewer looks a GPU context's API up in a table that ends here.
    pub last_gpu_api: u8,
    /// For the APIs beyond that: "custom", or Vulkan where that is unknown too.
    pub fallback_gpu_api: u8,
}

impl Layout {
    pub(crate) fn of(version: FileVersion) -> Self {
        let since = |minor, patch| version >= FileVersion(0, minor, patch);
        Self {
            parallel_streams: since(11, 0),
            counted_gpu_locations: since(11, 0),
            thread_groups: since(11, 1),
            dies: since(11, 2),
            waking_cpu: since(11, 3),
            queue_delay: !since(12, 3),
            gpu_notes: since(12, 4),
            message_severity: since(13, 2),
            flat_sections: version == FileVersion(0, 13, 4),
            sections: since(13, 5),
            any_sections: since(13, 4),
            wide_locks: since(14, 2),
            sorted_plots: since(13, 3),
            sorted_wait_samples: since(13, 6),
            last_gpu_api: match version.1 {
                ..=11 => 5,
                12 => 8,
                13 => 9,
                _ => 10,
            },
            fallback_gpu_api: if since(12, 0) { 7 } else { 2 },
        }
    }
}
