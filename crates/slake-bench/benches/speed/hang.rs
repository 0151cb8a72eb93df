//! The hanging sheet on one thread, against other engines at equal strain.
//!
//! Any engine is quick if its cloth may stretch like rubber. So slake runs first, and each peer gets just the
//! substeps that bring its mean edge strain down to slake's.

use slake::{Scene, World};

use crate::error::Result;
use crate::peers::{self, Missing, Peer, Sheet, Strained, Swing, Tethers};
use crate::scenes;
use crate::scenes::STIFF;
use crate::table::{self, Target};
use crate::timing::{Simulated, Timed, mean, on_threads, simulate, simulate_while};

/// So many times softer than stated is well short of the ten at which slake starts to tether cloth.
const UNTETHERED_SOFTENING: f64 = 4.0;

/// The sheet as stated, which is far stiffer than `fast` can afford, so that slake tethers it.
pub fn stiff() -> Result {
    let candidates = [(peers::jolt(Tethers::ToEveryPin), Target::AtLeast(4.0)), (peers::rapier(), Target::None)];
    compare(&scenes::hang(STIFF)?.scene, Target::AtMost(1.0), candidates)
}

/// With ten times the triangles and the same substeps, through its first swing.
pub fn tenfold() -> Result {
    let scene = scenes::resized_hang(403, World::new(scenes::hang(STIFF)?.scene)?.substeps(), 45)?.scene;
    compare(&scene, Target::None, [(peers::jolt(Tethers::ToEveryPin), Target::None)])
}

/// A sheet that slake softens just as far but leaves without tethers, so that its kernels alone hold the strain down.
pub fn untethered() -> Result {
    let softening = |scene: &Scene| World::new(scene.clone()).map(|world| world.statuses()[0].stretch_softening);
    let stretch = STIFF * UNTETHERED_SOFTENING / softening(&scenes::hang(STIFF)?.scene)?;
    let scene = scenes::hang(stretch)?.scene;
    let candidates = [Tethers::ToEveryPin, Tethers::None].map(|tethers| (peers::jolt(tethers), Target::None));
    compare(&scene, Target::None, candidates)
}

/// Two rounds, in which slake and its candidates take turns.
fn compare<const N: usize>(
    scene: &Scene,
    most_strain: Target,
    candidates: [(Result<Peer, Missing>, Target); N],
) -> Result {
    let sheet = Sheet::of(scene)?;
    let mut strains = Vec::new();
    let mut ours = simulate_while(scene, on_threads(1), |world| {
        strains.push(sheet.strain(&world.surfaces()[0].positions));
        true
    })?;
    let strain = mean(&strains);

    // The peers strain less on alternating diagonals than on the parallel ones of slake's sheet.
    let sheet = Sheet::of(&scenes::with_alternating_diagonals(scene.clone())?)?;
    let (mut present, mut missing) = (Vec::new(), Vec::new());
    for (candidate, target) in candidates {
        match candidate {
            Ok(peer) => present.push((peer.match_strain(&sheet, strain)?, peer, target)),
            Err(peer) => missing.push(peer),
        }
    }
    ours.keep_best(&simulate(scene, on_threads(1))?);
    table::row("mean edge strain", 100.0 * strain, "%", most_strain, &describe(&ours));

    for (mut theirs, peer, target) in present {
        let Swing { strain, substeps } = theirs.outcome;
        theirs.keep_best(&peer.run(&sheet, substeps)?);
        let ms = theirs.mean_ms();
        let detail = format!("{ms:.1} ms a frame at {:.2}% strain, {substeps} substeps", 100.0 * strain);
        table::row(&format!("over {}", peer.name), ms / ours.mean_ms(), "x", target, &detail);
    }
    for Missing { name, remedy } in missing {
        table::remark(&format!("over {name}"), remedy);
    }
    Ok(())
}

fn describe(run: &Timed<Simulated>) -> String {
    format!(
        "{:.1} ms a frame, {} substeps, {:.2} ns a triangle-substep; {:.1}x softer than stated",
        run.mean_ms(),
        run.outcome.substeps,
        run.ns_per_triangle_substep(),
        run.outcome.bodies[0].stretch_softening
    )
}
