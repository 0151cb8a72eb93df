use std::path::Path;

use slake_bake::SceneFile;

use crate::{PLAIN, assert_refused, read};

#[test]
fn a_wrong_key_or_value_has_its_line_its_cause_and_its_fix() {
    for (old, new, words) in [
        ("density", "densty", ["scene.toml:8", "unknown key `densty`", "did you mean `density`?"]),
        ("[world]", "[World]", ["scene.toml:1", "unknown key", "did you mean `world`?"]),
        ("density", "fps", ["scene.toml:8", "unknown key `fps`", "is a key of `world`"]),
        ("material", "[[cloth.pin]]\nmaterial", ["scene.toml:8", "pin[0].material", "is a key of `cloth`"]),
        ("0.125", "-1", ["scene.toml:8", "-1 kg/m2 is out of range", "use 0.0001 to"]),
        ("0.125", "nan", ["scene.toml:8", "NaN", "use "]),
        ("0.125", "'3 s'", ["scene.toml:8", "cannot be converted to kg/m2", "\"1.5 kg/m2\""]),
        ("0.25", "1e15", ["scene.toml:2", "out of range", "use 0 to"]),
        ("silk", "slik", ["scene.toml:7", "`slik`", "did you mean `silk`?"]),
        ("name = \"c\"\n", "", ["scene.toml:4", "`name` is missing", "[[cloth]]"]),
        ("\"c\"", "\"../c\"", ["scene.toml:5", "file names", "letters"]),
        ("tri.obj", "Tri.ob", ["scene.toml:6", "there is no file", "did you mean `tri.obj`?"]),
        ("tri.obj", "tri", ["scene.toml:6", "there is no file", "did you mean `tri.obj`?"]),
        ("pièces", "pieces", ["scene.toml:6", "there is no file", "did you mean the folder `pièces 布`?"]),
        ("/tri", "\\tri", ["scene.toml:6", "control character", "single quotes"]),
    ] {
        assert_refused(read(PLAIN.replace(old, new), &[]), &words);
    }
}

#[test]
fn a_slip_in_the_syntax_gets_advice() {
    for (line, advice) in [
        ("thickness = 2 mm", "its unit in quotes"),
        ("thickness = 0,002", "decimals with a point"),
        ("velocity = [0, -.5, 0]", "a digit on each side"),
        ("velocity = (0, 1, 0)", "square brackets"),
        ("velocity = [0, −1, 0]", "special space or minus"),
        ("keep_topology = True", "lower case"),
        ("color = #ff0000", "a colour in quotes"),
        ("texture = “a.png”", "straight quotes"),
        ("texture = a.png", "text in quotes"),
        (r#"texture = "C:\Users\a.png""#, "backslash"),
        ("thickness: 0.002", "key = value"),
        ("// a note", "starts with #"),
        ("[world]", "once"),
        ("```", "backticks"),
    ] {
        assert_refused(read(format!("{PLAIN}{line}\n"), &[]), &["scene.toml:10", line, advice]);
    }
}

#[test]
fn a_mesh_in_place_of_the_scene_is_called_that() {
    let fault = SceneFile::parse(Path::new("shirt.obj"), "v 0 0 0\n", &[]).unwrap_err();
    assert!(fault.to_string().starts_with("shirt.obj is not a scene"));
}

#[test]
fn absurd_sizes_are_refused() {
    let sheet = PLAIN.replace("mesh = \"pièces 布/tri.obj\"", "sheet.cells = [900000, 900000]");
    assert_refused(read(sheet, &[]), &["scene.toml:6", "over the limit"]);
    assert_refused(read(PLAIN.replace("0.25", "1e6"), &[]), &["scene.toml:2", "limit of 1000000 frames"]);
    for nest in ["[", "{a="] {
        assert_refused(read(format!("{PLAIN}velocity = {}", nest.repeat(100_000)), &[]), &["scene.toml:10"]);
    }
    assert_refused(read(format!("{PLAIN}{}a = 1", "a.".repeat(100_000)), &[]), &["scene.toml:10"]);
    assert_refused(read(vec![b'\n'; (4 << 20) + 1], &[]), &["over the limit of 4 MiB"]);
}

#[test]
fn a_message_can_neither_flood_nor_steer_the_terminal() {
    let long = "a".repeat(100_000);
    for text in [PLAIN.replace("density", "\"\\u001b[2J\""), PLAIN.replace("silk", &long), PLAIN.replace("tri", &long)]
    {
        let message = read(text, &[]).unwrap_err().to_string();
        assert!(message.len() < 2000 && !message.contains('\u{1b}'));
    }
}
