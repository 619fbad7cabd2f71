//! Reading the arguments that the user gives to CMake.

use std::ffi::OsString;

/// The last value that `arguments` give to the variable `name`.
pub(crate) fn cmake_value<'a>(arguments: &'a [OsString], name: &str) -> Option<&'a str> {
    let mut definitions = arguments.iter().rev().filter_map(definition);
    definitions.find(|&(key, _)| key == name).map(|(_, value)| value)
}

/// Whether it gives the user's own folder for a dependency.
pub(crate) fn names_a_copy(argument: &OsString) -> bool {
    definition(argument).is_some_and(|(key, _)| {
        key.starts_with("FETCHCONTENT_SOURCE_DIR_")
            || (key.starts_with("CPM_") && key.ends_with("_SOURCE"))
    })
}

/// The generator of `-GNAME` or `-G NAME`.
pub(crate) fn generator_argument(arguments: &[OsString]) -> Option<&str> {
    let words: Vec<_> = arguments.iter().filter_map(|argument| argument.to_str()).collect();
    let place = words.iter().rposition(|word| word.starts_with("-G"))?;
    words[place]
        .strip_prefix("-G")
        .filter(|name| !name.is_empty())
        .or(words.get(place + 1).copied())
}

fn definition(argument: &OsString) -> Option<(&str, &str)> {
    let argument = argument.to_str()?;
    // `-D` may be an argument of its own, and the name may carry a type.
    let (key, value) = argument.strip_prefix("-D").unwrap_or(argument).split_once('=')?;
    Some((key.trim().split(':').next()?, value))
}
