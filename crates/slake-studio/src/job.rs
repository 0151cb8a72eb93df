//! Work that the window must not wait for.

use std::thread::JoinHandle;

/// A result on its way from another thread. Dropping it leaves the thread to finish unheard.
pub struct Job<T>(Option<JoinHandle<T>>);

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Some(std::thread::spawn(work)))
    }

    /// The result, once.
    pub fn poll(&mut self) -> Option<T> {
        self.0.take_if(|thread| thread.is_finished())?.join().ok()
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }
}

impl<T> Default for Job<T> {
    fn default() -> Self {
        Self(None)
    }
}
