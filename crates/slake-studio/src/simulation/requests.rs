//! What the window asks of a world, in a queue that keeps a fast pointer from swamping a slow simulation.

use std::collections::VecDeque;

use slake::World;
use slake::schema::Value;

use crate::camera::Ray;
use crate::document::Take;

pub const REPEAT_FRAMES: u32 = 3;

/// Work that needs the world and its take.
pub type Task = Box<dyn FnOnce(&World, &Take) + Send>;

pub enum Request {
    /// An action, as a `[[command]]` has it.
    Act(Value),
    /// One that the scene's text has too, so it is kept when the run goes back.
    Edit(Value),
    /// Cuts the cloth and the soft bodies that a stroke of rays meets, as it lies by then.
    Cut(Vec<Ray>),
    /// Does this action every [`REPEAT_FRAMES`], until another or none takes its place. So a stream has no gaps,
    /// however seldom the window is drawn.
    Repeat(Option<Value>),
    /// Holds back later requests for so many frames, unless the world is paused.
    Wait(u32),
    /// Starts the clock at once, if it has stopped.
    Play,
    /// Remembers the present moment of the run under this number.
    Bookmark(u32),
    /// Goes to the moment of this number, and remembers the present one in its place.
    Swap(u32),
    /// Goes back to this frame, and forgets what was done after it.
    GoBack(u32),
    Run(Task),
}

impl Request {
    pub fn act<const N: usize>(action: &str, entries: [(&str, Value); N]) -> Self {
        Self::Act(Value::table([(action, Value::table(entries))]))
    }

    pub fn set(key: &str, value: Value) -> Self {
        Self::act("set", [("key", key.into()), ("value", value)])
    }

    /// The same, of a key that has been set in the scene's text.
    pub fn edit(key: &str, value: Value) -> Self {
        Self::Edit(Value::table([("set", Value::table([("key", key.into()), ("value", value)]))]))
    }

    /// What it steers, if a later request for the same makes it needless.
    fn subject(&self) -> Option<(&str, &Value)> {
        let (Self::Act(action) | Self::Edit(action)) = self else { return None };
        let subject = |(name, key)| Some((name, action.get(name)?.get(key)?));
        [("drag", "hand"), ("move", "name"), ("set", "key")].into_iter().find_map(subject)
    }
}

#[derive(Default)]
pub struct Queue(VecDeque<Request>);

impl Queue {
    pub fn push(&mut self, request: Request) {
        self.0.pop_back_if(|last| request.subject().is_some() && last.subject() == request.subject());
        self.0.push_back(request);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next request to do before the coming step. Once it has given `None`, that step is taken to follow.
    pub fn pop(&mut self, is_running: bool) -> Option<Request> {
        if let Some(Request::Wait(frames @ 1..)) = self.0.front_mut().filter(|_| is_running) {
            *frames -= 1;
            return None;
        }
        self.0.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;
    use crate::document::rounded;

    #[test]
    fn only_the_last_drag_of_a_frame_is_made_and_a_release_waits_for_it() {
        let drag = |hand: f64, x| Request::act("drag", [("hand", hand.into()), ("to", rounded(DVec3::X * x))]);
        let mut queue = Queue::default();
        let requests = [drag(0.0, 1.0), drag(1.0, 2.0), drag(1.0, 3.0), Request::Wait(1), Request::act("release", [])];
        requests.into_iter().for_each(|request| queue.push(request));
        let mut step = || {
            let action = |request| if let Request::Act(action) = request { Some(action) } else { None };
            let target = |action: Value| action.get("drag").and_then(|drag| drag.get("to").cloned());
            std::iter::from_fn(|| queue.pop(true)).filter_map(action).map(target).collect::<Vec<_>>()
        };
        assert_eq!(step(), [1.0, 3.0].map(|x| Some((DVec3::X * x).into())));
        assert_eq!(step(), [None]);
    }
}
