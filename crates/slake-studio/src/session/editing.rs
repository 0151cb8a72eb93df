//! Changes the draft, takes changes back, and lets the run follow them where it can.

use std::path::Path;

use slake::Scene;
use slake::scene::Action;
use slake::schema::Value;

use super::{Direction, Session};
use crate::document::Change;
use crate::draft::{Draft, Edit, PlacedPins, Placement, joints, keys, outline, regions};
use crate::simulation::Request;

impl Session {
    /// Whether the draft has edits that the run lacks.
    pub fn is_ahead(&self) -> bool {
        !self.draft.document.says_the_same(&self.built)
    }

    fn set_draft(&mut self, draft: Draft) {
        (self.draft, self.focus) = (draft, None);
        // It is an index among borders that may be others now.
        self.toolbox.border = None;
        if self.draft.written(&self.toolbox.selected).is_none() && !outline::SETTINGS.contains(&&*self.toolbox.selected)
        {
            self.select("world".into());
        }
    }

    /// What gives a `key` this `value`. One that has keys gets another at the playhead.
    pub fn setting(&self, key: &str, value: Value) -> Edit {
        match (key.strip_suffix(".name").filter(|object| object.split('.').count() == 2), &value) {
            (Some(object), Value::Text(name)) => outline::rename(&self.draft, object, name),
            _ if self.draft.has_keys(key) && !matches!(value, Value::Text(_)) && !keys::is_keyed(&value) => {
                keys::set(&self.draft, key, self.time(), value)
            }
            _ => Edit::set(key, value),
        }
    }

    pub fn edit(&mut self, Edit { label, changes, selects }: Edit) -> Result<(), String> {
        let mut draft = self.draft.changed(&changes)?;
        let carried = self.carried(&draft, &changes);
        if !carried.is_empty() {
            draft = draft.changed(&carried)?;
        }
        if !changes.is_empty() && !draft.document.says_the_same(&self.draft.document) {
            if let Some(requests) = self.live_requests(&changes) {
                let is_keyed = changes.iter().any(|it| matches!(it, Change::Set(_, value) if keys::is_keyed(value)));
                self.touch_run(&label);
                requests.into_iter().for_each(|request| self.simulation.request(request));
                self.built = draft.document.clone();
                if is_keyed {
                    self.state.keyed_at = self.frame().min(self.run.latest.number);
                    self.play(false);
                }
            } else {
                self.undo.record(&label, &self.draft.document, None);
            }
            self.set_draft(draft);
        }
        selects.into_iter().for_each(|object| self.select(object));
        Ok(())
    }

    /// Keeps the pins, lines and joints of each body that some `changes` have moved on that body, in the `new` draft.
    fn carried(&self, new: &Draft, changes: &[Change]) -> Vec<Change> {
        let mut moved = Vec::from_iter(changes.iter().filter_map(|change| {
            let (Change::Set(key, _) | Change::Remove(key)) = change else { return None };
            key.rsplit_once('.').filter(|it| ["position", "rotation", "scale"].contains(&it.1)).map(|it| it.0)
        }));
        moved.dedup();
        let carry = |body: &str| {
            let (from, to) = (Placement::of(&self.draft.scene, body)?, Placement::of(&new.scene, body)?);
            let own = if self.layout.is_current { self.layout.own(body) } else { Vec::new() };
            let (draft, way) = (&self.draft, [from, to]);
            (from != to).then(|| [regions::carried(draft, body, way, &own), joints::carried(draft, body, way)].concat())
        };
        moved.into_iter().filter_map(carry).flatten().collect()
    }

    /// What makes some `changes` in the run, if that is in view and can follow them all.
    fn live_requests(&self, changes: &[Change]) -> Option<Vec<Request>> {
        if self.shows_start || !self.can_be_handled() {
            return None;
        }
        let mut scene = Scene::clone(&self.run.scene);
        let request = |change: &Change| {
            let Change::Set(key, value) = change else { return None };
            let request = Request::edit(key, value.clone());
            let Request::Edit(action) = &request else { return None };
            Action::from_value(action)
                .and_then(|action| scene.replay(slake::scene::Edit::Apply(action), [self.run.latest.number.into(); 2]))
                .ok()?;
            Some(request)
        };
        changes.iter().map(request).collect()
    }

    /// Undoes or redoes a step, and returns its label.
    pub fn retrace(&mut self, direction: Direction) -> Result<String, String> {
        let step = self.undo.next(direction).ok_or("There is no step to take")?;
        let draft = Draft::new(self.draft.document.with_text_of(&step.document))?;
        let step = self.undo.swap(direction, &self.draft.document, &self.state).expect("it has just been seen");
        if let Some((bookmark, state)) = step.run {
            self.play(false);
            self.simulation.request(Request::Swap(bookmark));
            (self.built, self.state) = (draft.document.clone(), state);
            self.playhead = self.playhead.filter(|_| self.shows_start);
        }
        self.set_draft(draft);
        Ok(step.label)
    }

    /// Goes back to the text that the run is true to. The edits since can be redone.
    pub fn roll_back(&mut self) {
        if let Some((direction, steps)) = self.undo.find(&self.built).filter(|_| self.is_ahead()) {
            (0..steps).for_each(|_| drop(self.retrace(direction)));
        }
        let draft = self.is_ahead().then(|| Draft::new(self.draft.document.with_text_of(&self.built)));
        draft.into_iter().flatten().for_each(|draft| self.set_draft(draft));
    }

    /// Takes the text that its file now has, as a step that can be undone.
    pub fn reload(&mut self, draft: Draft) {
        self.undo.close();
        self.undo.record("Reload", &self.draft.document, None);
        self.undo.close();
        self.set_draft(draft);
    }

    /// For a draft that is not ahead.
    pub fn save_as(&mut self, path: &Path) -> Result<(), String> {
        let (old, inputs) = (self.draft.document.clone(), &self.inputs);
        let saved = Draft::new(old.saved_as(path, inputs)?)?;
        if saved.document.path != old.path || !old.is_on_disk {
            // Earlier texts must find their files from the new folder too.
            for document in self.undo.documents() {
                *document = old.with_text_of(document).moved_to(path, inputs).unwrap_or_else(|_| document.clone());
            }
            let whole = inputs.iter().filter_map(|input| std::path::absolute(input).ok());
            self.inputs = Vec::from_iter(whole);
        }
        self.built = saved.document.clone();
        self.set_draft(saved);
        Ok(())
    }

    /// Keeps the pins that are set in the scene's text, so that they outlast a reset and are saved with it.
    pub(super) fn write_pins(&mut self) -> Result<(), String> {
        let pins = PlacedPins::of(&self.toolbox.pins, &self.run.latest, &self.draft);
        if pins != self.state.pins && !self.is_ahead() {
            let draft = self.draft.changed(&pins.replacing(&self.state.pins, &self.draft))?;
            (self.built, self.state.pins) = (draft.document.clone(), pins);
            self.set_draft(draft);
        }
        Ok(())
    }
}
