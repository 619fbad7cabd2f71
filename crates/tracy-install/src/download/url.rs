//! The little that downloads need to know about URLs.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// `url` as it may be shown: with `***` in place of the user name and password.
pub(crate) fn redact(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    match rest.split('/').next().and_then(|host| host.rfind('@')) {
        Some(at) => format!("{scheme}://***{}", &rest[at..]),
        None => url.to_owned(),
    }
}

/// The path in a `file://` URL, which users write with and without escapes.
pub(super) fn local_path(url: &str) -> Option<PathBuf> {
    let path = url.strip_prefix("file://")?;
    let path = path.strip_prefix("localhost").filter(|rest| rest.starts_with('/')).unwrap_or(path);
    let path = path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(path);
    if Path::new(path).exists() {
        return Some(path.into());
    }
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(windows, ignore = "the paths are Unix paths")]
    fn a_file_url_is_decoded_and_keeps_a_stray_percent_sign() {
        assert_eq!(
            local_path("file://localhost/a%20%C3%A9/100%/%zz"),
            Some("/a é/100%/%zz".into())
        );
        assert_eq!(local_path("https://localhost/a"), None);
    }
}
