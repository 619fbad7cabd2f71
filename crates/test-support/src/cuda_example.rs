//! Builds the C++ CUDA example with the host compiler and NVIDIA's wheels.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::run_step;
use crate::paths::workspace_root;
use crate::python::cuda_package;

/// The parts of a CUDA toolkit that `TracyCUDA.hpp` needs, for Linux.
pub struct CudaToolkit {
    major: u32,
    runtime: PathBuf,
    cupti: PathBuf,
    /// Has the `crt/` headers, which the runtime's own include.
    compiler: PathBuf,
}

impl CudaToolkit {
    /// CUDA 12.9, which runs on the drivers of both CUDA 12 and 13.
    pub fn cuda_12() -> Self {
        let part = |name: &str, version| {
            cuda_package(&format!("nvidia-cuda-{name}-cu12"), version)
                .join(format!("nvidia/cuda_{name}"))
        };
        Self {
            major: 12,
            runtime: part("runtime", "12.9.79"),
            cupti: part("cupti", "12.9.79"),
            compiler: part("nvcc", "12.9.86"),
        }
    }

    /// CUDA 13.5.
    pub fn cuda_13() -> Self {
        let part = |name: &str, version| {
            cuda_package(&format!("nvidia-cuda-{name}"), version).join("nvidia/cu13")
        };
        Self {
            major: 13,
            runtime: part("runtime", "13.5.76"),
            cupti: part("cupti", "13.5.76"),
            compiler: part("crt", "13.5.79"),
        }
    }

    /// The folder with CUPTI's library.
    pub fn cupti_folder(&self) -> PathBuf {
        self.cupti.join("lib")
    }

    /// NVIDIA's PTX assembler, which only [`Self::cuda_12`] has.
    pub fn ptxas(&self) -> PathBuf {
        self.compiler.join("bin/ptxas")
    }

    /// A compiler's arguments for finding the headers.
    pub fn include_flags(&self) -> impl Iterator<Item = PathBuf> {
        let parts = [&self.runtime, &self.cupti, &self.compiler];
        parts.into_iter().flat_map(|part| ["-isystem".into(), part.join("include")])
    }

    /// Compiles the example against the client that `build-tracy` put in `tracy`.
    pub fn compile_example(&self, tracy: &Path, flags: &[&str], object: &Path) {
        let mut command = compiler();
        command.args(["-std=c++17", "-c"]).args(pkg_config(tracy, "--cflags")).args(flags);
        command.args(self.include_flags());
        let source = workspace_root().join("examples/cuda-graph/cpp/cuda_graph.cpp");
        run_step(command.arg(source).arg("-o").arg(object));
    }

    /// Links it. `driver` is the linker's argument for `libcuda`, which no wheel has.
    pub fn link_example(&self, tracy: &Path, object: &Path, driver: &Path, program: &Path) {
        let mut command = compiler();
        command.arg(object).args(pkg_config(tracy, "--libs")).arg(driver);
        for (part, name) in [(&self.runtime, "cudart"), (&self.cupti, "cupti")] {
            let folder = part.join("lib");
            command.arg(folder.join(format!("lib{name}.so.{}", self.major)));
            command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
        }
        run_step(command.args(["-pthread", "-o"]).arg(program));
    }
}

fn compiler() -> Command {
    let compiler = env::var("CXX").unwrap_or_else(|_| "c++".into());
    let mut words = compiler.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("c++"));
    command.args(words);
    command
}

fn pkg_config(tracy: &Path, flag: &str) -> Vec<String> {
    let mut command = Command::new(env::var_os("PKG_CONFIG").unwrap_or("pkg-config".into()));
    command.env("PKG_CONFIG_PATH", tracy.join("lib/pkgconfig")).args([flag, "tracy"]);
    // As bytes, because pkg-config escapes each byte of a non-ASCII character.
    let words =
        shlex::bytes::split(&run_step(&mut command)).expect("pkg-config prints shell words");
    words.into_iter().map(|word| String::from_utf8(word).expect("flags in UTF-8")).collect()
}
