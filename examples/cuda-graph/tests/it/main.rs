//! Runs the example as a user with no GPU would.

use std::process::Command;

#[test]
fn without_a_gpu_it_says_so_and_does_not_panic() {
    // Where there is a driver, this hides its GPUs.
    let mut example = Command::new(env!("CARGO_BIN_EXE_cuda-graph"));
    let output = example.env("CUDA_VISIBLE_DEVICES", "-1").output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stderr.contains("CUDA driver") && stderr.contains("hint:"), "{stderr}");
    assert!(output.stdout.is_empty() && !stderr.contains("panicked"), "{stderr}");
}
