//! The manual's links, and the pages that other files name.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::{run, workspace_root};

/// The lines that `git grep` prints, in tracked files and in new ones.
fn grep(arguments: &[&str]) -> Vec<String> {
    let mut git = Command::new("git");
    git.args(["grep", "--untracked", "-I"]).args(arguments).current_dir(workspace_root());
    run(&mut git).exits(0).stdout.lines().map(String::from).collect()
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// Whether GitHub gives one of the page's headings this anchor.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    prose(page).lines().filter(|line| line.starts_with('#')).any(|line| {
        let mut heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        heading == anchor
    })
}

/// Whether `link`, as written in `page`, leads somewhere.
fn is_sound(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    target.exists() && (anchor.is_empty() || has_anchor(&target, anchor))
}

#[test]
fn every_link_in_a_page_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for name in grep(&["-lF", "](", "--", "*.md"]) {
        let page = workspace_root().join(&name);
        for rest in prose(&page).split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            if !link.starts_with("https://") && !is_sound(&page, link) {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_that_a_file_names_exists() {
    let readme = workspace_root().join("README.md");
    let mut mentions = grep(&["-oE", r"docs/[a-z/-]+\.md(#[a-z0-9-]+)?"]);
    mentions.retain(|mention| !is_sound(&readme, mention.split_once(':').unwrap().1));
    assert!(mentions.is_empty(), "{mentions:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = prose(&workspace_root().join("README.md"));
    let mut pages = grep(&["-l", "", "--", "docs/*.md"]);
    pages.retain(|page| !readme.contains(&format!("]({page})")));
    assert!(pages.is_empty(), "{pages:#?}");
}
