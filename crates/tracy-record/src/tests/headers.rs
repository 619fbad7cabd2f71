//! Holds our tables against each client's own headers, with the C++ compiler as the judge.

use std::fmt::Write;
use std::process::Command;

use crate::wire::queries::Query;
use crate::wire::table::kinds;
use crate::wire::welcome::{ON_DEMAND_BYTES, Welcome};
use crate::wire::{Dialect, PROTOCOLS};

#[test]
fn every_event_has_the_number_and_size_that_its_client_gives_it() {
    for protocol in PROTOCOLS {
        let dialect = Dialect::of(protocol).unwrap();
        let all = kinds(protocol);
        let mut facts = vec![
            format!("ProtocolVersion == {protocol}"),
            format!("(int)QueueType::NUM_TYPES == {}", all.len()),
            format!("sizeof(WelcomeMessage) == {}", Welcome::size(dialect)),
            format!("sizeof(OnDemandPayloadMessage) == {ON_DEMAND_BYTES}"),
        ];
        for (id, kind) in all.iter().enumerate() {
            let (size, _) = kind.shape(dialect);
            facts.push(format!(
                "(int)QueueType::{kind:?} == {id} && QueueDataSize[{id}] == 1 + {size}"
            ));
        }
        let queries = [
            (Query::Terminate, "Terminate"),
            (Query::String, "String"),
            (Query::ThreadName, "ThreadString"),
            (Query::SourceLocation, "SourceLocation"),
            (Query::PlotName, "PlotName"),
            (Query::FrameName, "FrameName"),
            (Query::FiberName, "FiberName"),
            (Query::ExternalName, "ExternalName"),
            (Query::Instruction, "CallstackFrame"),
            (Query::Symbol, "Symbol"),
            (Query::SymbolCode, "SymbolCode"),
            (Query::SourceCode, "SourceCode"),
            (Query::Upload, "DataTransfer"),
            (Query::UploadPart, "DataTransferPart"),
        ];
        facts.extend(
            queries.map(|(query, name)| format!("ServerQuery{name} == {}", query.number(dialect))),
        );

        let mut source = "#include <stddef.h>\n#include \"common/TracyProtocol.hpp\"\n#include \"common/TracyQueue.hpp\"\nusing namespace tracy;\n".to_owned();
        facts.iter().for_each(|fact| writeln!(source, "static_assert({fact});").unwrap());
        let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
        std::fs::write(&file, source).unwrap();
        let release = tracy_versions::releases()
            .iter()
            .rfind(|release| release.protocol == protocol)
            .unwrap();
        let mut compiler = Command::new("c++");
        let output = compiler
            .args(["-std=c++17", "-fsyntax-only", "-I"])
            .arg(test_support::client_source(release))
            .arg(file.path())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "protocol {protocol}:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn every_catalogued_protocol_is_supported() {
    assert!(tracy_versions::releases().iter().all(|release| PROTOCOLS.contains(&release.protocol)));
}
