//! Whole previews, decoded as a viewer would.

mod common;

use std::{fs, ops::RangeInclusive, path::Path, sync::Arc};

use common::{is_red, quad};
use glam::DVec3;
use slake_geometry::{Image, Surface};
use slake_render::{Preview, Settings, Stage};

fn settings(fps: f64, frames: u32) -> Settings {
    Settings { size: [160, 100], fps, frames, ..Settings::default() }
}

fn record(spool: &Path, settings: Settings, frames: RangeInclusive<u32>, scene: impl Fn(f64) -> Surface) -> Preview {
    let mut preview = Preview::new(spool, settings).unwrap();
    for frame in frames {
        let bodies = [scene(f64::from(frame) / settings.fps)];
        preview.record(frame, &Stage { bodies: &bodies, props: &[], grounds: &[] }).unwrap();
    }
    preview
}

/// The GIF and the PNG.
fn finish(preview: Preview, last_frame: u32) -> (Vec<u8>, Vec<u8>) {
    let (mut gif, mut png) = (Vec::new(), Vec::new());
    preview.finish(last_frame, &mut gif, &mut png, &|done, total| assert!(done <= total)).unwrap();
    (gif, png)
}

/// For each picture, its delay in hundredths of a second and how many pixels on the screen are red.
fn play(gif: &[u8]) -> Vec<(u32, usize)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let (mut decoder, mut screen, mut pictures) = (options.read_info(gif).unwrap(), [[false; 160]; 100], Vec::new());
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let [left, top, width] = [frame.left, frame.top, frame.width].map(usize::from);
        for (at, &pixel) in frame.buffer.as_chunks().0.iter().enumerate().filter(|(_, pixel)| pixel[3] > 0) {
            screen[top + at / width][left + at % width] = is_red(pixel);
        }
        pictures.push((frame.delay.into(), screen.as_flattened().iter().filter(|&&red| red).count()));
    }
    pictures
}

fn watch(settings: Settings, scene: impl Fn(f64) -> Surface) -> Vec<(u32, usize)> {
    let spool = tempfile::tempdir().unwrap();
    play(&finish(record(spool.path(), settings, 0..=settings.frames, scene), settings.frames).0)
}

fn flag(time: f64) -> Surface {
    quad(DVec3::ZERO, DVec3::X + DVec3::Z * 0.3 * (5.0 * time).sin(), DVec3::Y)
}

#[test]
fn bytes_depend_on_neither_threads_nor_resuming() {
    let texture = Image::new(2, 1, vec![[255; 4], [90; 4]]).map(Arc::new);
    let scene = |time| {
        let mut flag = flag(time);
        flag.materials[0].texture = texture.clone();
        flag
    };
    let [straight, resumed] = [(1, 0), (3, 5)].map(|(threads, resume_from)| {
        let spool = tempfile::tempdir().unwrap();
        if resume_from > 0 {
            record(spool.path(), settings(24.0, 12), 0..=8, scene);
        }
        let preview = record(spool.path(), settings(24.0, 12), resume_from..=12, scene);
        // The flag's positions and a frame file for each frame; its faces, UVs, texture and empty lists only once.
        assert_eq!(fs::read_dir(spool.path()).unwrap().count(), 2 * 13 + 4);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| finish(preview, 12))
    });
    assert!(straight == resumed);
}

#[test]
fn the_gif_plays_at_true_speed() {
    for (fps, frames, pictures) in [(30.0, 30, 31), (120.0, 61, 17), (2.0, 4, 5), (60.0, 1200, 151)] {
        let played = watch(Settings { size: [16, 10], ..settings(fps, frames) }, flag);
        let (hold, moving) = played.split_last().unwrap();
        let hundredths = moving.iter().map(|&(delay, _)| f64::from(delay)).sum::<f64>();
        assert_eq!((played.len(), hold.0), (pictures, 80));
        assert!((hundredths - 100.0 * f64::from(frames) / fps).abs() < 2.0);
    }
}

#[test]
fn a_scrap_on_the_wind_does_not_drag_the_camera() {
    let played = watch(settings(10.0, 20), |time| {
        let mut flag = flag(0.0);
        let scrap = quad(DVec3::new(0.5 + 15.0 * time, 0.0, 0.1), DVec3::X * 0.4, DVec3::Y * 0.4);
        flag.positions.extend(scrap.positions);
        flag.triangles.extend([[4, 5, 6], [4, 6, 7]]);
        flag.uvs.clear();
        flag
    });
    assert!(played.iter().all(|&(_, red)| red > 5000), "{played:?}");
}

#[test]
fn a_falling_cloth_stays_in_sight() {
    for (seconds, least) in [(0.3, 200), (0.7, 15), (5.0, 3000)] {
        let fall = |time: f64| quad(DVec3::new(300.0, 50.0 - 4.9 * time * time, 0.0), DVec3::X * 0.1, DVec3::Z * 0.1);
        let played = watch(settings(10.0, (seconds * 10.0) as u32), fall);
        assert!(played.iter().all(|&(_, red)| red > least), "{played:?}");
    }
}

#[test]
fn an_interrupted_bake_shows_what_it_has() {
    for (recorded, last_frame, pictures) in [(0..=5, 5, 3), (0..=9, 0, 1), (1..=1, 0, 1)] {
        let spool = tempfile::tempdir().unwrap();
        let (gif, png) = finish(record(spool.path(), settings(60.0, 200), recorded, flag), last_frame);
        assert_eq!(play(&gif).len(), pictures);
        assert!(image::load_from_memory(&png).is_ok());
    }
}

#[test]
fn absurd_settings_and_a_damaged_spool_are_errors() {
    let spool = tempfile::tempdir().unwrap();
    let sized = |size| Settings { size, ..Settings::default() };
    for settings in [sized([4097, 10]), sized([10, 0]), settings(0.0, 1), settings(f64::NAN, 1)] {
        assert!(Preview::new(spool.path(), settings).is_err());
    }
    let preview = record(spool.path(), settings(24.0, 1), 0..=1, flag);
    let paths = fs::read_dir(spool.path()).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == "array").for_each(|path| fs::write(path, "short").unwrap());
    assert!(preview.finish(1, &mut Vec::new(), &mut Vec::new(), &|_, _| ()).is_err());
}
