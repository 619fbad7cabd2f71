use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tracy_install::{Builder, Built, Error, Progress, Shortfall, SourceTree, Tool};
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
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"] {
            builder.environment.set(name, "");
        }
        let mut machine = Self { builder, dir };
        let path = format!("{}:{}", machine.dir.path().display(), std::env::var("PATH").unwrap());
        machine.builder.environment.set("PATH", path);
        machine.apt_offers("*) echo 'Candidate: 99.0-1';;");
        machine
    }

    pub fn build(&self, tool: Tool) -> Result<Built, Error> {
        self.build_with_progress(tool, &mut |_| {})
    }

    /// Panics if the tool lacks something.
    pub fn build_with_progress(
        &self,
        tool: Tool,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Built, Error> {
        let probe = self.builder.probe(&[tool]);
        let mut prepared = self.builder.prepare(&[tool], &probe, &mut |_, step| progress(step))?;
        assert_eq!(prepared.shortfall.problems(), [""; 0]);
        match prepared.failed.pop() {
            Some((_, error)) => Err(error),
            None => self.builder.compile(&prepared.ready[0], progress),
        }
    }

    pub fn shortfall(&self, tools: &[Tool]) -> Shortfall {
        self.builder.prepare(tools, &self.builder.probe(tools), &mut |_, _| {}).unwrap().shortfall
    }

    /// Makes apt the package manager. `cases` are those of a shell's `case` on a package's name.
    pub fn apt_offers(&self, cases: &str) {
        let script = format!("#!/bin/sh\ncase $2 in {cases} esac\n");
        for program in ["apt-cache", "apt-get"] {
            test_support::write_executable(&self.dir.path().join(program), &script);
        }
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
