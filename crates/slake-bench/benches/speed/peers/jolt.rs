//! Jolt Physics, through the driver in the crate's `jolt` folder.
//!
//! Jolt gets its best: edges as stiff as stay stable, dihedral bending of the stated stiffness, and a tether from
//! every vertex to every pin. The driver only hands these numbers to Jolt; `driver.cpp` gives their layout.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};

use slake::{DVec3, Vec3};

use super::block::volume;
use super::{Block, Missing, Peer, Sheet, Swing};
use crate::error::Result;
use crate::scenes;
use crate::timing::Timed;

/// The environment variable that holds the driver's path.
const DRIVER: &str = "SLAKE_JOLT";
/// An edge's compliance, over its ends' summed inverse mass times the substep squared. Stiffer edges jitter, so
/// either more or less gives more strain.
const EDGE_GIVE: f64 = 0.15;

/// Whether Jolt gets long-range attachments.
#[derive(Clone, Copy, PartialEq)]
pub enum Tethers {
    ToEveryPin,
    None,
}

pub fn jolt(tethers: Tethers) -> Result<Peer, Missing> {
    let (name, landmark) = match tethers {
        Tethers::ToEveryPin => ("Jolt", Swing { substeps: 41, strain: 0.0045 }),
        Tethers::None => ("Jolt without tethers", Swing { substeps: 50, strain: 0.0098 }),
    };
    let driver = driver(name)?;
    let engine = move |sheet: &Sheet, substeps| {
        run(&driver, (sheet.frames, sheet.positions.len()), |out| describe(sheet, substeps, tethers, out))
    };
    Ok(Peer { name, landmark, engine: Box::new(engine) })
}

pub fn jolt_with_tetrahedra() -> Result<Peer<Block>, Missing> {
    let (name, landmark) = ("Jolt", Swing { substeps: 28, strain: 3e-4 });
    let driver = driver(name)?;
    let engine = move |block: &Block, substeps| {
        run(&driver, (block.frames, block.positions.len()), |out| describe_block(block, substeps, out))
    };
    Ok(Peer { name, landmark, engine: Box::new(engine) })
}

fn driver(name: &'static str) -> Result<PathBuf, Missing> {
    let remedy = "set SLAKE_JOLT to the path that crates/slake-bench/jolt/build.sh prints";
    std::env::var_os(DRIVER).map(PathBuf::from).ok_or(Missing { name, remedy })
}

fn run(
    driver: &Path,
    (frames, vertices): (u32, usize),
    describe: impl FnOnce(BufWriter<ChildStdin>) -> io::Result<()>,
) -> Result<Timed<Vec<Vec<DVec3>>>> {
    let mut child = Command::new(driver)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("{DRIVER}={driver:?}: {error}"))?;
    let sent = describe(BufWriter::new(child.stdin.take().expect("it is piped")));
    let output = child.wait_with_output()?;
    let numbers: Vec<f32> = bytemuck::pod_collect_to_vec(&output.stdout);
    let numbers_a_frame = 1 + 3 * vertices;
    if !output.status.success() || numbers.len() != numbers_a_frame * frames as usize {
        return Err(format!("the driver did not deliver every frame ({})", output.status).into());
    }
    sent?;
    let point = |xyz: &[f32]| Vec3::from_slice(xyz).as_dvec3();
    let frame = |numbers: &[f32]| (f64::from(numbers[0]), numbers[1..].chunks(3).map(point).collect());
    let (frame_ms, outcome) = numbers.chunks(numbers_a_frame).map(frame).unzip();
    Ok(Timed { frame_ms, outcome })
}

fn describe(sheet: &Sheet, substeps: u32, tethers: Tethers, mut out: impl Write) -> io::Result<()> {
    let inverse_mass = |vertex: u32| match sheet.pins.contains(&vertex) {
        true => 0.0,
        false => f64::from(sheet.masses[vertex as usize]).recip(),
    };
    writeln!(out, "{} {} {substeps}", sheet.frames, sheet.fps)?;
    for (vertex, DVec3 { x, y, z }) in (0..).zip(&sheet.positions) {
        writeln!(out, "vertex {x} {y} {z} {}", inverse_mass(vertex))?;
    }
    let dt = (sheet.fps * f64::from(substeps)).recip();
    for &[a, b] in &sheet.edges {
        writeln!(out, "edge {a} {b} {}", EDGE_GIVE * (inverse_mass(a) + inverse_mass(b)) * dt * dt)?;
    }
    for hinge @ [a, b, c, d] in &sheet.hinges {
        let stiffness = hinge_stiffness(hinge.map(|vertex| sheet.positions[vertex as usize]));
        writeln!(out, "hinge {a} {b} {c} {d} {}", stiffness.recip())?;
    }
    for [pin, vertex] in sheet.tethers().filter(|_| tethers == Tethers::ToEveryPin) {
        writeln!(out, "tether {pin} {vertex}")?;
    }
    out.flush()
}

/// Edges carry the shear, and each tetrahedron keeps its volume.
fn describe_block(block: &Block, substeps: u32, mut out: impl Write) -> io::Result<()> {
    /// Young's modulus along this lattice's axes, over a spring's stiffness per side of a cell.
    const MODULUS: f64 = 2.25;
    let (mut masses, mut edges) = (vec![0.0; block.positions.len()], BTreeSet::new());
    for &corners in &block.tetrahedra {
        for (place, &a) in corners.iter().enumerate() {
            masses[a as usize] += block.density * volume(&block.positions, corners) / 4.0;
            edges.extend(corners[..place].iter().map(|&b| [a.min(b), a.max(b)]));
        }
    }
    writeln!(out, "{} {} {substeps}\nfloor {}", block.frames, block.fps, block.friction)?;
    for (DVec3 { x, y, z }, mass) in block.positions.iter().zip(&masses) {
        writeln!(out, "vertex {x} {y} {z} {}", mass.recip())?;
    }
    for [a, b] in edges {
        writeln!(out, "edge {a} {b} {}", MODULUS / (block.young * block.spacing))?;
    }
    for [a, b, c, d] in &block.tetrahedra {
        writeln!(out, "volume {a} {b} {c} {d} 0")?;
    }
    out.flush()
}

/// In N m a radian: the fabric's bending stiffness, times the edge's length squared over the area of both triangles.
fn hinge_stiffness([a, b, c, d]: [DVec3; 4]) -> f64 {
    let area = |tip: DVec3| (b - a).cross(tip - a).length() / 2.0;
    scenes::BENDING * a.distance_squared(b) / (area(c) + area(d))
}
