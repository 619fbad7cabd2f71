//! The licence texts of the crates inside our executables.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use cargo_metadata::Metadata;

use super::archive::Files;
use crate::repo::Repo;

const NAMES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE"];

pub fn add(repo: &Repo, metadata: &Metadata, files: &mut Files) -> Result<()> {
    let tree = [
        "tree",
        "--locked",
        "--package",
        "tracy-tools",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
    ];
    let tree = repo.cargo().args(tree).read()?;
    let linked: BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next().zip(line.split(' ').nth(1)?.strip_prefix('v')))
        .collect();
    let mut index = BTreeSet::new();
    for package in metadata.packages.iter().filter(|package| package.source.is_some()) {
        let (name, version) = (package.name.as_str(), package.version.to_string());
        if !linked.contains(&(name, &version)) {
            continue;
        }
        index.insert(format!(
            "{name} {version}: {}\n",
            package.license.as_deref().unwrap_or("see its files")
        ));
        for entry in fs::read_dir(package.manifest_path.with_file_name(""))? {
            let entry = entry?;
            let file = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_file()
                && NAMES.iter().any(|start| file.to_uppercase().starts_with(start))
            {
                files.add_file(
                    &format!("licenses/{name}-{version}/{file}"),
                    &entry.path(),
                    false,
                )?;
            }
        }
    }
    files.add("licenses/INDEX.txt", index.into_iter().collect::<String>().into(), false);
    Ok(())
}
