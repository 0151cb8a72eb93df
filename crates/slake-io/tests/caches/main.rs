//! The writers, on a small tearing bake. `tools/check_caches.py` holds them to other people's readers as well.

mod contents;
mod resume;
mod scene;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use slake_io::{Cache, Format};
use tempfile::TempDir;

fn write(cache: &mut dyn Cache, frames: Range<u32>) {
    frames.for_each(|frame| cache.write(frame, &scene::bodies(frame)).unwrap());
}

/// An unbroken bake of so many frames.
fn bake(format: Format, frames: u32) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut cache = format.create(folder.path(), scene::FPS).unwrap();
    write(&mut *cache, 0..frames);
    cache.finish().unwrap();
    folder
}

/// Every file under `root`, by its relative path.
fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                found.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(path).unwrap());
            }
        }
    }
    found
}

#[test]
fn a_format_owns_what_it_writes_and_nothing_else() {
    let bodies: Vec<_> = scene::bodies(0).into_iter().map(|surface| surface.name).collect();
    let foreign = [
        "notes.txt",
        "ply",
        "ply/other.0000.ply",
        "ply/布.1.ply",
        "ply/布.final.ply",
        "ply/old/布.0000.ply",
        "obj/布.obj",
        "pc2/other.pc2",
        "textures/布.png",
        "textures/布.1001.png",
        "../bake.usdc",
        ".slake/checkpoint",
    ];
    for format in Format::ALL {
        let folder = bake(format, 2);
        // These bodies cannot get wet, and so have no maps.
        assert_eq!(folder.path().join(format.location()).exists(), format != Format::Maps);
        let mut written = files(folder.path());
        for texture in scene::bodies(0).iter().flat_map(|body| format.textures(body)) {
            assert!(written.remove(Path::new(&texture)).is_some(), "{texture}");
        }
        for path in written.keys() {
            assert!(
                format.owns(path, &bodies) && format.owns(&path.with_added_extension("partial"), &bodies),
                "{path:?}"
            );
        }
        assert_eq!(foreign.iter().find(|path| format.owns(Path::new(path), &bodies)), None);
        assert_eq!(format.name().to_uppercase().parse(), Ok(format));
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_names_it() {
    use std::io::Write;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.json");
    slake_io::write_whole(&path, |out| out.write_all(b"old")).unwrap();
    let full =
        slake_io::write_whole(&path, |out| out.write_all(b"ne").and(Err(std::io::ErrorKind::StorageFull.into())));
    assert!(full.unwrap_err().to_string().contains("report.json"));
    assert_eq!(files(folder.path()), BTreeMap::from([("report.json".into(), b"old".to_vec())]));
}

#[test]
fn frames_and_bodies_out_of_order_are_refused() {
    for (frame, first_body) in [(2, 0), (1, 1)] {
        let folder = tempfile::tempdir().unwrap();
        let mut cache = Format::Usd.create(folder.path(), scene::FPS).unwrap();
        write(&mut *cache, 0..1);
        assert!(cache.write(frame, &scene::bodies(frame)[first_body..]).is_err());
    }
}

#[test]
fn a_remeshed_surface_may_appear_late_and_in_any_place_of_the_list() {
    let late = |frame: u32| {
        let (mut surfaces, mut fray) = (scene::bodies(frame), scene::bodies(8).remove(2));
        (fray.name, fray.is_remeshed) = ("late".into(), true);
        surfaces.splice(1..1, (2..4).contains(&frame).then_some(fray));
        surfaces
    };
    for format in [Format::Usd, Format::Obj] {
        let [whole, resumed] = [None, Some(3)].map(|stop| {
            let folder = tempfile::tempdir().unwrap();
            let mut cache = format.create(folder.path(), scene::FPS).unwrap();
            for frame in 0..5 {
                if stop == Some(frame) {
                    cache = format.resume(folder.path(), scene::FPS, &cache.checkpoint().unwrap()).unwrap();
                }
                cache.write(frame, &late(frame)).unwrap();
            }
            cache.finish().unwrap();
            files(folder.path())
        });
        assert_eq!(whole, resumed);
        let has = |name: &str| whole.contains_key(Path::new(name));
        assert!(format == Format::Usd || has("obj/late.0002.obj") && has("obj/late.mtl") && !has("obj/late.0001.obj"));
    }
}

#[test]
fn a_point_cache_keeps_a_vertex_that_slides_at_one_place_in_its_cloth() {
    let folder = tempfile::tempdir().unwrap();
    let mut cache = Format::Pc2.create(folder.path(), scene::FPS).unwrap();
    let mut quads = scene::bodies(0).remove(1);
    cache.write(0, std::slice::from_ref(&quads)).unwrap();
    quads.positions[1] = quads.positions[1].lerp(quads.positions[2], 0.25);
    quads.slides.push(slake_geometry::Slide::new(1, 2, 0.25));
    cache.write(1, std::slice::from_ref(&quads)).unwrap();
    cache.finish().unwrap();
    let bytes = fs::read(folder.path().join("pc2/布.pc2")).unwrap();
    let (before, after) = bytes[32..].split_at(12 * quads.positions.len());
    assert_eq!(before, after);
}
