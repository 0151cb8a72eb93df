//! Single pictures, held to what geometry says they must show.

mod common;

use std::sync::Arc;

use common::{is_red, quad};
use glam::{DVec3, Vec3};
use slake_geometry::{Ground, Image, Surface, srgb_to_linear};
use slake_render::{Camera, Stage, still};

const FLOOR: Ground = Ground::new(DVec3::ZERO, DVec3::Y, Vec3::splat(0.5));

/// 200 pixels square with a right angle of view, so that a length of 1 at a depth of 1 spans 100 pixels.
fn shoot(bodies: &[Surface], props: &[Surface], grounds: &[Ground], from: DVec3, at: DVec3) -> Image {
    still(&Stage { bodies, props, grounds }, &Camera { position: Some(from), target: Some(at), fov: 90.0 }, [200, 200])
}

fn front(body: Surface) -> Image {
    shoot(&[body], &[], &[], DVec3::Z * 2.0, DVec3::ZERO)
}

fn pixel(image: &Image, x: usize, y: usize) -> [u8; 4] {
    image.pixels()[y * image.width() as usize + x]
}

fn light(byte: u8) -> f64 {
    srgb_to_linear(f32::from(byte) / 255.0).into()
}

fn difference(a: &Image, b: &Image) -> u8 {
    a.pixels().as_flattened().iter().zip(b.pixels().as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn coverage_matches_the_projected_area_at_any_scale_and_place() {
    for (scale, place) in [(1.0, 0.0), (1e-3, 15e3), (40.0, -15e3)] {
        let center = DVec3::splat(place);
        // The second is thinner than a pixel.
        for (up, tolerance) in [(0.5, 0.005), (0.004, 0.05)] {
            let body = quad(center, DVec3::new(0.8, 0.6, 0.0) * scale, DVec3::new(-0.6, 0.8, 0.0) * up * scale);
            let [with, without] = [0.0, 1.0].map(|green| {
                let mut body = body.clone();
                body.materials[0].color = Vec3::new(0.0, green * 0.5, 0.0);
                shoot(&[body], &[], &[], center + DVec3::Z * 2.0 * scale, center)
            });
            let mut whole = quad(center, DVec3::X * scale, DVec3::Y * scale);
            whole.materials[0].color = Vec3::new(0.0, 0.5, 0.0);
            let full = light(pixel(&shoot(&[whole], &[], &[], center + DVec3::Z * 2.0 * scale, center), 100, 100)[1]);
            let area: f64 = with.pixels().iter().zip(without.pixels()).map(|(a, b)| light(b[1]) - light(a[1])).sum();
            let ratio = area / full / (4.0 * up * 50.0 * 50.0);
            assert!((ratio - 1.0).abs() < tolerance + 0.01, "{ratio} at scale {scale}");
        }
    }
}

#[test]
fn winding_makes_no_difference() {
    let mut folded = quad(DVec3::ZERO, DVec3::X, DVec3::Y);
    folded.positions[1].z = 0.6;
    let reference = front(folded.clone());
    for triangle in 0..2 {
        folded.triangles[triangle].reverse();
        assert!(difference(&front(folded.clone()), &reference) <= 1);
    }
}

#[test]
fn cloth_is_smooth_across_a_fold_that_stays_sharp_on_a_prop() {
    let mut folded = [quad(DVec3::ZERO, DVec3::X, DVec3::Y)];
    (folded[0].positions[1].z, folded[0].positions[3].z) = (-0.7, -0.7);
    let jump = |image: Image| pixel(&image, 98, 98)[0].abs_diff(pixel(&image, 101, 101)[0]);
    assert!(jump(shoot(&folded, &[], &[], DVec3::Z * 2.0, DVec3::ZERO)) < 10);
    assert!(jump(shoot(&[], &folded, &[], DVec3::Z * 2.0, DVec3::ZERO)) > 40);
}

#[test]
fn a_shadow_falls_away_from_the_key_light_and_a_flat_sheet_has_none() {
    let roof = quad(DVec3::Y * 0.6, DVec3::X * 0.2, DVec3::Z * 0.2);
    let [shaded, open] = [&[roof][..], &[]].map(|roof| shoot(roof, &[], &[FLOOR], DVec3::Y * 2.0, DVec3::ZERO));
    // The key is 37° high and 78° to the left, so the shadow's centre is at x = 0.78 m, z = -0.17 m.
    let ratio = |x, y| light(pixel(&shaded, x, y)[1]) / light(pixel(&open, x, y)[1]);
    assert!(ratio(139, 92) < 0.5 && ratio(61, 108) > 0.85 && ratio(139, 115) > 0.85);
    let reds: Vec<u8> =
        (90..110).flat_map(|x| (90..110).map(move |y| (x, y))).map(|(x, y)| pixel(&shaded, x, y)[0]).collect();
    assert!(reds.iter().all(|red| red.abs_diff(reds[0]) <= 1));
}

#[test]
fn cloth_half_a_millimetre_up_hides_a_huge_floor() {
    let mut floor = quad(DVec3::ZERO, DVec3::X * 500.0, DVec3::Z * 500.0);
    floor.materials[0].color = Vec3::Y;
    // Both pass behind the camera, and the cloth fills the lower part of the picture.
    let cloth = quad(DVec3::Y * 5e-4, DVec3::X * 60.0, DVec3::Z * 60.0);
    let image = shoot(&[cloth], &[floor], &[FLOOR], DVec3::Y * 3.0, DVec3::new(0.0, 3.0, -1.0));
    assert!(image.pixels()[107 * 200..].iter().all(|&pixel| is_red(pixel)));
    assert!(!image.pixels()[..104 * 200].iter().any(|&pixel| is_red(pixel)));
}

#[test]
fn a_texture_is_upright_and_in_perspective() {
    let mut body = quad(DVec3::ZERO, DVec3::new(1.0, 0.0, -1.0), DVec3::Y);
    let texels = (0..64 * 64).map(|i| if i % 64 < 32 && i / 64 < 32 { [255, 0, 0, 255] } else { [255; 4] });
    body.materials[0].color = Vec3::ONE;
    body.materials[0].texture = Image::new(64, 64, texels.collect()).map(Arc::new);
    let image = front(body);
    let reds = [(97, 97), (103, 97), (97, 103), (103, 103)].map(|(x, y)| is_red(pixel(&image, x, y)));
    assert_eq!(reds, [true, false, false, false]);
}

#[test]
fn a_fine_pattern_averages_in_linear_light() {
    let mut plain = quad(DVec3::ZERO, DVec3::X, DVec3::Y);
    plain.materials[0].color = Vec3::ONE;
    let mut checked = plain.clone();
    let texels = (0..512 * 512).map(|i| [if (i + i / 512) % 2 == 0 { 255 } else { 0 }; 4]);
    checked.materials[0].texture = Image::new(512, 512, texels.collect()).map(Arc::new);
    plain.colors = vec![Vec3::splat(0.5); 4];
    assert!(difference(&front(checked), &front(plain)) <= 2);
}

#[test]
fn each_triangle_has_its_own_material() {
    let mut body = quad(DVec3::ZERO, DVec3::X, DVec3::Y);
    body.materials.insert(0, slake_geometry::Material::new("grey", Vec3::splat(0.5)));
    body.material_indices = vec![1, 0];
    let image = front(body);
    assert!(is_red(pixel(&image, 120, 120)) && !is_red(pixel(&image, 80, 80)));
}

#[test]
fn the_automatic_camera_shows_the_broad_side_whole() {
    for (right, up) in [(DVec3::X, DVec3::Y), (DVec3::Z, DVec3::Y), (DVec3::X, DVec3::Z)] {
        let bodies = [quad(DVec3::Y * 0.01, right, up)];
        let mut slab = quad(DVec3::NEG_Y, DVec3::X * 300.0, DVec3::Z * 300.0);
        slab.materials[0].color = Vec3::splat(0.5);
        let image = still(&Stage { bodies: &bodies, props: &[slab], grounds: &[] }, &Camera::default(), [160, 100]);
        let reds: Vec<usize> = (0..16_000).filter(|&at| is_red(image.pixels()[at])).collect();
        assert!(reds.len() > 3500, "{} pixels", reds.len());
        assert!(reds.iter().all(|at| (2..158).contains(&(at % 160)) && (2..98).contains(&(at / 160))));
    }
}

#[test]
fn nothing_degenerate_panics() {
    let point = Surface::new("point", vec![DVec3::ONE; 3], vec![[0, 1, 2], [0, 0, 0]]);
    let mut wild = quad(DVec3::ZERO, DVec3::X, DVec3::Y);
    wild.uvs[0][0].x = 1e38;
    wild.materials[0].texture = Image::new(3, 1, vec![[9; 4]; 3]).map(Arc::new);
    let strays = [f64::NAN, f64::INFINITY, 1e30, -1.0].map(|x| {
        let mut wild = wild.clone();
        wild.positions[3].x = x;
        wild
    });
    let cramped = Camera { position: Some(DVec3::ZERO), target: Some(DVec3::ZERO), fov: 0.0 };
    for surface in [Surface::default(), point].into_iter().chain(strays) {
        let surfaces = [surface];
        for (camera, size) in [(Camera::default(), [31, 19]), (cramped, [0, 1])] {
            let image = still(&Stage { bodies: &surfaces, props: &surfaces, grounds: &[FLOOR] }, &camera, size);
            assert_eq!(image.height(), size[1]);
        }
    }
}
