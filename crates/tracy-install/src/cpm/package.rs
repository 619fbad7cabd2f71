//! One call of `CPMAddPackage`.

use std::path::PathBuf;

use crate::{Digest, Error, files};

/// Up to 0.13 every project asks for these. A name that is not here is fetched for every tool.
const ONLY_FOR_THE_GUI: [&str; 10] =
    ["base64", "freetype", "glfw", "ImGui", "libcurl", "md4c", "nfd", "pugixml", "tidy", "usearch"];

/// A library that a project asks for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Package {
    /// Changes with any of the other fields.
    pub(crate) id: String,
    pub(crate) name: String,
    /// FetchContent's arguments, such as `GIT_REPOSITORY`, a URL, `GIT_TAG` and a tag.
    pub(crate) origin: Vec<String>,
    pub(crate) patches: Vec<PathBuf>,
    /// The folder that the user gave in its place.
    pub(crate) user_copy: Option<PathBuf>,
}

impl Package {
    pub(crate) fn repository(&self) -> Option<&str> {
        self.value_of("GIT_REPOSITORY")
    }

    pub(crate) fn tag(&self) -> Option<&str> {
        self.value_of("GIT_TAG")
    }

    /// Its repository or its archive.
    pub(crate) fn url(&self) -> &str {
        self.repository().or(self.value_of("URL")).unwrap_or_default()
    }

    /// Such as `zstd v1.5.7`.
    pub(crate) fn title(&self) -> String {
        self.tag().map_or(self.name.clone(), |tag| format!("{} {tag}", self.name))
    }

    pub(crate) fn is_only_for_the_gui(&self) -> bool {
        ONLY_FOR_THE_GUI.contains(&self.name.as_str())
    }

    /// A folder name for the result of patching `contents`. It is the same in any copy of the tree.
    pub(crate) fn key(&self, contents: &str) -> Result<String, Error> {
        let mut inputs = contents.as_bytes().to_vec();
        for patch in &self.patches {
            inputs.extend(files::read(patch)?);
        }
        Ok(Digest::of(&inputs).short())
    }

    fn value_of(&self, keyword: &str) -> Option<&str> {
        self.origin.iter().skip_while(|word| *word != keyword).nth(1).map(String::as_str)
    }
}
