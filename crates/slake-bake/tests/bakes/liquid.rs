//! What a scene with liquid adds to a bake.

use std::path::Path;

use slake_bake::Existing::{Keep, Replace, Resume};
use slake_io::Format;

use crate::Project;

const SCENE: &str = r#"
world = { duration = 0.3, fps = 10 }
collider = [{ shape = "plane", position = [0, -0.2, 0] }]
cloth = [{ name = "rag", shape.sheet = { size = [0.2, 0.2], cells = [12, 12] }, pin = [{}] }]
pour = [{ liquid = "wine", position = [0, 0.02, 0] }, { position = [0.3, -0.1, 0] }]
"#;

#[test]
fn maps_drops_and_puddles_are_baked_resumed_and_replaced() {
    let projects = [(); 2].map(|()| {
        let mut project = Project::new();
        project.plan.formats = Some(Format::ALL.to_vec());
        project.assert_refused(Keep, "`maps` needs a scene with liquid");
        project.write("scene.toml", SCENE);
        project
    });
    let [whole, broken] = &projects;
    whole.bake(Keep);
    broken.stop_at(Keep, 1);
    broken.bake(Resume);
    let files = whole.results();
    assert!(files == broken.results());
    for name in ["maps/rag.wetness.0003.png", "ply/drops.0003.ply", "obj/puddles.0003.obj"] {
        assert!(files.contains_key(Path::new(name)), "{name}");
    }
    let stain = slake_io::read_image(&whole.path("out/maps/rag.stain.0003.png")).unwrap();
    assert!(stain.sample([0.5; 2].into()).y < 0.8 && stain.sample([0.1; 2].into()).y == 1.0);

    whole.write("scene.toml", SCENE.replace("duration = 0.3", "duration = 0"));
    whole.bake(Replace);
    assert!(whole.results().keys().all(|path| !path.to_string_lossy().contains("0003")));
}

#[test]
fn unasked_for_maps_are_only_for_cloth_with_a_texture() {
    let mut project = Project::new();
    project.plan.formats = None;
    let printed = "{ name = 'printed', shape.sheet.size = [0.1, 0.1], position = [0, 0, 1], \
        texture.checks.colors = ['#ffffff', '#ff0000'] }";
    project.write("scene.toml", SCENE.replace("cloth = [", &format!("cloth = [{printed}, ")));
    project.stop_at(Keep, 1);
    project.plan.formats = Some(vec![Format::Usd, Format::Maps]);
    project.assert_refused(Resume, "started without `--format`");
    project.plan.formats = None;
    project.bake(Resume);
    let files = project.results();
    assert!(files.contains_key(Path::new("maps/printed.color.0003.png")));
    assert!(files.keys().all(|path| !path.to_string_lossy().contains("maps/rag")));
}
