//! Whatever follows a checkpoint, resuming from it ends with the bytes of an unbroken bake.

use std::fs;
use std::path::Path;

use slake_io::{Cache, Format};

use crate::scene::{self, FPS, FRAMES};
use crate::{bake, files, write};

/// Checkpoints after several numbers of frames, lets `interrupt` end the cache, and resumes.
fn assert_resumes(interrupt: impl Fn(Box<dyn Cache>, Format, &Path, u32)) {
    for format in Format::ALL {
        let unbroken = files(bake(format, FRAMES).path());
        for saved in [0, 1, 4, FRAMES] {
            let folder = tempfile::tempdir().unwrap();
            let mut cache = format.create(folder.path(), FPS).unwrap();
            write(&mut *cache, 0..saved);
            let state = cache.checkpoint().unwrap();
            let reached = FRAMES.min(saved + 3);
            write(&mut *cache, saved..reached);
            interrupt(cache, format, folder.path(), reached);

            let mut cache = format.resume(folder.path(), FPS, &state).unwrap();
            write(&mut *cache, saved..FRAMES);
            cache.finish().unwrap();
            assert!(files(folder.path()) == unbroken, "{format:?} from frame {saved}");
        }
    }
}

#[test]
fn after_a_kill_that_loses_buffered_bytes() {
    assert_resumes(|cache, _, _, _| std::mem::forget(cache));
}

#[test]
fn after_a_kill_that_leaves_half_a_frame_or_half_a_finish() {
    assert_resumes(|mut cache, format, folder, reached| {
        cache.checkpoint().unwrap();
        drop(cache);
        let spool = folder.join(format!(".slake/{}.spool", format.name()));
        if let Ok(bytes) = fs::read(&spool) {
            fs::write(spool, [bytes, vec![7; 100_001]].concat()).unwrap();
        }
        let done = files(folder);
        let whole = files(bake(format, FRAMES.min(reached + 1)).path());
        for path in whole.keys().filter(|path| !done.contains_key(*path)) {
            fs::write(folder.join(path).with_added_extension("partial"), [7; 100_001]).unwrap();
        }
    });
}

#[test]
fn after_finishing_early_which_leaves_a_whole_short_bake() {
    assert_resumes(|cache, format, folder, reached| {
        cache.finish().unwrap();
        assert!(files(folder) == files(bake(format, reached).path()));
    });
}

#[test]
fn after_a_file_could_not_be_written_no_checkpoint_hides_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut cache = Format::Ply.create(folder.path(), FPS).unwrap();
    fs::create_dir_all(folder.path().join("ply/布.0000.ply")).unwrap();
    assert!(cache.write(0, &scene::bodies(0)).unwrap_err().to_string().contains("布.0000.ply"));
    assert!(cache.checkpoint().is_err());
}

#[test]
fn a_lost_spool_or_a_foreign_state_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut cache = Format::Pc2.create(folder.path(), FPS).unwrap();
    write(&mut *cache, 0..2);
    let state = cache.checkpoint().unwrap();
    drop(cache);
    let refusal = |format: Format, state: &[u8]| format.resume(folder.path(), FPS, state).err().unwrap().to_string();
    assert!(refusal(Format::Mdd, &state).contains("checkpoint"));
    assert!(refusal(Format::Pc2, &state[1..]).contains("checkpoint"));
    fs::remove_dir_all(folder.path().join(".slake")).unwrap();
    assert!(refusal(Format::Pc2, &state).contains("pc2.spool is missing"));
}
