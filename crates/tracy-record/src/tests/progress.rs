//! What the translator tells the measure of the backlog.

use super::script::{PLACE, Script, send};
use crate::client::{Peer, Translator};
use crate::wire::Dialect;
use crate::wire::welcome::Welcome;

#[test]
fn a_frame_of_answers_or_one_after_the_stop_has_no_time() {
    let mut zone = Script::new(83);
    send!(zone, ZoneBegin16, 7u16, PLACE);
    let mut answers = Script::new(83);
    answers.usual_answers();
    let folder = tempfile::tempdir().unwrap();
    let welcome = Welcome::parse(Dialect::of(83).unwrap(), &zone.welcome()).unwrap();
    let mut translator = Translator::new(welcome, folder.path().into(), &[], Peer::Local);

    assert_eq!(time_after(&mut translator, &zone), 7);
    assert_eq!(time_after(&mut translator, &answers), 0);
    assert_eq!(time_after(&mut translator, &zone), 7);
    translator.stop();
    assert_eq!(time_after(&mut translator, &zone), 0);
}

fn time_after(translator: &mut Translator, script: &Script) -> i64 {
    translator.take_frame(&script.frames()[0]).unwrap();
    translator.progress().time
}
