//! Knows an allocator's functions by their names. They are often in the user's own files, but they did not
//! ask for the memory.

/// What `#[global_allocator]` generates. These have the line of its `static`.
const RUST_SHIMS: [&str; 2] = ["__rust_", "__rg_"];
const RUST_OPERATIONS: [&str; 4] = ["alloc", "alloc_zeroed", "realloc", "dealloc"];
const C_FUNCTIONS: [&str; 9] = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "memalign",
    "posix_memalign",
    "aligned_alloc",
    "valloc",
    "strdup",
];

/// What part a function has in allocating.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    None,
    /// Generated code with no line of its own.
    Shim,
    /// All that runs inside it is the allocator's work.
    Entry,
    /// The same, unless it is inlined: then it has lost its path, and can be any type's method.
    CFunction,
    /// The same, but only if a library called it: a container's allocator.
    ContainerAllocator,
}

/// `function` is demangled.
pub fn role(function: &str) -> Role {
    // Inlined functions have no path and no parameters.
    let path = function.replace("(anonymous namespace)", "");
    let path = path.split('(').next().unwrap_or_default();
    let name = path.rsplit("::").next().unwrap_or_default();
    let is_shim =
        |prefix| name.strip_prefix(prefix).is_some_and(|rest| RUST_OPERATIONS.contains(&rest));
    if RUST_SHIMS.into_iter().any(is_shim) {
        Role::Shim
    } else if matches!(name, "operator new" | "operator new[]" | "operator new []")
        || path.strip_prefix("__wrap_").is_some_and(|wrapped| C_FUNCTIONS.contains(&wrapped))
        || path.contains("GlobalAlloc>::")
    {
        Role::Entry
    } else if C_FUNCTIONS.contains(&path) {
        Role::CFunction
    } else if matches!(name, "allocate" | "do_allocate" | "allocate_at_least") {
        Role::ContainerAllocator
    } else {
        Role::None
    }
}

#[test]
fn allocators_are_told_from_functions_with_like_names() {
    for (function, expected) in [
        ("__rust_alloc", Role::Shim),
        ("__rustc::__rust_alloc_zeroed", Role::Shim),
        ("game::_::__rg_realloc", Role::Shim),
        ("__rust_begin_short_backtrace", Role::None),
        ("operator new(unsigned long, std::align_val_t)", Role::Entry),
        ("Bullet::operator new[](unsigned long)", Role::Entry),
        ("malloc", Role::CFunction),
        ("__wrap_malloc", Role::Entry),
        ("<game::Counting as core::alloc::global::GlobalAlloc>::alloc", Role::Entry),
        ("Tracked<int>::allocate(unsigned long)", Role::ContainerAllocator),
        ("game::Table::realloc", Role::None),
        ("allocate_level", Role::None),
    ] {
        assert_eq!(role(function), expected, "{function}");
    }
}
