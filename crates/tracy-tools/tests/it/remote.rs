//! A client that is not on the loopback address, and has other files than the recorder.
//!
//! Both run in a network namespace, so nothing leaves this machine.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use test_support::{Contents, NetworkNamespace, Running};
use tracy_trace::Record;

use crate::support::{program_source, release, tools};

/// Neither side uses a source file that is newer than the program.
fn write_old_file(path: &Path, text: &str) {
    fs::write(path, text).unwrap();
    File::open(path).unwrap().set_modified(UNIX_EPOCH).unwrap();
}

/// Records, at `address`, a client with a zone in a file outside the recorder's project. The two
/// see different text at that path. Returns the text that the trace has for it.
fn embedded_source(address: Ipv4Addr) -> Option<String> {
    let files = tempfile::tempdir().unwrap();
    let source = files.path().join("source.txt");
    let clients_copy = files.path().join("copy.txt");
    write_old_file(&source, "the recorder's text");
    write_old_file(&clients_copy, "the client's text");

    let network = NetworkNamespace::new().unwrap();
    let program =
        test_support::compile_with_remote_client(program_source("mishaps"), release("0.15.0"));
    let mut client = Command::new("unshare");
    client.args(["--mount", "sh", "-c", r#"mount --bind "$1" "$2" && exec "$0" name "$2""#]);
    client.arg(program).arg(clients_copy).arg(&source);
    client.env("TRACY_NO_EXIT", "1").env_remove("TRACY_PORT").env_remove("TRACY_ONLY_LOCALHOST");
    let mut client = Running::start(&mut network.enter(&client));
    client.wait_for_listener();

    let project = tempfile::tempdir().unwrap();
    let record =
        tools(project.path(), &["record", "--connect", &address.to_string(), "-o", "out.tracy"]);
    Running::start(&mut network.enter(&record)).finish().exits(0);
    client.finish().exits(0);

    let trace = Contents::read(project.path().join("out.tracy"));
    assert_eq!(trace.count(&["zone", "before"]), 10);
    assert_eq!(trace.warning_codes(), [].into());
    trace.records.into_iter().find_map(|record| match record {
        Record::SourceFile(file) if file.path == source.as_os_str().as_encoded_bytes() => {
            Some(String::from_utf8(file.content).unwrap())
        }
        _ => None,
    })
}

#[test]
#[ignore = "needs user and network namespaces"]
fn only_a_remote_client_is_asked_for_its_sources_with_namespaces() {
    assert_eq!(embedded_source(NetworkNamespace::ADDRESS).as_deref(), Some("the client's text"));
    assert_eq!(embedded_source(Ipv4Addr::LOCALHOST), None);
}
