//! Spaces and accents in every path: the program's, its folder's, the trace's and the report's.

use std::fs;

use test_support::Contents;

use crate::support::{exe, program, record, run, tools};

#[test]
fn a_program_is_recorded_converted_and_reported_wherever_it_is() {
    let folder = tempfile::Builder::new().prefix("my földer ").tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("結果 à voir")).unwrap();
    let game = folder.join(exe("le jeu été"));
    // A copy could be busy on Linux, in a child that another test starts just then.
    let zones = program("zones", "0.15.0", &[]);
    if cfg!(windows) {
        fs::copy(zones, &game).unwrap();
    } else {
        test_support::symlink(zones, &game);
    }

    run(record(folder, &[]).arg(&game)).exits(0).says("Saved le jeu été.tracy");
    assert_eq!(Contents::read(folder.join("le jeu été.tracy")).count(&["zone", "three"]), 3);
    assert!(folder.join("le jeu été.html").is_file());

    let trace = "結果 à voir/trâce 1.tracy";
    for _replacing in 0..2 {
        run(record(folder, &["-o", trace]).arg(&game)).exits(0).says("trâce 1.tracy");
    }
    let tools = |arguments: &[&str]| run(&mut tools(folder, arguments));
    tools(&["convert", trace, "--to=0.13.1", "-o", trace]).exits(0);
    tools(&["report", trace, "-o", "結果 à voir/résumé 1.json"]).exits(0);
    let report = fs::read(folder.join("結果 à voir/résumé 1.json")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&report).unwrap()["zone_count"], 3);
    assert!(tools(&["exec", "csvexport", trace]).exits(0).stdout.contains("\nthree,"));
    tools(&["report", trace, "-o", folder.join(trace).to_str().unwrap()])
        .exits(2)
        .says("the trace itself");
}
