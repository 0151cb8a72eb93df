//! Whether reading and repairing a mesh file is linear in its size.
//!
//! Each file is read by a fresh copy of this program, as the command would. In one process, the allocator would hand
//! the small mesh its last round's pages again, and only the large one would pay for new memory.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use slake::{DVec3, Mesh};

use crate::error::Result;
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::{Timed, clock, time_interleaved};

type Writer = fn(&Mesh, &mut dyn Write) -> io::Result<()>;

const FORMATS: [(&str, Writer); 3] = [("OBJ", write_obj), ("STL", write_stl), ("PLY", write_ply)];
/// Cells a side of sheets of a hundred thousand and of a million triangles.
const CELLS: [u32; 2] = [224, 708];
const ROUNDS: usize = 5;
/// The first argument of a child. The file follows it.
const CHILD: &str = "--read-and-print-time";

pub fn tenfold() -> Result {
    let folder = tempfile::tempdir()?;
    let meshes = CELLS.map(|cells| scenes::irregular_sheet(1.0, cells));
    for (format, write) in FORMATS {
        let paths = CELLS.map(|cells| folder.path().join(format!("{cells}.{format}")));
        for (mesh, path) in meshes.iter().zip(&paths) {
            let mut file = BufWriter::new(File::create(path)?);
            write(mesh, &mut file)?;
            file.flush()?;
        }
        let runs = time_interleaved(ROUNDS, paths, |path: &PathBuf| {
            let child =
                Command::new(std::env::current_exe()?).arg(CHILD).arg(path).stderr(Stdio::inherit()).output()?;
            let printed = String::from_utf8(child.stdout)?;
            let [ms, vertices, triangles] = printed.split_whitespace().collect::<Vec<_>>()[..] else {
                return Err(format!("reading ended with {}", child.status).into());
            };
            Ok(Timed { frame_ms: vec![ms.parse()?], outcome: (vertices.parse()?, triangles.parse()?) })
        })?;
        if runs.iter().zip(&meshes).any(|(run, mesh)| run.outcome != counts(mesh)) {
            return Err(format!("{format} gave another mesh than was written").into());
        }
        let [from, to] = runs.each_ref().map(|run| format!("{:.0} ms for {} triangles", run.mean_ms(), run.outcome.1));
        let growth = runs[1].mean_ms() / runs[0].mean_ms();
        table::row(&format!("{format}, ten times larger"), growth, "x", Target::AtMost(13.0), &format!("{from}, {to}"));
    }
    Ok(())
}

/// Does a child's work, if this process is one.
pub fn serve_parent() -> Option<Result> {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, first, path] if first == CHILD => Some(read_and_print_time(path.as_ref())),
        _ => None,
    }
}

fn read_and_print_time(path: &Path) -> Result {
    let (ms, repaired) = clock(|| slake_io::read_mesh(path).map(|mesh| slake_geometry::repair(&mesh, true)));
    let (vertices, triangles) = counts(&repaired?.mesh);
    println!("{ms} {vertices} {triangles}");
    Ok(())
}

/// Of vertices and of triangles.
fn counts(mesh: &Mesh) -> (usize, usize) {
    (mesh.positions.len(), mesh.triangles.len())
}

fn write_obj(mesh: &Mesh, out: &mut dyn Write) -> io::Result<()> {
    mesh.positions.iter().try_for_each(|DVec3 { x, y, z }| writeln!(out, "v {x:.6} {y:.6} {z:.6}"))?;
    mesh.triangles.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
}

/// Binary. Its triangles share no vertices, so repair has to weld them all.
fn write_stl(mesh: &Mesh, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[0; 80])?;
    out.write_all(&(mesh.triangles.len() as u32).to_le_bytes())?;
    for triangle in 0..mesh.triangles.len() {
        [DVec3::Y].into_iter().chain(mesh.corners(triangle)).try_for_each(|vector| write_floats(vector, out))?;
        out.write_all(&[0; 2])?;
    }
    Ok(())
}

/// Binary.
fn write_ply(mesh: &Mesh, out: &mut dyn Write) -> io::Result<()> {
    let (vertices, triangles) = counts(mesh);
    writeln!(out, "ply\nformat binary_little_endian 1.0")?;
    writeln!(out, "element vertex {vertices}\nproperty float x\nproperty float y\nproperty float z")?;
    writeln!(out, "element face {triangles}\nproperty list uchar uint vertex_indices\nend_header")?;
    mesh.positions.iter().try_for_each(|&position| write_floats(position, out))?;
    for triangle in &mesh.triangles {
        out.write_all(&[3])?;
        out.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}

fn write_floats(vector: DVec3, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(vector.as_vec3().to_array().map(f32::to_le_bytes).as_flattened())
}
