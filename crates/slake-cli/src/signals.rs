//! Turns the system's requests to stop into a flag.
//!
//! A hang-up is left alone, so that `nohup` works. Any signal that is not caught is a kill, which a bake survives too.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::console::note;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Makes a write past `ulimit -f` fail with a message, like one to a full disk.
pub fn survive_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// A flag that Ctrl-C or `SIGTERM` sets. A second Ctrl-C ends the process.
pub fn stop_flag() -> Arc<AtomicBool> {
    let stop = Arc::new(AtomicBool::new(false));
    let _ = flag::register_conditional_shutdown(SIGINT, 1, Arc::clone(&stop));
    // `timeout` and job schedulers send SIGTERM to both a process and its group, so a second one means nothing.
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register(signal, Arc::clone(&stop));
    }
    // A handler may not print, and a frame may take minutes.
    let watched = Arc::clone(&stop);
    let _ = thread::Builder::new().spawn(move || {
        while !watched.load(Ordering::Relaxed) {
            thread::sleep(POLL_INTERVAL);
        }
        note("\nstopping after this frame; press Ctrl-C again to stop at once");
    });
    stop
}
