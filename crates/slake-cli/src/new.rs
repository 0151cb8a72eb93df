//! `slake new`.

use std::fs;
use std::io::Write;
use std::path::Path;

use slake_bake::EXAMPLES;

use crate::console::{Failure, print};

pub fn new(name: Option<&str>) -> Result<(), Failure> {
    let width = EXAMPLES.iter().map(|it| it.name.len() + 3).max().unwrap_or_default();
    let list = EXAMPLES.iter().map(|it| format!("{:width$}{}", it.name, it.summary())).collect::<Vec<_>>().join("\n");
    let Some(name) = name else { return print(list) };
    let wanted = name.to_lowercase().replace(['_', ' '], "-");
    let Some(example) = EXAMPLES.iter().find(|it| it.name == wanted.trim_end_matches(".toml")) else {
        return Err(Failure::bad_input(format!("there is no example `{name}`; these are:\n{list}")));
    };
    let scene = format!("{}.toml", example.name);
    // Examples share assets, so one that is already here is no obstacle.
    let lacking = example.assets().filter(|asset| !holds(Path::new(asset.path), asset.bytes));
    let mut files: Vec<_> = lacking.map(|asset| (asset.path, asset.bytes)).collect();
    files.push((&scene, example.text.as_bytes()));
    if let Some((path, _)) = files.iter().rfind(|(path, _)| Path::new(path).symlink_metadata().is_ok()) {
        return Err(Failure::bad_input(format!("{path} is already here\n  help: rename or remove it first")));
    }
    files.iter().try_for_each(|(path, bytes)| write(Path::new(path), bytes))?;
    let paths: Vec<&str> = files.iter().map(|file| file.0).collect();
    print(format!("wrote {}; bake it with: slake run {scene}", paths.join(" and ")))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    path.metadata().is_ok_and(|it| it.len() == bytes.len() as u64) && fs::read(path).is_ok_and(|found| found == bytes)
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if let Some(folder) = path.parent() {
        let refuse = |error| Failure::of_run(format!("cannot make the folder {}: {error}", folder.display()));
        fs::create_dir_all(folder).map_err(refuse)?;
    }
    slake_io::write_whole(path, |file| file.write_all(bytes)).map_err(Failure::of_run)
}
