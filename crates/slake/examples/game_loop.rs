//! A game's loop. A caped character runs, throws balls ahead, and is pushed back by the crates that it runs into.
//!
//! The game owns the character: it poses its bones, and reads the force on it. slake owns the cape, the balls and the
//! crates. `cargo run --release --example game_loop` plays four seconds, and draws each half of one from the side.

use std::collections::VecDeque;
use std::error::Error;
use std::f64::consts::TAU;

use slake::scene::{Cloth, Collider, Follow, Pin, Quality, Region, Rigid, Scene, Shape};
use slake::{Bone, DAffine3, DVec3, Mesh, World};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Of the character, in kg.
const MASS: f64 = 70.0;
/// The speed that it wants, in m/s, and the most that its legs accelerate it with, in m/s².
const PACE: f64 = 3.0;
const EFFORT: f64 = 6.0;
/// Two steps, in m.
const STRIDE: f64 = 2.4;
/// It throws a ball this often, in s, and so many stay in the world.
const THROWS: f64 = 0.5;
const BALLS: usize = 3;

/// Adds an egg to a `mesh`, with its middle and its radii in m.
fn add_egg(mesh: &mut Mesh, middle: DVec3, radii: DVec3) {
    let (first, [rings, sides]) = (mesh.positions.len() as u32, [8, 10]);
    for (ring, side) in (0..=rings).flat_map(|ring| (0..sides).map(move |side| (ring, side))) {
        let (across, up) = (TAU / 2.0 * f64::from(ring) / f64::from(rings)).sin_cos();
        let (z, x) = (TAU * f64::from(side) / f64::from(sides)).sin_cos();
        mesh.positions.push(middle + radii * DVec3::new(across * x, up, across * z));
        if ring < rings {
            let [a, b] = [side, (side + 1) % sides].map(|side| first + ring * sides + side);
            mesh.triangles.extend([[a, b, b + sides], [a, b + sides, a + sides]]);
        }
    }
}

/// A trunk with a head, and two legs. It faces along X.
fn figure() -> Mesh {
    let bone = |name, parent, z| Bone::new(name, parent, DAffine3::from_translation(DVec3::new(0.0, 0.9, z)));
    let bones = [bone("trunk", None, 0.0), bone("left", Some(0), -0.1), bone("right", Some(0), 0.1)];
    let leg = |bone, z| (bone, [0.0, 0.48, z], [0.08, 0.46, 0.08]);
    let parts = [(0, [0.0, 1.15, 0.0], [0.13, 0.38, 0.2]), (0, [0.0, 1.63, 0.0], [0.11; 3]), leg(1, -0.1), leg(2, 0.1)];
    let (mut mesh, mut weights) = (Mesh::default(), Vec::new());
    for (bone, middle, radii) in parts {
        add_egg(&mut mesh, middle.into(), radii.into());
        weights.resize(mesh.positions.len(), [(bone, 1.0)]);
    }
    mesh.with_bones(&bones, &weights)
}

/// With so many `crates` in the way.
fn level(crates: u32) -> Scene {
    let mut hero = Collider::new(Shape::mesh(figure()));
    (hero.name, hero.posed) = (Some("hero".into()), true);
    let mut cape = Cloth::new("cape", Shape::sheet([0.9, 0.5], [18, 10]));
    (cape.position, cape.rotation.z) = (DVec3::new(-0.15, 1.0, 0.0), 90.0);
    let mut collar = Pin::new(Region::between([-1.0, 1.44, -0.16], [1.0, 2.0, 0.16]));
    collar.follow = Some(Follow::bone("hero", "trunk"));
    cape.pin.push(collar);

    let mut scene = Scene::default();
    scene.world.quality = Quality::Fast;
    (scene.collider, scene.cloth) = (vec![Collider::new(Shape::Plane), hero], vec![cape]);
    for level in 0..crates {
        let mut obstacle = Rigid::new(format!("crate {level}"), Shape::cuboid([0.7; 3]));
        (obstacle.mass, obstacle.position) = (Some(30.0), DVec3::new(5.0, 0.35 + 0.7 * f64::from(level), 0.0));
        scene.rigid.push(obstacle);
    }
    scene
}

struct Game {
    world: World,
    /// The character's bones as it stands at the origin.
    rest: Vec<Bone>,
    /// Along X, in m and in m/s.
    position: f64,
    speed: f64,
    /// The names of the balls, oldest first, and how many have been thrown.
    balls: VecDeque<String>,
    thrown: u32,
}

impl Game {
    fn new(crates: u32) -> Result<Self> {
        let world = World::new(level(crates))?;
        Ok(Self { rest: world.bones("hero")?, world, position: 0.0, speed: 0.0, balls: VecDeque::new(), thrown: 0 })
    }

    /// One pass of the loop, which has taken `dt` seconds.
    fn update(&mut self, dt: f64) -> Result {
        self.speed += (PACE - self.speed).clamp(-EFFORT * dt, EFFORT * dt);
        self.position += self.speed * dt;
        let swing = 0.5 * (TAU * self.position / STRIDE).sin();
        let pose = |(bone, angle): (&Bone, f64)| {
            DAffine3::from_translation(DVec3::X * self.position) * bone.pose * DAffine3::from_rotation_z(angle)
        };
        self.world.pose_bones("hero", &Vec::from_iter(self.rest.iter().zip([0.0, swing, -swing]).map(pose)))?;
        self.world.step_by(dt)?;
        self.speed += self.world.force("hero")?.force.x / MASS * dt;
        if self.world.time() > THROWS * f64::from(self.thrown) { self.throw() } else { Ok(()) }
    }

    /// Throws a ball, unless something stands close in its way.
    fn throw(&mut self) -> Result {
        let (hand, way) = (DVec3::new(self.position + 0.3, 1.3, 0.3), DVec3::new(1.0, 0.4, 0.1));
        if self.world.cast_ray(hand, way, &["hero", "cape"])?.is_some_and(|hit| hit.distance < 0.5) {
            return Ok(());
        }
        let mut ball = Rigid::new(format!("ball {}", self.thrown), Shape::sphere(0.08));
        (ball.position, ball.velocity, ball.mass, ball.bounce) = (hand, way * (self.speed + 3.0), Some(0.4), 0.6);
        self.balls.push_back(ball.name.clone());
        self.world.add(ball)?;
        self.thrown += 1;
        for oldest in self.balls.drain(..self.balls.len().saturating_sub(BALLS)) {
            self.world.remove(&oldest)?;
        }
        Ok(())
    }

    /// Stands for a renderer, which would upload these buffers. It draws the middle of each triangle as a letter.
    fn draw(&self) -> Result<String> {
        let mut screen = [[b' '; 80]; 16];
        for name in ["hero"].into_iter().chain(self.world.scene().body_names()) {
            let buffers = self.world.buffers(name)?;
            for corners in buffers.indices() {
                let mean =
                    |axis: usize| corners.iter().map(|&it| buffers.positions()[it as usize][axis]).sum::<f32>() / 3.0;
                let (column, row) = ((mean(0) - self.position as f32 + 1.5) * 16.0, (2.0 - mean(1)) * 8.0);
                let cell = screen.get_mut(row as usize).and_then(|row| row.get_mut(column as usize));
                cell.into_iter().for_each(|cell| *cell = if name == "cape" { b'~' } else { name.as_bytes()[0] });
            }
        }
        Ok(screen.map(|row| String::from_utf8_lossy(&row).trim_end().to_owned()).join("\n"))
    }
}

/// Stands for the clock, in s: frames of a game are never quite alike.
fn frame_time(frame: u32) -> f64 {
    (1.0 + 0.3 * f64::from(frame).sin()) / 60.0
}

fn main() -> Result {
    let mut game = Game::new(2)?;
    for frame in 1..=240 {
        game.update(frame_time(frame))?;
        if frame % 30 == 0 {
            println!("{}\n{:.1} s: at {:.1} m, {:.1} m/s", game.draw()?, game.world.time(), game.position, game.speed);
        }
    }
    Ok(())
}

#[test]
fn the_cape_trails_balls_come_and_go_and_crates_slow_the_runner() -> Result {
    let mut ends = Vec::new();
    for crates in [0, 2] {
        let mut game = Game::new(crates)?;
        (1..=160).try_for_each(|frame| game.update(frame_time(frame)))?;
        let behind = Vec::from_iter(game.world.points("cape")?.iter().map(|point| game.position - point.x));
        assert!(behind.iter().all(|it| (-0.3..1.2).contains(it)) && game.world.statuses()[0].pieces == 1);
        assert!(crates > 0 || behind.iter().any(|&it| it > 0.6));
        assert!(game.thrown > 3 && game.world.scene().rigid.len() == BALLS + crates as usize);
        assert!(["h", "~", "b"].iter().all(|letter| game.draw().is_ok_and(|screen| screen.contains(letter))));
        assert!(crates == 0 || game.world.force("crate 0")?.center.x > 5.3);
        ends.push(game.position);
    }
    assert!(ends[0] > 6.5 && ends[1] < ends[0] - 0.5, "{ends:?}");
    Ok(())
}
