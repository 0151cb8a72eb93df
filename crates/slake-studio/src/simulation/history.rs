//! The frames that can be scrubbed through.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::frame::Frame;

/// The latest frames of a run, without gaps. Beyond its cap, it forgets the oldest.
pub struct History {
    frames: VecDeque<Arc<Frame>>,
    /// What each frame brought in, with what it has kept of those that it replaced.
    sizes: VecDeque<usize>,
    bytes: usize,
    cap: usize,
}

impl History {
    /// In bytes.
    pub const CAP: usize = 512 << 20;

    pub fn new(cap: usize) -> Self {
        Self { frames: VecDeque::new(), sizes: VecDeque::new(), bytes: 0, cap }
    }

    /// Adds the next frame, or replaces the last one.
    pub fn push(&mut self, frame: Arc<Frame>) {
        let mut size = frame.bytes;
        if self.frames.pop_back_if(|last| last.number == frame.number).is_some() {
            let replaced = self.sizes.pop_back().unwrap_or_default();
            self.bytes -= replaced;
            size = size.max(replaced);
        }
        self.bytes += size;
        self.sizes.push_back(size);
        self.frames.push_back(frame);
        while self.bytes > self.cap && self.frames.len() > 1 {
            self.frames.pop_front();
            self.bytes -= self.sizes.pop_front().unwrap_or_default();
        }
    }

    pub fn forget_after(&mut self, number: u32) {
        while self.frames.pop_back_if(|last| last.number > number).is_some() {
            self.bytes -= self.sizes.pop_back().unwrap_or_default();
        }
    }

    /// The frame that is nearest to this `number`.
    pub fn at(&self, number: u32) -> Option<&Arc<Frame>> {
        self.frames.get(number.saturating_sub(self.frames.front()?.number) as usize).or(self.frames.back())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_latest_frames_that_fit_and_always_one() {
        let mut history = History::new(1000);
        let span = |history: &History| [0, u32::MAX].map(|number| history.at(number).unwrap().number);
        for number in (0..50).flat_map(|number| [number; 2]) {
            history.push(Arc::new(Frame { number, bytes: 100, ..Frame::default() }));
        }
        assert_eq!((span(&history), history.at(43).unwrap().number, history.bytes()), ([40, 49], 43, 1000));
        history.push(Arc::new(Frame { number: 50, bytes: 5000, ..Frame::default() }));
        assert_eq!(span(&history), [50, 50]);
    }
}
