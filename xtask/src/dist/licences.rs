//! The licence texts of the crates inside our executables.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use cargo_metadata::{Metadata, Package};

use super::archive::{Files, Mode};
use crate::repo::Repo;

const FILE_PREFIXES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE"];

pub fn add(repo: &Repo, metadata: &Metadata, files: &mut Files) -> Result<()> {
    let linked = linked_crates(repo)?;
    let mut index = BTreeSet::new();
    for package in metadata.packages.iter().filter(|package| package.source.is_some()) {
        let Package { name, version, license, .. } = package;
        if linked.contains(&(name.to_string(), version.to_string())) {
            index.insert(format!(
                "{name} {version}: {}\n",
                license.as_deref().unwrap_or("see its files")
            ));
            add_licence_files(package, files)?;
        }
    }
    files.add("licenses/INDEX.txt", String::from_iter(index).into(), Mode::Regular);
    Ok(())
}

/// The name and version of each crate whose code is in the executables.
fn linked_crates(repo: &Repo) -> Result<BTreeSet<(String, String)>> {
    let cargo = repo.cargo().args(["tree", "--locked", "--package", "tracy-tools"]);
    let tree = cargo.args(["--edges", "normal,no-proc-macro", "--prefix", "none"]).read()?;
    let parse = |line: &str| {
        let mut words = line.split(' ');
        let name = words.next()?;
        let version = words.next()?.strip_prefix('v')?;
        Some((name.to_owned(), version.to_owned()))
    };
    Ok(tree.lines().filter_map(parse).collect())
}

fn add_licence_files(package: &Package, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(package.manifest_path.with_file_name(""))? {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy().into_owned();
        let is_licence = FILE_PREFIXES.iter().any(|prefix| file.to_uppercase().starts_with(prefix));
        if is_licence && entry.path().is_file() {
            let name = format!("licenses/{}-{}/{file}", package.name, package.version);
            files.add_file(&name, &entry.path(), Mode::Regular)?;
        }
    }
    Ok(())
}
