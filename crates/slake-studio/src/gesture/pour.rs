//! Pours so that the liquid lands under the pointer.

use glam::{DVec2, DVec3};
use slake::schema::Value;

use super::{Gesture, GestureContext};
use crate::document::rounded;
use crate::pick::Hit;
use crate::simulation::{REPEAT_FRAMES, Request};

/// How far the liquid falls, in half heights of the picture.
const FALL: f64 = 0.3;

struct Stream {
    place: DVec2,
    /// The frame at which it was last aimed.
    aimed: u32,
}

pub fn press(context: &mut GestureContext, place: DVec2) -> Box<dyn Gesture> {
    let mut stream = Stream { place, aimed: 0 };
    stream.aim(context);
    context.outcome.requests.push(Request::Play);
    Box::new(stream)
}

impl Gesture for Stream {
    fn follow(&mut self, _: &mut GestureContext, place: DVec2) {
        self.place = place;
    }

    fn tick(&mut self, context: &mut GestureContext) {
        if context.frame.number != self.aimed {
            self.aim(context);
        }
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        context.outcome.requests.push(Request::Repeat(None));
    }
}

impl Stream {
    fn aim(&mut self, context: &mut GestureContext) {
        self.aimed = context.frame.number;
        let (camera, world, hit) = (context.camera, &context.scene.world, context.hit(self.place));
        let target = hit.map_or_else(|| camera.beside(camera.target, self.place), |hit| hit.point);
        // It starts off to the side of what is steep, and is thrown just hard enough to get there.
        let side = hit.map(normal).map_or(DVec3::ZERO, |it| (it * it.dot(camera.back()).signum()).with_y(0.0));
        let (gravity, fall) = (world.gravity.at(context.frame.time), FALL * camera.reach());
        let (path, flight) = ((DVec3::Y + 0.6 * side) * -fall, (2.0 * fall / gravity.length().max(1.0)).sqrt());
        let duration = f64::from(REPEAT_FRAMES) / world.fps;
        let pour = [
            ("liquid", context.toolbox.liquid.into()),
            ("position", rounded(target - path)),
            ("velocity", rounded(path / flight - gravity * flight / 2.0)),
            ("volume", ((1e4 * context.toolbox.flow * duration).ceil() / 1e10).into()),
            ("duration", duration.into()),
        ];
        context.outcome.requests.push(Request::Repeat(Some(Value::table([("pour", Value::table(pour))]))));
    }
}

fn normal(hit: Hit) -> DVec3 {
    let positions = hit.model.positions();
    let [a, b, c] = hit.model.faces.triangles[hit.triangle].map(|vertex| positions[vertex as usize]);
    (b - a).cross(c - a).normalize_or_zero().as_dvec3()
}
