//! Hands input to egui at a pace that it can follow.
//!
//! egui finds what was clicked among the widgets of the picture before. When pictures are slow, as they are for a heavy
//! scene, several clicks and keys come in for one, and all but the first would meet a window that is no longer there.
//! So each press and release gets a picture of its own, and each command ends one.

use std::collections::VecDeque;

use eframe::egui::{Event, Key};

#[derive(Default)]
pub struct Pacer(VecDeque<Event>);

fn is_command(event: &Event) -> bool {
    const MODIFIERS: [Key; 6] =
        [Key::ShiftLeft, Key::ShiftRight, Key::ControlLeft, Key::ControlRight, Key::AltLeft, Key::AltRight];
    matches!(event, Event::Key { key, pressed: true, repeat: false, .. } if !MODIFIERS.contains(key))
}

impl Pacer {
    /// Leaves in `events` those for the coming picture, and returns whether any must wait for a later one.
    pub fn pace(&mut self, events: &mut Vec<Event>) -> bool {
        self.0.extend(events.drain(..));
        let is_click = |event: &Event| matches!(event, Event::PointerButton { .. });
        while let Some(event) = self.0.pop_front_if(|event| events.is_empty() || !is_click(event)) {
            let is_typed = matches!(self.0.front(), Some(Event::Text(_)));
            let is_last = is_click(&event) || is_command(&event) && !is_typed;
            events.push(event);
            if is_last {
                break;
            }
        }
        !self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use eframe::egui::{PointerButton, Pos2};

    use super::*;

    #[test]
    fn clicks_and_commands_are_spread_over_pictures_in_their_order_and_typing_is_not() {
        let (pos, modifiers) = (Pos2::ZERO, Default::default());
        let click = |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers };
        let key = |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        let typed = vec![key(Key::A), Event::Text("a".into()), key(Key::Enter)];
        let pictures =
            [vec![Event::PointerMoved(pos); 2], vec![click(true)], vec![click(false)], typed, vec![key(Key::Escape)]];
        let (mut pacer, mut events) = (Pacer::default(), pictures.concat());
        for (index, picture) in pictures.iter().enumerate() {
            assert_eq!(pacer.pace(&mut events), index + 1 < pictures.len());
            assert_eq!(&std::mem::take(&mut events), picture);
        }
    }
}
