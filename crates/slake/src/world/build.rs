//! How a world is built from its scene.

use glam::DVec3;

use super::{Options, World, warnings};
use crate::bodies::clay::{ClayBody, Executor, Tools};
use crate::bodies::cloth::{ClothBody, PatternPieces};
use crate::bodies::rigid::RigidBody;
use crate::bodies::rod::RodBody;
use crate::bodies::soft::{MAX_CELLS, SoftBody};
use crate::colliders::PlacedCollider;
use crate::collision::{Proxy, SurfaceId};
use crate::compute::{SimdWidth, ThreadPool};
use crate::constraints::{BorderChain, Seam, attach, reattach, sew};
use crate::dynamics::{Birth, Body, BodySlot, BuildContext, Signature, Wind};
use crate::input::InputMesh;
use crate::report::BodyId;
use crate::scene::{Action, Attach, BodyTable, Collider, Kind, NewBody, Rod, Scene};
use crate::schema::{SceneError, Within};

/// The most triangles that the bodies of a scene may have, and the most cells their lattices.
pub(super) const LIMITS: [usize; 2] = [slake_geometry::MAX_TRIANGLES, MAX_CELLS];

/// What a world knows before its bodies are built.
pub(super) struct Roster {
    pub origin: DVec3,
    pub bodies: Vec<(BodyId, Birth)>,
}

impl Roster {
    /// For a `scene` whose bodies are all new.
    pub fn new(scene: &Scene) -> Self {
        let places = scene.cloth.iter().map(|it| it.position).chain(scene.clay.iter().map(|it| it.position));
        let births = scene.bodies().map(|(_, index, _)| Birth { seed: index as u32, ..Birth::default() });
        let places = places.chain(scene.soft.iter().map(|it| it.position));
        let places = places.chain(scene.rigid.iter().map(|it| it.position));
        let origin = places.chain(scene.rod.iter().map(Rod::first_point)).next().unwrap_or_default();
        Self { origin, bodies: (0..).map(BodyId).zip(births).collect() }
    }
}

impl World {
    /// From a valid scene, and the roster of its bodies.
    pub(super) fn build(scene: Scene, options: Options, Roster { origin, bodies }: Roster) -> Result<Self, SceneError> {
        let hands = scene.command.iter().map(|it| if let Action::Grab(grab) = &it.action { grab.hand + 1 } else { 0 });
        let mut world = Self {
            frame: 0,
            preroll: 0,
            drift: Default::default(),
            frame_length: 1.0,
            frame_settings: Default::default(),
            first_top_of_wearers: None,
            commands_done: Vec::new(),
            commands_run: 0,
            next_hand: hands.max().unwrap_or(0),
            bodies: Vec::new(),
            next_id: bodies.len() as u32,
            seams: Vec::new(),
            tools: Tools::default(),
            colliders: Vec::new(),
            proxies: Vec::new(),
            origin,
            liquid: None,
            is_wet: false,
            removed: Default::default(),
            wind: Wind::new(&scene.air, scene.world.seed),
            substeps: 0,
            diagnostics: Vec::new(),
            events: Vec::new(),
            warnings: warnings::about_scene(&scene),
            pool: ThreadPool::new(options.threads.get()),
            simd: SimdWidth::new(options.simd),
            measures: options.forces,
            shown: Vec::new(),
            scene,
        };
        world.pool.share().install(|| world.build_colliders().and_then(|()| world.build_bodies(bodies)))?;
        world.tools = Tools::new(&world.scene, &mut world.pool, &mut world.warnings)?;
        world.forget_buffers();
        Ok(world)
    }

    fn build_colliders(&mut self) -> Result<(), SceneError> {
        for (index, table) in self.scene.collider.clone().iter().enumerate() {
            let mut warnings = Vec::new();
            let built = self.build_collider(index, table, &mut |warning| warnings.push(warning));
            let (collider, proxy) = built.within(index).within("collider")?;
            self.colliders.push(collider);
            self.proxies.push(proxy);
            self.warnings.extend(warnings.into_iter().map(|warning| warning.within(index).within("collider")));
        }
        Ok(())
    }

    /// The collider of a `table` for this `index`, and its proxy.
    pub(super) fn build_collider(
        &mut self,
        index: usize,
        table: &Collider,
        warn: &mut dyn FnMut(SceneError),
    ) -> Result<(PlacedCollider, Proxy), SceneError> {
        let (collider, earliest) = (PlacedCollider::new(table, &self.scene.world, warn)?, self.scene.earliest());
        let mut proxy = Proxy::new(SurfaceId::Collider(index as u32), &collider.mesh(), self.origin, &mut self.pool);
        proxy.set_properties(collider.properties(0.0));
        proxy.load(|first, states| collider.read([earliest; 2], first, states), |_, _, now| now, 0.0, &mut self.pool);
        proxy.refit(&mut self.pool);
        Ok((collider, proxy))
    }

    /// Builds the scene's bodies, and sews its seams.
    fn build_bodies(&mut self, roster: Vec<(BodyId, Birth)>) -> Result<(), SceneError> {
        let (seams, mut room) = (self.scene.seam.clone(), self.room());
        let mut borders: Vec<_> = seams.iter().flat_map(|it| [(&it.from, None), (&it.to, None)]).collect();
        let attaches = self.scene.attach.clone();
        let mut tied = vec![Ok(Vec::new()); attaches.len()];
        for (number, (id, birth)) in roster.into_iter().enumerate() {
            let name = self.scene.body(number).2.to_owned();
            let mut on_mesh = |input: &InputMesh| {
                for (border, chain) in borders.iter_mut().filter(|(border, _)| border.cloth == name) {
                    *chain = Some(BorderChain::new(id, input, &border.region).within("region"));
                }
                for (attach, places) in attaches.iter().zip(&mut tied).filter(|(attach, _)| attach.body == name) {
                    *places = input.places_in(attach.region.as_ref()).within("region");
                }
            };
            let (slot, warnings) = self.build_body(number, (id, birth), &mut room, &mut on_mesh)?;
            self.bodies.push(slot);
            self.warnings.extend(warnings);
        }
        let earliest = self.scene.earliest();
        let mut chains = borders.into_iter().map(|(border, chain)| {
            self.scene.find(&[Kind::Cloth], &border.cloth).within("cloth")?;
            chain.expect("each cloth has shown its mesh")
        });
        for (index, seam) in seams.iter().enumerate() {
            let mut next = |key| chains.next().expect("each seam has two borders").within(key);
            let mut sewn = || sew(seam, [&next("from")?, &next("to")?], earliest);
            self.seams.push(sewn().within(index).within("seam")?);
        }
        // This gives clay the mesh that things are attached to.
        self.admit_liquid();
        for (index, (table, places)) in attaches.iter().zip(tied).enumerate() {
            let seam = places.and_then(|places| self.attach(table, &places));
            self.seams.push(seam.within(index).within("attach")?);
        }
        Ok(())
    }

    /// The seam of an `[[attach]]`, whose region has these `places`, in m.
    fn attach(&self, table: &Attach, places: &[DVec3]) -> Result<Seam, SceneError> {
        let find = |name, key| self.find(&Kind::ALL, name).map(|it| &self.bodies[it]).within(key);
        let slots = [find(&table.body, "body")?, find(&table.to, "to")?];
        if !slots[0].body.mesh().is_dynamic() {
            let error = SceneError::new("only cloth, a soft body or a rod can be attached");
            return Err(error.with_help("attach such a body `to` this one, or use a `[[joint]]`").within("body"));
        }
        if slots[0].id == slots[1].id {
            return Err(SceneError::new("a body cannot be attached to itself")
                .with_help("use a `[[seam]]`")
                .within("to"));
        }
        let mut seam = attach(slots.map(|slot| slot.id), &slots.map(BodySlot::mesh_now), places, table.strength);
        seam.revision = slots[1].body.mesh().revision;
        Ok(seam)
    }

    /// Ties the seam at `index`, which is an attachment's, to where its bodies lie now. What has let go stays so.
    pub(super) fn reattach(&mut self, index: usize) {
        let seam = &mut self.seams[index];
        let slots = seam.bodies.map(|id| self.bodies.iter().find(|slot| slot.id == id).expect("a seam has its bodies"));
        reattach(seam, &slots.map(BodySlot::mesh_now));
        seam.revision = slots[1].body.mesh().revision;
    }

    /// Does that for each one whose clay has been sculpted, and so has a new mesh.
    pub(super) fn reattach_to_sculpted_clay(&mut self) {
        for index in self.scene.seam.len()..self.seams.len() {
            let Seam { bodies: [_, to], revision, .. } = self.seams[index];
            if self.bodies.iter().any(|slot| slot.id == to && slot.body.mesh().revision != revision) {
                self.reattach(index);
            }
        }
    }

    /// How many more triangles the bodies may have, and how many more cells their lattices.
    pub(super) fn room(&self) -> [usize; 2] {
        [0, 1].map(|limit| LIMITS[limit].saturating_sub(self.bodies.iter().map(|slot| slot.size[limit]).sum()))
    }

    /// The scene's body of this `number`, and the warnings about it. It takes its size from the `room`.
    pub(super) fn build_body(
        &mut self,
        number: usize,
        (id, mut birth): (BodyId, Birth),
        room: &mut [usize; 2],
        on_mesh: &mut dyn FnMut(&InputMesh),
    ) -> Result<(BodySlot, Vec<SceneError>), SceneError> {
        // The scene's own bodies are there from the start of the pre-roll.
        let start = if birth.is_added { birth.time } else { self.scene.earliest() };
        let mut warnings = Vec::new();
        let posed = self.animate((number, &mut birth), start, &mut warnings);
        let about_body = |error| warnings::about_body(&self.scene, number, error);
        let (posed, animation) = posed.map_err(about_body)?.map_or((None, None), |it| (Some(it.0), it.1));
        let table = posed.as_ref().map_or(self.scene.body_table(number), NewBody::table);
        if let (BodyTable::Cloth(cloth), true) = (table, birth.places.is_empty()) {
            let fit = |pieces| self.fit(cloth, &pieces, start).within("pattern").within("shape");
            let sewn = PatternPieces::of(cloth, room[0]).and_then(|pieces| pieces.map(fit).transpose());
            birth.places = sewn.map_err(about_body)?.unwrap_or_default();
        }
        if let BodyTable::Clay(clay) = table {
            let executor = &mut Executor { pool: &mut self.pool, width: self.simd };
            let mut found =
                birth.clay.unwrap_or_else(|| ClayBody::survey(clay, (&self.scene, &self.colliders, start), executor));
            found.is_sculpted = found.is_sculpted && !birth.is_from_v1 || !self.scene.tool.is_empty();
            birth.clay = Some(found);
        }
        let (colliders, [triangles, cells], pool) = (&self.colliders, *room, &mut self.pool);
        let (attachments, seam, mut signature) = Default::default();
        let mut context = BuildContext {
            id,
            birth: &mut birth,
            start,
            animation,
            is_seamed: self
                .scene
                .seam
                .iter()
                .flat_map(|it| [&it.from, &it.to])
                .any(|it| it.cloth == self.scene.body(number).2),
            colliders,
            triangles,
            cells,
            on_mesh: &mut |input| {
                signature = Signature::new(table, input);
                on_mesh(input);
            },
            attachments,
            seam,
            warnings,
            pool,
        };
        let body: Box<dyn Body> = match table {
            BodyTable::Cloth(cloth) => Box::new(ClothBody::new(cloth, &mut context).map_err(about_body)?),
            BodyTable::Clay(clay) => Box::new(ClayBody::new(clay, &self.scene, &mut context).map_err(about_body)?),
            BodyTable::Soft(soft) => Box::new(SoftBody::new(soft, &mut context).map_err(about_body)?),
            BodyTable::Rigid(rigid) => Box::new(RigidBody::new(rigid, &mut context).map_err(about_body)?),
            BodyTable::Rod(rod) => Box::new(RodBody::new(rod, &mut context).map_err(about_body)?),
        };
        let BuildContext { attachments, seam, warnings, .. } = context;
        let size = [triangles - context.triangles, cells - context.cells];
        *room = [context.triangles, context.cells];
        let (proxy, cache, needs, output, first_tear, is_known_soft, is_known_torn) = Default::default();
        let slot = BodySlot {
            id,
            birth,
            body,
            size,
            signature,
            ignored: Vec::new(),
            attachments,
            seam,
            proxy,
            cache,
            stillness: Default::default(),
            needs,
            immersions: Vec::new(),
            output,
            loads: Default::default(),
            step_loads: None,
            first_tear,
            is_known_soft,
            is_known_torn,
        };
        Ok((slot, warnings.into_iter().map(about_body).collect()))
    }

    /// The body of this `number` as its table now has it, in its present state.
    pub(super) fn rebuild(&mut self, number: usize) -> Result<Box<dyn Body>, SceneError> {
        let (BodySlot { id, birth, .. }, mut room) = (&self.bodies[number], LIMITS);
        let built = self.build_body(number, (*id, birth.clone()), &mut room, &mut |_| ());
        self.place_colliders();
        let mut body = built?.0.body;
        body.restore(&self.bodies[number].body.save(), &mut self.pool).map_err(|_| SceneError::fixed())?;
        Ok(body)
    }
}
