use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::SystemTime;

use test_support::{
    CudaToolkit, upstream_capture, write_pkg_config_file, write_stand_in_library,
    write_stand_in_tree,
};
use tracy_versions::pinned;

use crate::checkout::{Checkout, assert_contains, exits_with, succeeds};

/// The tests take turns in one output folder, so that the client is compiled once.
struct Build {
    checkout: Checkout,
    out: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

impl Build {
    fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        static CLEAN: Once = Once::new();
        let checkout = Checkout::new();
        let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build tracy");
        CLEAN.call_once(|| drop(fs::remove_dir_all(&out)));
        Self { checkout, out, _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.checkout.xtask(&["build-tracy", "--offline", "--out-dir"]);
        command.arg(&self.out).args(arguments).current_dir(self.checkout.path(""));
        command.env("CMAKE", test_support::cmake()).env_remove("CPM_SOURCE_CACHE");
        command.env("TRACY_TOOLS_HOME", self.checkout.path("store"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("XDG_SESSION_TYPE");
        command
            .env("PKG_CONFIG_LIBDIR", self.checkout.path("pkgconfig"))
            .env_remove("PKG_CONFIG_PATH");
        command
    }

    /// As `command`, with a stand-in tree at `tree` whose capture program really records.
    fn command_with_tree(&self, tree: &str, arguments: &[&str]) -> Command {
        if !self.checkout.path(tree).exists() {
            write_stand_in_tree(&self.checkout.path(tree), pinned());
        }
        for module in ["capstone", "freetype2", "x11", "xrandr", "dbus-1", "openssl"] {
            write_pkg_config_file(&self.checkout.path("pkgconfig"), module, "6.0");
        }
        let manager = self.out.join("downloads/cpm/CPM_0.1.cmake");
        let single_file = self.checkout.path(format!("{tree}.upstream/CPM.cmake"));
        tracy_install::write_if_changed(&manager, &fs::read(single_file).unwrap()).unwrap();
        let real = format!("-DREAL_CAPTURE={}", upstream_capture(pinned().protocol).display());
        let mut command = self.command(&["--cmake-arg", &real]);
        // The build is offline.
        for name in ["PPQSort", "PackageProject.cmake", "ImGui", "nfd"] {
            if !self.checkout.path(name).exists() {
                write_stand_in_library(name, &self.checkout.path(name));
            }
            command.args(["--cmake-arg", &format!("-DCPM_{name}_SOURCE={name}")]);
        }
        command.arg("--require-upstream").args(arguments);
        command
    }

    fn modified(&self, files: &[&str]) -> Vec<SystemTime> {
        let time = |file| fs::metadata(self.out.join(file)).unwrap().modified().unwrap();
        files.iter().map(time).collect()
    }
}

#[test]
fn without_source_it_finishes_with_the_built_in_recorder() {
    let build = Build::new();
    let output = succeeds(&mut build.command(&[]));
    assert_contains(&output, "because vendor/tracy is not checked out and the build is offline");
    assert_eq!(output.matches("ok: 100 zones recorded and read back").count(), 2, "{output}");

    let leftover = build.out.join("bin/tracy-capture");
    fs::create_dir_all(build.out.join("bin")).unwrap();
    drop(fs::remove_file(&leftover));
    std::os::unix::fs::symlink(upstream_capture(66), &leftover).unwrap();
    assert_contains(&succeeds(&mut build.command(&[])), "left from an earlier build");
    fs::remove_file(leftover).unwrap();

    let output = exits_with(1, &mut build.command(&["--require-upstream"]));
    assert_contains(&output, "error: Tracy's source is not available");
}

#[test]
fn a_given_capture_program_must_speak_the_pinned_protocol() {
    let build = Build::new();
    let output = succeeds(build.command(&["--capture"]).arg(upstream_capture(pinned().protocol)));
    assert_contains(&output, "--capture ok: 100 zones recorded and read back");
    let output = exits_with(1, build.command(&["--capture"]).arg(upstream_capture(66)));
    assert_contains(&output, "is Tracy 0.11.0 (protocol 66)");
    assert_contains(&output, &format!("cannot talk to Tracy {}", pinned().version));
}

#[test]
fn builds_a_tree_once_and_a_missing_glfw_costs_only_the_gui() {
    let build = Build::new();
    let command =
        || build.command_with_tree("tree", &["--source", "tree", "--cmake-arg", "-DLEGACY=ON"]);
    let output = succeeds(&mut command());
    assert_contains(&output, "cannot get glfw v1");
    assert_contains(&output, "--source ok: 100 zones recorded and read back");
    assert_contains(
        &output,
        "tracy-profiler - - skipped: needs Xinerama, Xcursor, XInput, glfw v1",
    );

    write_pkg_config_file(&build.checkout.path("pkgconfig"), "glfw3", "3.4");
    let output = succeeds(&mut command());
    assert_contains(&output, &format!("tracy-profiler {} --source ok", pinned().version));

    let files = [
        "bin/tracy-capture",
        "bin/tracy-csvexport",
        "bin/tracy-profiler",
        "lib/libTracyClient.a",
        "lib/pkgconfig/tracy.pc",
        "include/tracy/tracy/Tracy.hpp",
    ];
    let before = build.modified(&files);
    let output = succeeds(command().env("UNRELATED", "as in another terminal"));
    assert_eq!(output.matches("up to date").count(), 5, "{output}");
    assert!(!output.contains("Building") && !output.contains("Configuring"), "{output}");
    assert_eq!(build.modified(&files), before);
}

#[test]
fn the_submodule_serves_the_client_and_the_tools() {
    let build = Build::new();
    let output =
        succeeds(&mut build.command_with_tree("vendor/tracy", &["--tools", "csvexport,profiler"]));
    assert_contains(
        &output,
        &format!(
            "client, static {} (protocol {}) vendor/tracy",
            pinned().version,
            pinned().protocol
        ),
    );
    assert_contains(&output, &format!("tracy-csvexport {} vendor/tracy ok", pinned().version));
    assert_contains(&output, "tracy-profiler - - skipped: needs");
    assert!(!output.contains("tracy-capture"), "{output}");
}

#[test]
fn a_capture_program_that_only_shakes_hands_fails_the_check() {
    let build = Build::new();
    let arguments = ["--source", "tree", "--tools", "capture", "--cmake-arg", "-DREAL_CAPTURE="];
    let output = exits_with(1, &mut build.command_with_tree("tree", &arguments));
    assert_contains(&output, "--source FAILED");
    assert_contains(&output, "this stand-in cannot record");
}

#[test]
fn refuses_another_version_and_a_machine_without_cmake() {
    let build = Build::new();
    let old = tracy_versions::releases().first().unwrap();
    write_stand_in_tree(&build.checkout.path("old"), old);
    let output = exits_with(1, &mut build.command(&["--require-upstream", "--source", "old"]));
    assert_contains(
        &output,
        &format!("is Tracy {}, but {} is needed", old.version, pinned().version),
    );

    let mut command = build.command_with_tree("tree", &["--source", "tree"]);
    let output = exits_with(1, command.env("CMAKE", "false"));
    assert_contains(
        &output,
        "`tracy-capture`, `tracy-csvexport` cannot be built without CMake 3.19",
    );
}

#[test]
fn pkg_config_gives_c_programs_the_defines_and_the_libraries() {
    let mut build = Build::new();
    build.out = build.checkout.path("out");
    succeeds(&mut build.command(&["--define", "TRACY_FIBERS", "--define", "TRACY_ON_DEMAND"]));
    let program = "#include <tracy/TracyC.h>\n\
                   #if !defined(TRACY_ONLY_LOCALHOST) || !defined(TRACY_NO_BROADCAST)\n#error\n#endif\n\
                   int main(void) { ___tracy_fiber_enter(\"a\"); ___tracy_fiber_leave(); }\n";
    build.checkout.write("fibers.c", program);
    for package in ["tracy", "tracy-static"] {
        let script = format!("eval cc fibers.c $(pkg-config --cflags --libs {package}) && ./a.out");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).env("PKG_CONFIG_PATH", build.out.join("lib/pkgconfig"));
        succeeds(shell.current_dir(build.checkout.path("")));
    }
}

#[test]
fn a_pack_serves_the_client_and_the_tools_and_cmake_finds_the_client() {
    let build = Build::new();
    let upstream = write_stand_in_tree(&build.checkout.path("tree"), pinned());
    let mut installer =
        tracy_install::Installer::new(pinned().version, &[tracy_install::Tool::CsvExport]);
    installer.source = Some(build.checkout.path("tree"));
    installer.worker_args =
        ["worker", "--exact", "--ignored", "--nocapture"].map(Into::into).into();
    installer.environment.set("CMAKE", test_support::cmake()).set("CPM_SOURCE_CACHE", "");
    installer.environment.set("TRACY_TOOLS_OFFLINE", "").set("CARGO_NET_OFFLINE", "");
    let store = tracy_install::Store::at(&build.checkout.path("other store")).unwrap();
    installer.write_pack(&build.checkout.path("pack"), &store, &mut |_| {}).unwrap();
    for folder in [upstream, build.checkout.path("tree"), store.root().into()] {
        fs::remove_dir_all(folder).unwrap();
    }

    let output = succeeds(&mut build.command(&["--from", "pack", "--tools", "csvexport"]));
    assert_contains(&output, &format!("tracy-csvexport {} --from ok", pinned().version));
    assert_contains(&output, &format!("(protocol {}) --from", pinned().protocol));

    let project = "cmake_minimum_required(VERSION 3.16)\nproject(a CXX)\nfind_package(Tracy REQUIRED)\n\
                   add_executable(a a.cpp)\ntarget_link_libraries(a Tracy::TracyClient)\n";
    build.checkout.write("game/CMakeLists.txt", project);
    build
        .checkout
        .write("game/a.cpp", "#include <tracy/Tracy.hpp>\nint main() { tracy::GetProfiler(); }");
    let cmake = test_support::cmake().display().to_string();
    build
        .checkout
        .run(&cmake, &["game", "-Bb", &format!("-DCMAKE_PREFIX_PATH={}", build.out.display())]);
    build.checkout.run(&cmake, &["--build", "b"]);
}

#[test]
fn install_deps_runs_the_package_manager_and_probes_again() {
    let build = Build::new();
    // `sudo` and `apt-get` are scripts that "install" GLFW by writing its pkg-config file.
    write_pkg_config_file(&build.checkout.path("archive"), "glfw3", "3.4");
    for (name, script) in [
        ("bin/sudo", "exec \"$@\""),
        ("bin/apt-cache", "echo 'Candidate: 99.0'"),
        ("bin/apt-get", "case \"$*\" in *libglfw3-dev*) cp archive/glfw3.pc pkgconfig/;; esac"),
    ] {
        build.checkout.write(name, &format!("#!/bin/sh\n{script}\n"));
        build.checkout.run("chmod", &["+x", name]);
    }
    let path =
        format!("{}:{}", build.checkout.path("bin").display(), std::env::var("PATH").unwrap());
    let arguments = ["--source", "tree", "--tools", "profiler", "--cmake-arg", "-DLEGACY=ON"];
    let command = || build.command_with_tree("tree", &arguments);
    assert_contains(&exits_with(1, command().env("PATH", &path)), "apt-get install -y");
    let output = succeeds(command().arg("--install-deps").env("PATH", &path));
    assert_contains(&output, &format!("tracy-profiler {} --source ok", pinned().version));
}

#[test]
fn install_files_what_was_built_in_the_store() {
    use tracy_install::{Origin, Store, Tool};
    let build = Build::new();
    let arguments = ["--source", "tree", "--tools", "capture", "--install"];
    succeeds(&mut build.command_with_tree("tree", &arguments));
    let store = Store::at(&build.checkout.path("store")).unwrap();
    let entry = store.entry(pinned().version, Tool::Capture).unwrap();
    let receipt = entry.receipt.unwrap();
    let executable = entry.executable.unwrap();
    assert!(executable.starts_with(store.root()));
    tracy_install::verify(Tool::Capture, &executable, pinned()).unwrap();
    assert!(matches!(receipt.origin, Origin::SourceTree { .. }));
    assert!(receipt.build_options.contains(&"-DNO_ISA_EXTENSIONS=ON".to_owned()));
}

#[test]
fn the_cpp_cuda_example_links_with_the_client_and_nvidias_packages() {
    let build = Build::new();
    succeeds(&mut build.command(&[]));
    let [object, driver, program] =
        ["example.o", "libcuda.so", "example"].map(|name| build.checkout.path(name));
    for toolkit in [CudaToolkit::cuda_12(), CudaToolkit::cuda_13()] {
        toolkit.compile_example(&build.out, &[], &object);
        let imports = build.checkout.run("nm", &["--undefined-only", "example.o"]);
        assert_contains(&imports, "cuptiSubscribe");

        // The driver comes with a GPU, not with the toolkit. This one answers CUDA_ERROR_NO_DEVICE.
        let is_driver_call = |name: &&str| {
            name.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        let calls = imports.split_whitespace().filter(is_driver_call);
        let source: Vec<_> = calls.map(|call| format!("int {call}() {{ return 100; }}")).collect();
        build.checkout.write("driver.c", &source.join("\n"));
        build.checkout.run("cc", &["-shared", "-fPIC", "driver.c", "-o", "libcuda.so"]);

        toolkit.link_example(&build.out, &object, &driver, &program);
        let output = exits_with(1, Command::new(&program).arg("saxpy.ptx"));
        assert_contains(&output, "error: `cuInit(0)` failed");
    }
}

#[test]
fn the_cuda_examples_kernel_assembles() {
    let folder = tempfile::tempdir().unwrap();
    let mut ptxas = Command::new(CudaToolkit::cuda_12().ptxas());
    ptxas.args(["--verbose", "--gpu-name=sm_90", "-o"]).arg(folder.path().join("saxpy.cubin"));
    ptxas.arg(test_support::workspace_root().join("examples/cuda-graph/saxpy.ptx"));
    assert_contains(&succeeds(&mut ptxas), "entry function '_Z5saxpyjfPKfPf'");
}
