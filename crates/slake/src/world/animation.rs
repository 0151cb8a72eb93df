//! Bodies that follow the animation in their own mesh file.
//!
//! Such a body is built as its file poses it when it enters the world. A *driver*, which is a collider of the same file
//! that nothing meets, plays the animation, and the body's pins follow that. Drivers come after the scene's colliders.

use super::World;
use crate::dynamics::Birth;
use crate::input::AnimatedMesh;
use crate::scene::{BodyTable, Collider, Follow, MeshShape, NewBody, Shape};
use crate::schema::{SceneError, Within};

impl World {
    /// If the body of this `number` asks for its file's animation, its table as it is posed at `time` in s, and that
    /// animation at a scale of 1 unless it is held. Errors and `warnings` are relative to its table.
    pub(super) fn animate(
        &mut self,
        (number, birth): (usize, &mut Birth),
        time: f64,
        warnings: &mut Vec<SceneError>,
    ) -> Result<Option<(NewBody, Option<AnimatedMesh>)>, SceneError> {
        let is_asked = |shape: &Shape| matches!(shape, Shape::Mesh(MeshShape { animation: Some(_), .. }));
        let mut body: NewBody = match self.scene.body_table(number) {
            BodyTable::Cloth(cloth) if is_asked(&cloth.shape) => cloth.clone().into(),
            BodyTable::Soft(soft) if is_asked(&soft.shape) => soft.clone().into(),
            _ => return Ok(None),
        };
        let (name, shape, pins, (scale, rotation, position)) = match &mut body {
            NewBody::Cloth(it) => (&it.name, &mut it.shape, &mut it.pin, (it.scale, it.rotation, it.position)),
            NewBody::Soft(it) => (&it.name, &mut it.shape, &mut it.pin, (it.scale, it.rotation, it.position)),
            NewBody::Clay(_) | NewBody::Rigid(_) | NewBody::Rod(_) => return Ok(None),
        };
        let (Shape::Mesh(file), follow) = (shape.clone(), Follow::own_animation(name)) else { return Ok(None) };
        let whole = Shape::Mesh(MeshShape { object: None, ..file.clone() });
        let animation = AnimatedMesh::new(&whole, 1.0, self.scene.world.fps, &mut |_| ()).within("shape")?;
        let Some(animation) = animation else { return Ok(None) };
        if birth.places.is_empty() {
            animation.place(time, &mut birth.places);
        }
        let moves = animation.moves() || animation.lead_in() > 0.0;
        if moves {
            let (name, (collide, hollow)) = (Some(follow.collider.clone()), (false, true));
            let driver = Collider { name, scale, rotation, position, collide, hollow, ..Collider::new(shape.clone()) };
            let known = self.collider_index(&follow.collider);
            let index = known.unwrap_or(self.colliders.len());
            let (collider, proxy) = self.build_collider(index, &driver, &mut |it| warnings.push(it))?;
            self.colliders.splice(index..index + usize::from(known.is_some()), [collider]);
            self.proxies.splice(index..index + usize::from(known.is_some()), [proxy]);
            pins.iter_mut().for_each(|pin| _ = pin.follow.get_or_insert_with(|| follow.clone()));
        }
        *shape = Shape::Mesh(file.posed(&birth.places).within("shape")?);
        Ok(Some((body, moves.then_some(animation))))
    }
}
