//! Files that released versions wrote must go on working.
//!
//! Each folder of `tests/released/N` has a scene, a bake of it that was stopped after frame 8, the world as it was saved
//! then, and what that release showed of the world then and at the end. Never renew those files: when a format changes,
//! raise its version, keep reading the old one, and add folders, which `examples/release_fixture.rs` completes.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use serde_json::Value;
use slake::scene::{Cloth, FabricPreset, Stretch};
use slake::{DVec3, Surface, World};
use slake_bake::{Bake, Ending, Existing, Plan, Progress, SceneFile};

use crate::{Files, Project, files_in};

const STOPPED_AT: u32 = 8;

struct Fixture {
    project: Project,
    files: Files,
    scene: SceneFile,
    expected: Value,
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

#[track_caller]
fn assert_near(found: impl Iterator<Item = f64>, expected: &Value, tolerance: impl Fn(f64) -> f64, what: &str) {
    let (found, expected) = (Vec::from_iter(found), numbers(expected));
    assert_eq!(found.len(), expected.len(), "{what}");
    for (found, expected) in found.into_iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance(expected), "{what}: {found}, and not {expected}");
    }
}

/// Of large surfaces, every so many vertices were kept.
fn assert_shows(surface: &Surface, expected: &Value) {
    let (name, stride) = (&surface.name, expected["stride"].as_u64().unwrap() as usize);
    assert_eq!(expected["vertices"], surface.positions.len(), "{name}");
    let corners: Vec<u8> = surface.triangles.as_flattened().iter().flat_map(|vertex| vertex.to_le_bytes()).collect();
    assert_eq!(expected["triangles"], xxhash_rust::xxh3::xxh3_64(&corners), "{name}");
    let positions = surface.positions.iter().step_by(stride).flat_map(DVec3::to_array);
    assert_near(positions, &expected["positions"], |_| 1e-7, name);
    let velocities = surface.velocities.iter().step_by(stride).flat_map(|it| it.as_dvec3().to_array());
    assert_near(velocities, &expected["velocities"], |_| 1e-6, name);
    for (attribute, values) in expected["attributes"].as_object().unwrap() {
        let found = surface.attribute(attribute).unwrap().iter().step_by(stride).map(|&it| it.into());
        assert_near(found, values, |value| 1e-5 * value.abs(), attribute);
    }
}

/// The changelog's way back to the presets of the first release, so that the runs can be compared.
fn give_the_first_fabric(cloth: &mut Cloth) {
    let (warp, weft, shear, bending) = match cloth.material {
        FabricPreset::Cotton => (5000.0, 4000.0, 60.0, 1e-5),
        FabricPreset::Denim => (14000.0, 10000.0, 250.0, 1.2e-4),
        _ => (400.0, 400.0, 120.0, 1e-4),
    };
    cloth.stretch.get_or_insert(Stretch { warp, weft }.into());
    cloth.shear.get_or_insert(shear.into());
    cloth.bending.get_or_insert(bending.into());
    (cloth.poisson, cloth.rip_strength) = (Some(1e-6.into()), Some(0.7.into()));
}

impl Fixture {
    fn new(folder: &str) -> Self {
        let project = Project::new();
        let files = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(folder));
        files.iter().for_each(|(name, bytes)| project.write(name, bytes));
        let mut scene = SceneFile::read(&project.path("scene.toml"), &[]).unwrap();
        scene.scene.cloth.iter_mut().filter(|_| folder.starts_with("1/")).for_each(give_the_first_fabric);
        Self { expected: serde_json::from_slice(&files[Path::new("expected.json")]).unwrap(), project, files, scene }
    }

    /// The physics may be refined, so it need only end near where the release did.
    fn assert_ends_alike(&self, world: &World) {
        let expected = &self.expected["end"];
        for (surface, bounds) in world.surfaces().iter().zip(expected["bounds"].as_array().unwrap()) {
            for (pick, corner) in [DVec3::min, DVec3::max].into_iter().zip(bounds.as_array().unwrap()) {
                let found = surface.positions.iter().copied().reduce(pick).unwrap();
                assert_near(found.to_array().into_iter(), corner, |_| 2e-3, &surface.name);
            }
        }
        let ours = world.ledger();
        assert!((ours.held + ours.free + ours.evaporated + ours.lost - ours.supplied).abs() <= 1e-9 * ours.supplied);
        let theirs = Value::from(vec![expected["held"].clone(), expected["free"].clone()]);
        assert_near([ours.held, ours.free].into_iter(), &theirs, |mass| 0.02 * mass + 1e-4, "liquid");
    }

    fn the_saved_world_opens_whole_and_goes_on(&self) {
        let (scene, options) = (self.scene.scene.clone(), self.project.plan.options);
        let mut world = World::restore(scene, &self.files[Path::new("world")], options).unwrap();
        let (expected, ledger) = (&self.expected["stopped"], world.ledger());
        assert_eq!((world.frame(), world.surfaces().len()), (STOPPED_AT, expected["bodies"].as_array().unwrap().len()));
        world.surfaces().iter().zip(0..).for_each(|(surface, index)| assert_shows(surface, &expected["bodies"][index]));
        let balance = [ledger.supplied, ledger.held, ledger.free, ledger.evaporated, ledger.lost];
        assert_near(balance.into_iter(), &expected["liquid"], |mass| 1e-12 * mass, "liquid");
        (STOPPED_AT..self.scene.scene.frames()).for_each(|_| drop(world.step().unwrap()));
        self.assert_ends_alike(&world);
    }

    fn the_stopped_bake_goes_on(&self) {
        let (frames, stop, before) = (Mutex::new(Vec::new()), AtomicBool::new(false), self.project.report());
        let note = |progress: Progress| {
            if let Progress::Frame(frame, _) = progress {
                frames.lock().unwrap().push(frame);
            }
        };
        let plan = Plan { existing: Existing::Resume, formats: None, ..self.project.plan.clone() };
        let (outcome, world) = Bake::new(&self.scene, &plan, &stop).unwrap().run_keeping_world(&stop, &note).unwrap();
        // A bake that found no checkpoint would start again, and end just as well.
        assert_eq!((frames.into_inner().unwrap()[0], outcome.ending), (STOPPED_AT, Ending::Complete));
        let (report, files) = (self.project.report(), files_in(self.project.folder.path()));
        let [before, after] = [&before, &report].map(|report| report["frames"].as_array().unwrap());
        assert!(after.len() == self.scene.scene.frames() as usize + 1 && after.starts_with(before));
        assert!(!report["warnings"].to_string().contains("left out"), "a command missed");
        let mut baked = self.files.iter().filter(|(name, _)| name.starts_with("out/ply"));
        assert!(baked.all(|(name, bytes)| files[name] == *bytes), "a frame that was baked has changed");
        self.assert_ends_alike(&world);
    }
}

macro_rules! fixtures {
    ($($test:ident: $folder:literal,)*) => {$(
        #[test]
        fn $test() {
            let fixture = Fixture::new($folder);
            fixture.the_saved_world_opens_whole_and_goes_on();
            fixture.the_stopped_bake_goes_on();
        }
    )*};
}

fixtures! {
    commands_of_version_1: "1/commands",
    torn_wet_cloth_of_version_1: "1/torn-wet-cloth",
    seams_of_version_1: "1/seams",
    jelly_of_version_1: "1/jelly",
    sculpted_clay_of_version_1: "1/sculpted-clay",
    cracked_clay_of_version_1: "1/cracked-clay",
    puddle_of_version_1: "1/puddle",
    rigid_bodies_and_a_rod_of_version_2: "2/rigid-and-rod",
    garment_of_version_2: "2/garment",
    soft_bodies_of_version_2: "2/soft",
    wet_clay_of_version_2: "2/wet-clay",
    broken_clay_of_version_2: "2/broken-clay",
    pond_of_version_2: "2/pond",
}
