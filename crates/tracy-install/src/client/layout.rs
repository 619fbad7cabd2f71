//! The client's files under its prefix, and the flags that use them.

use std::env::consts::DLL_EXTENSION;

use tracy_versions::Version;

pub(super) const NAME: &str = "TracyClient";
pub(super) const MSVC: bool = cfg!(target_env = "msvc");
pub(super) const SYSTEM_LIBRARIES: &[&str] = if MSVC {
    &[]
} else if cfg!(windows) {
    &["-lstdc++", "-lws2_32", "-ldbghelp", "-lsecur32"]
} else if cfg!(target_os = "linux") {
    &["-lstdc++", "-lm", "-lpthread", "-ldl"]
} else {
    &["-lc++", "-lm", "-lpthread"]
};

pub(super) fn static_name() -> String {
    if MSVC { format!("{NAME}.lib") } else { format!("lib{NAME}.a") }
}

/// There is no shared library on Windows.
pub(super) fn shared_name() -> Option<String> {
    cfg!(unix).then(|| format!("lib{NAME}.{DLL_EXTENSION}"))
}

pub(super) fn compile_flags(prefix: &str, defines: &[String]) -> Vec<String> {
    let defines = defines.iter().map(|define| format!("-D{define}"));
    [format!("-I{prefix}/include/tracy")].into_iter().chain(defines).collect()
}

pub(super) fn static_link_flags(prefix: &str) -> Vec<String> {
    let system = SYSTEM_LIBRARIES.iter().map(|flag| flag.to_string());
    [format!("{prefix}/lib/{}", static_name())].into_iter().chain(system).collect()
}

pub(super) fn shared_link_flags(prefix: &str) -> Option<Vec<String>> {
    shared_name()?;
    let mut flags = vec![format!("-L{prefix}/lib"), format!("-l{NAME}")];
    if !cfg!(target_vendor = "apple") {
        // `nvcc` understands `-Xlinker` but not `-Wl,`.
        flags.extend(["-Xlinker".into(), format!("-rpath={prefix}/lib")]);
    }
    Some(flags)
}

/// Each pkg-config file's path under the prefix, and its text.
pub(super) fn pkg_config_files(
    prefix: &str,
    version: Version,
    defines: &[String],
) -> [(String, String); 2] {
    let words = |flags: Vec<String>| flags.iter().map(|f| escape(f)).collect::<Vec<_>>().join(" ");
    let static_flags = || static_link_flags("${prefix}");
    let default_flags = shared_link_flags("${prefix}").unwrap_or_else(static_flags);
    [("tracy", default_flags), ("tracy-static", static_flags())].map(|(name, link_flags)| {
        let text = format!(
            "{}\nName: {name}\nDescription: The Tracy profiler's client\n\
             Version: {version}\nCflags: {}\nLibs: {}\nLibs.private: {}\n",
            prefix_line(prefix),
            words(compile_flags("${prefix}", defines)),
            words(link_flags),
            SYSTEM_LIBRARIES.join(" "),
        );
        (format!("lib/pkgconfig/{name}.pc"), text)
    })
}

pub(super) fn prefix_line(prefix: &str) -> String {
    format!("prefix={}\n", escape(prefix))
}

/// Escapes what would split a word in a pkg-config file.
fn escape(word: &str) -> String {
    let backslash = |c| matches!(c, ' ' | '"' | '\'' | '\\' | '#').then_some('\\');
    word.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect()
}
