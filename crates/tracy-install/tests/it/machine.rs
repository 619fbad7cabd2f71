use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tracy_install::{Builder, Built, Error, SourceTree, Tool};
use tracy_versions::Release;

pub fn release(version: &str) -> &'static Release {
    tracy_versions::release(version.parse().unwrap()).unwrap()
}

/// A stand-in tree, and a machine on which pkg-config finds only the given modules.
pub struct Machine {
    pub builder: Builder,
    pub dir: TempDir,
}

impl Machine {
    pub fn new(version: &str, modules: &[(&str, &str)]) -> Self {
        let dir = TempDir::with_prefix("tracy é ").unwrap();
        let tree = dir.path().join("tree");
        let pkg_config = dir.path().join("pkgconfig");
        test_support::write_stand_in_tree(&tree, release(version));
        for (module, version) in modules {
            test_support::write_pkg_config_file(&pkg_config, module, version);
        }
        let source = SourceTree::open(&tree, release(version)).unwrap();
        let mut builder = Builder::new(source, &dir.path().join("work"));
        builder.worker_args =
            ["worker", "--exact", "--ignored", "--nocapture"].map(Into::into).into();
        builder.environment.set("CMAKE", test_support::cmake()).set("CPM_SOURCE_CACHE", "");
        builder.environment.set("PKG_CONFIG_LIBDIR", pkg_config).set("PKG_CONFIG_PATH", "");
        Self { builder, dir }
    }

    pub fn build(&self, tool: Tool) -> Result<Built, Error> {
        self.builder.build(tool, &self.builder.probe(&[tool]), &mut |_| {})
    }

    /// Builds and verifies `tool`, and returns what its project decided.
    pub fn decisions(&self, tool: Tool) -> String {
        let executable = self.build(tool).unwrap().executable;
        let release = tracy_versions::release(self.builder.source.version()).unwrap();
        tracy_install::verify(tool, &executable, release).unwrap();
        let decisions = fs::read_to_string(executable.with_file_name("decisions.txt")).unwrap();
        decisions.lines().collect::<Vec<_>>().join(", ")
    }

    pub fn source_file(&self, path: &str) -> PathBuf {
        self.builder.source.root().join(path)
    }
}
