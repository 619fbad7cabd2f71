//! Upstream's command-line style, for the built-in stand-ins.

use std::ffi::{OsStr, OsString};

/// Options in the order given, each with its value or an empty one, and the other arguments.
#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub options: Vec<(char, OsString)>,
    pub operands: Vec<OsString>,
}

/// `short` is as `getopt` takes it: each letter, then `:` if it has a value or `::` if it may have one
/// joined to it. `long` gives names for those letters.
pub fn parse(arguments: &[OsString], short: &str, long: &[(&str, char)]) -> Result<Parsed, String> {
    let (mut parsed, mut rest) = (Parsed::default(), arguments.iter());
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let mut add = |letter: char, joined: Option<&str>| {
            let unknown = || format!("unknown option `{text}`");
            let after = short.split_once(letter).filter(|_| letter != ':').ok_or_else(unknown)?.1;
            let value = match joined {
                _ if !after.starts_with(':') => None,
                None if !after.starts_with("::") => {
                    Some(rest.next().ok_or_else(|| format!("`{text}` needs a value"))?.as_os_str())
                }
                joined => Some(OsStr::new(joined.unwrap_or_default())),
            };
            parsed.options.push((letter, value.unwrap_or_default().into()));
            Ok::<_, String>(value.is_some())
        };
        if text == "--" {
            parsed.operands.extend(rest.by_ref().cloned());
        } else if let Some(option) = text.strip_prefix("--") {
            let (name, joined) =
                option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            add(
                long.iter().find(|(known, _)| *known == name).map_or(':', |&(_, letter)| letter),
                joined,
            )?;
        } else if let Some(letters) = text.strip_prefix('-').filter(|letters| !letters.is_empty()) {
            for (position, letter) in letters.char_indices() {
                if add(
                    letter,
                    Some(&letters[position + letter.len_utf8()..])
                        .filter(|joined| !joined.is_empty()),
                )? {
                    break;
                }
            }
        } else {
            parsed.operands.push(argument.clone());
        }
    }
    Ok(parsed)
}

#[test]
fn options_can_be_bundled_joined_and_named() {
    let parse = |line: &str| {
        parse(
            &line.split(' ').map(Into::into).collect::<Vec<_>>(),
            "fo:t::",
            &[("out", 'o'), ("trim", 't')],
        )
    };
    let parsed = parse("-fo a file -ob --out=c --trim -t5 -- -f").unwrap();
    let options = [('f', ""), ('o', "a"), ('o', "b"), ('o', "c"), ('t', ""), ('t', "5")];
    assert_eq!(parsed.options, options.map(|(letter, value)| (letter, value.into())));
    assert_eq!(parsed.operands, ["file", "-f"]);
    assert_eq!(parse("-o"), Err("`-o` needs a value".into()));
    assert_eq!(parse("--nope"), Err("unknown option `--nope`".into()));
}
