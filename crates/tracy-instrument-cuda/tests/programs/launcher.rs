use std::thread::sleep;
use std::time::Duration;

use tracy_instrument::zone;
use tracy_instrument_cuda::{Context, Error};

fn gpu(work: &str) {
    unsafe {
        let library = libloading::Library::new("libcupti.so").unwrap();
        library.get::<extern "C" fn()>(work.as_bytes()).unwrap()();
    }
}

/// The test connects a recorder when it sees `ready`.
fn wait_for_recorder() {
    println!("ready");
    while !tracy_client::Client::is_connected() {
        sleep(Duration::from_millis(1));
    }
}

fn run(scenario: &str) -> Result<(), Error> {
    let mut cuda = Context::named("test")?;
    cuda.start()?;
    match scenario {
        "phases" => {
            wait_for_recorder();
            {
                zone!("singles");
                gpu("singles");
            }
            zone!("graphs");
            gpu("graphs");
        }
        "mixed" => {
            wait_for_recorder();
            gpu("launch_late");
            // Any longer will do too: the step back must be over 2^31 ns, which needs a new calibration.
            sleep(Duration::from_millis(2300));
            {
                zone!("mixed");
                gpu("mixed");
            }
            cuda.collect();
            gpu("deliver_late");
            cuda.collect();
            gpu("streams");
            gpu("endless");
            let mut idle = Context::named("idle")?;
            assert_eq!(idle.start(), Err(Error::Busy));
            cuda.stop();
            gpu("one");
            idle.start()?;
            idle.stop();
            cuda.start()?;
            gpu("one");
        }
        "on-demand" => {
            gpu("streams");
            gpu("one");
            cuda.collect();
            wait_for_recorder();
            gpu("one");
            // Only the background thread can send it.
            std::mem::forget(cuda);
            gpu("wait_for_collection");
        }
        "busy_after_3" | "busy_after_10000" => {
            wait_for_recorder();
            gpu(scenario);
            // As when the recording ends first, nothing forces CUPTI to give up its buffers.
            std::mem::forget(cuda);
            gpu("wait_for_collection");
        }
        "every_call" => {
            wait_for_recorder();
            gpu(scenario);
        }
        _ => {}
    }
    Ok(())
}

fn main() {
    // As Python loads a package's libraries: by their path, and with their symbols kept private.
    let load = |path| unsafe { libloading::Library::new(path).unwrap() };
    std::mem::forget(std::env::var_os("LOAD_FIRST").map(load));
    if let Err(error) = run(&std::env::args().nth(1).unwrap()) {
        println!("{error:?}");
    }
}
