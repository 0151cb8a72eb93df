use crate::{PLAIN, assert_refused, read};

const MESH: &str = "shape.mesh = \"pièces 布/tri.obj\"";
const SECOND: &str = "[[cloth]]\nname = 'c.2'\nshape.sheet.cells = [2, 2]\n";

#[test]
fn an_override_gives_the_scene_that_an_edit_would() {
    let (replaced, added) = (|old, new| PLAIN.replace(old, new), |line: &str| format!("{PLAIN}{line}"));
    for (words, edited) in [
        (&["world.fps=30", " world.fps = 25 "][..], replaced("24", "25")),
        (&["cloth.material=Wool"], replaced("silk", "wool")),
        (&["cloth.c.material=\"wool\""], replaced("silk", "wool")),
        (&["cloth.0.density=200 g/m2"], replaced("0.125", "0.2")),
        (&["cloth[0].density=.2"], replaced("0.125", "0.2")),
        (&["cloth.name=007"], replaced("\"c\"", "'007'")),
        (&["cloth.name=2024"], replaced("\"c\"", "'2024'")),
        (&["cloth.position=[0, '2 m', 0]"], replaced("0.5", "2")),
        (&["cloth.position.y=2"], replaced("0.5", "2")),
        (&["cloth.shape.sphere.radius=0.2"], replaced(MESH, "shape.sphere.radius = 0.2")),
        (&["cloth.shape.mesh.unit=dm"], replaced(MESH, "shape.mesh = { file = 'pièces 布/tri.obj', unit = 'dm' }")),
        (&["cloth.keep_topology=True"], added("keep_topology = true")),
        (&["cloth.color=#336699"], added("color = '#336699'")),
        (&["cloth.color=336699"], added("color = '#336699'")),
        (&["world.gravity.0=1"], replaced("24", "24\ngravity = [1, -9.81, 0]")),
        (&["cloth.pin.weight=0.5"], added("pin = [{ weight = 0.5 }]")),
        (&["cloth.pin.0.weight=0.5", "cloth.pin.1={release=1}"], added("pin = [{ weight = 0.5 }, { release = 1 }]")),
        (&["collider.shape=plane", "collider.shape.box={}"], added("[[collider]]\nshape.box = {}")),
        (
            &["air.wind=[{time=0, value=[0,0,0]}]", "air.wind.1={time=1, value=[1,0,0]}", "air.wind.1.value.0=5"],
            added("[air]\nwind = [{ time = 0, value = [0, 0, 0] }, { time = 1, value = [5, 0, 0] }]"),
        ),
    ] {
        let expected = Ok(read(edited, &[]).unwrap());
        assert_eq!(read(PLAIN, words), expected, "{words:?}");
        assert_eq!(read(PLAIN.replace("[[cloth]]", "[cloth]"), words), expected, "{words:?} on [cloth]");
    }
}

#[test]
fn a_name_may_hold_a_dot_and_start_like_another() {
    let scene = read(format!("{PLAIN}{SECOND}"), &["cloth.c.2.scale=2", "cloth.c.scale=3"]).unwrap();
    assert_eq!([scene.cloth[0].scale, scene.cloth[1].scale], [3.0, 2.0]);
}

#[test]
fn a_fault_is_located_at_its_word() {
    for (word, cause) in [
        ("world.fps", "no `=`"),
        ("world..fps=1", "not a key"),
        ("world.fps=0", "out of range"),
        ("world.fps=", "number"),
        ("wrold.fps=1", "did you mean `world`?"),
        ("fps=30", "is a key of `world`"),
        ("world.fps.x=1", "no table or list"),
        ("cloth.densty=1", "did you mean `density`?"),
        ("cloth.flag.density=1", "`c`"),
        ("cloth.7.density=1", "no `7`"),
        ("cloth.position.3=1", "below 3"),
        ("cloth.position=[0, 5 cm, 0]", "need quotes"),
        ("cloth.pin.weight=2", "out of range"),
        ("cloth.pin.region.vertices=[99]", "99"),
        ("cloth.shape.mesh=gone.obj", "there is no file"),
        ("collider.friction=1", "`shape` is missing"),
    ] {
        assert_refused(read(PLAIN, &["world.seed=1", word]), &[&format!("at --set {word}"), cause]);
    }
    assert_refused(read(format!("{PLAIN}{SECOND}"), &["cloth.density=1"]), &["which item", "`c` or `c.2`"]);
}

#[test]
fn a_fault_in_the_file_is_not_blamed_on_an_override() {
    assert_refused(read(PLAIN.replace("0.125", "-1"), &["cloth.bending=1e-5"]), &["scene.toml:8"]);
    assert_refused(read(PLAIN.replace("name = \"c\"", ""), &["cloth.bending=1e-5"]), &["scene.toml:4"]);
}
