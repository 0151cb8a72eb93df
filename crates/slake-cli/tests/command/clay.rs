//! What a bake of clay writes.

use crate::{Workdir, assert_has};

const CUBE: &str = r#"world = { duration = 1, fps = 3, time_lapse = 40000 }
air.humidity = 0
preview.size = [48, 32]
[[clay]]
name = "k"
shape.box.size = ["16 mm", "16 mm", "16 mm"]
material = "flour"
cell = "2 mm"
failure_strain = [{ moisture = 0, value = "0.3 %" }, { moisture = 1, value = 0.01 }]
"#;

#[test]
fn cracks_reach_the_report_and_every_cache() {
    let workdir = Workdir::new();
    workdir.write("scene.toml", CUBE);
    workdir.expect(0, "run scene.toml --out out --format usd,ply,obj,pc2,gltf --no-preview");
    let report = workdir.report("out");
    let [start, end] = [0, 3].map(|frame| &report["frames"][frame]["bodies"]["k"]);
    assert!(start["first_crack"].is_null() && start["moisture"] == 1.0 && start["crack_area"] == 0.0);
    assert!(end["first_crack"].as_f64().unwrap() < 40_000.0 && end["crack_area"].as_f64().unwrap() > 0.0);

    // Skin comes first, so the last byte of a file is the `crack` of a wall if there is any.
    let [whole, cracked] = ["0000", "0003"].map(|frame| workdir.read(&format!("out/ply/k.{frame}.ply")));
    assert_has(&String::from_utf8_lossy(&cracked[..500]), &["float moisture", "uchar crack"]);
    assert_eq!([whole.last(), cracked.last()], [Some(&0), Some(&1)]);
    assert_has(&String::from_utf8_lossy(&workdir.read("out/obj/k.0003.obj")), &["usemtl crack"]);

    // A point cache starts with the cracks shut: the wet cube, with its walls inside.
    let base = String::from_utf8(workdir.read("out/pc2/k.obj")).unwrap();
    let reach = |line: &str| line.split(' ').take(3).map(|it| it.parse::<f64>().unwrap().abs()).fold(0.0, f64::max);
    let reaches: Vec<f64> = base.lines().filter_map(|line| line.strip_prefix("v ")).map(reach).collect();
    assert!(reaches.iter().all(|&it| it < 0.008_001) && reaches.iter().any(|&it| it < 0.007));
}

#[test]
fn a_section_changes_the_preview_alone() {
    let workdir = Workdir::new();
    workdir.write("scene.toml", CUBE);
    workdir.write("open.toml", &format!("preview.section = {{ point = [0, 0, 0], normal = [0, 0, 1] }}\n{CUBE}"));
    workdir.expect(0, "run scene.toml --out whole --format ply");
    workdir.expect(0, "run open.toml --out open --format ply");
    assert!(workdir.read("whole/preview.png") != workdir.read("open/preview.png"));
    assert!(workdir.read("whole/ply/k.0003.ply") == workdir.read("open/ply/k.0003.ply"));
}

#[test]
fn sculpted_clay_prints_in_millimetres_and_is_refused_by_a_point_cache() {
    let workdir = Workdir::new();
    let tool = "[[tool]]\nshape.sphere.radius = 0.004\nposition = [0, 0.011, 0]\n";
    workdir.write("scene.toml", &format!("{}base = \"bonded\"\n{tool}", CUBE.replace("40000", "1")));
    workdir.expect(0, "run scene.toml --out out --format usd,stl --no-preview");
    let stl = workdir.read("out/stl/k.0000.stl");
    let (count, facets) = (u32::from_le_bytes(stl[80..84].try_into().unwrap()), stl[84..].chunks(50));
    assert_eq!(count as usize, facets.len());
    let corners = facets.flat_map(|facet| facet[12..48].as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)));
    assert!((corners.fold(0.0, f32::max) - 8.0).abs() < 0.01);
    let refused = workdir.expect(2, "run scene.toml --out points --format pc2 --no-preview");
    assert_has(&refused.err, &["pc2 cannot hold `k`"]);
}
