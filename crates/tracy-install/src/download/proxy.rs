//! The proxy that the usual variables name.
//!
//! `ureq` alone would take any of the variables for any scheme, and ignore a mistyped one.

use ureq::Proxy;
use ureq::http::Uri;

use crate::environment::Environment;

/// A proxy, and the variable that names it.
pub(super) struct NamedProxy {
    pub(super) proxy: Proxy,
    pub(super) variable: String,
}

/// The proxy knows the hosts of `no_proxy`, since a redirect can lead to one or away from one.
pub(super) fn for_uri(uri: &Uri, environment: &Environment) -> Result<Option<NamedProxy>, String> {
    let for_scheme = format!("{}_proxy", uri.scheme_str().unwrap_or("https"));
    let named = in_either_case(&for_scheme, environment);
    let Some((variable, value)) = named.or_else(|| in_either_case("all_proxy", environment)) else {
        return Ok(None);
    };
    let exceptions = in_either_case("no_proxy", environment).unwrap_or_default().1;
    match parse(&value, &exceptions) {
        Some(proxy) => Ok(Some(NamedProxy { proxy, variable })),
        // What is wrong with a proxy does not matter to a host that is not to use it.
        None if parse("localhost", &exceptions).is_some_and(|any| any.is_no_proxy(uri)) => Ok(None),
        // The value is left out, since it may hold a password.
        None => Err(format!(
            "`{variable}` does not name a proxy; write `SCHEME://HOST:PORT`, with `http`, `https`, \
             `socks4`, `socks4a`, `socks5` or `socks5h`"
        )),
    }
}

/// The variable's name and value.
fn in_either_case(name: &str, environment: &Environment) -> Option<(String, String)> {
    [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
        let value = environment.var(&name)?.to_string_lossy().trim().to_owned();
        Some((name, value))
    })
}

fn parse(url: &str, exceptions: &str) -> Option<Proxy> {
    let parsed = Proxy::new(url).ok()?;
    // `ureq` takes the default port in place of one that is no number.
    let host_and_port = parsed.uri().authority()?.as_str().rsplit('@').next()?;
    let has_bad_port = host_and_port != parsed.host() && parsed.uri().port().is_none();
    if parsed.host().is_empty() || has_bad_port {
        return None;
    }
    let mut builder = Proxy::builder(parsed.protocol()).host(parsed.host()).port(parsed.port());
    if let Some(username) = parsed.username() {
        builder = builder.username(username);
    }
    if let Some(password) = parsed.password() {
        builder = builder.password(password);
    }
    for host in exceptions.split([',', ' ']).filter(|host| !host.is_empty()) {
        // As for curl, a name covers the names below it.
        builder = builder.no_proxy(host).no_proxy(&format!(".{host}"));
    }
    builder.build().ok()
}
