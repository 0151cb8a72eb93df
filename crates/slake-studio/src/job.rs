//! Work that the window must not wait for.

use std::thread::JoinHandle;

/// A result on its way from another thread. Dropping it leaves the thread to finish unheard.
pub struct Job<T>(Option<JoinHandle<Result<T, String>>>);

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Self {
        Self(Some(std::thread::spawn(work)))
    }

    /// The result, once. A panic is an error like any other.
    pub fn poll(&mut self) -> Option<Result<T, String>> {
        let outcome = self.0.take_if(|thread| thread.is_finished())?.join();
        Some(
            outcome.unwrap_or_else(|_| Err("a fault of slake's own stopped that; the terminal has the details".into())),
        )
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_told_of() {
        let mut job = Job::<()>::start(|| panic!("on purpose"));
        let outcome = std::iter::from_fn(|| job.is_running().then(|| job.poll())).flatten().next();
        assert!(matches!(outcome, Some(Err(_))));
    }
}
