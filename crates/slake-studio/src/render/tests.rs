//! These need a graphics adapter, but no display. Mesa's `lavapipe` will do.

use clap::ValueEnum;
use glam::{DVec2, DVec3, Vec3};
use slake::World;
use slake::scene::{Clay, Cloth, Collider, Pin, Region, Scene, Shape, Soft, Tool};

use super::*;
use crate::capture::{Capture, CaptureOptions};
use crate::frame::Faces;
use crate::pick::Targets;

const SIDE: u32 = 128;
const VIEWPOINT: [DVec3; 2] = [DVec3::new(0.1, 0.2, 0.3), DVec3::new(0.0, 0.05, 0.0)];

fn renderer() -> Renderer {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).expect("a graphics adapter");
    let (device, queue) = pollster::block_on(adapter.request_device(&device_descriptor(&adapter))).unwrap();
    Renderer::new(device, queue)
}

fn shot(switches: &[Switch]) -> DrawOptions {
    DrawOptions {
        camera: Camera::new(VIEWPOINT, 35.0),
        view_options: switches
            .iter()
            .fold(ViewOptions::default(), |view_options, &switch| view_options.with(switch, true)),
        selection: Selection::default(),
        size: [SIDE; 2],
        pixels_per_point: 1.0,
    }
}

fn read<Pixel: bytemuck::Pod>(Gpu { device, queue, .. }: &Gpu, view: &TextureView) -> Vec<Pixel> {
    let (row, usage) = (SIDE * size_of::<Pixel>() as u32, wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
    let size = (row * SIDE).into();
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    let (mut encoder, texture) = (device.create_command_encoder(&Default::default()), view.texture());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::pod_collect_to_vec(&buffer.get_mapped_range(..).unwrap())
}

fn ball_on_a_floor() -> Scene {
    let (mut scene, mut ball) = (Scene::default(), Soft::new("ball", Shape::sphere(0.05)));
    (ball.position.y, ball.cell, ball.young) = (0.05, Some(0.025), Some(5e3.into()));
    scene.soft.push(ball);
    scene.collider.push(Collider::new(Shape::Plane));
    scene
}

#[test]
fn the_vertex_shader_deforms_a_skin_as_the_engine_does() {
    let (mut world, mut capture) = (World::new(ball_on_a_floor()).unwrap(), Capture::new(VIEWPOINT));
    let rest = capture.frame(&world, true).models[0].positions().into_owned();
    let grab = world.grab("ball", DVec3::new(0.05, 0.1, 0.0)).unwrap();
    world.drag(grab, DVec3::new(0.07, 0.11, 0.01)).unwrap();
    (0..2).for_each(|_| drop(world.step().unwrap()));
    let (frame, mut renderer, shot) = (capture.frame(&world, false), renderer(), shot(&[Switch::Cartoon]));
    renderer.draw(&frame, &shot);
    let normal_depths: Vec<[f32; 4]> = read(&renderer.gpu, &renderer.targets.normal_depth);

    let surface = world.surface("ball").unwrap();
    let points: Arc<[Vec3]> = surface.positions.iter().map(|it| (it - frame.origin).as_vec3()).collect();
    let stretch =
        points.iter().zip(&rest).map(|(a, b)| a.distance(points[0]) - b.distance(rest[0])).fold(0.0, f32::max);
    assert!(frame.models[0].skin.is_some() && stretch > 0.005, "it is not rigid: {stretch}");
    let faces = Arc::new(Faces { triangles: surface.triangles, ..Faces::default() });
    let models = vec![Model { points: points.clone(), faces: faces.clone(), ..Model::default() }];
    let exact = Frame { origin: frame.origin, models, ..Frame::default() };
    let (targets, mut compared) = (Targets::of(&exact, |_| true), 0);
    for (pixel, &[x, y, z, nearness]) in (0..).zip(&normal_depths).step_by(3) {
        let place = (DVec2::new((pixel % SIDE).into(), (pixel / SIDE).into()) + 0.5) / f64::from(SIDE / 2) - 1.0;
        let ray = shot.camera.ray(place.with_y(-place.y));
        let Some(hit) = targets.hit(ray) else { continue };
        let [a, b, c] = faces.triangles[hit.triangle].map(|vertex| points[vertex as usize]);
        let normal = (b - a).cross(c - a).normalize();
        // At the outline, a pixel's rounding is a long way along the surface.
        if normal.as_dvec3().dot(ray.direction) < -0.4 {
            let gap = shot.camera.distance / f64::from(nearness) - shot.camera.project(hit.point).unwrap().1;
            assert!(gap.abs() < 2e-5 && normal.dot(Vec3::new(x, y, z)) > 0.95, "{gap} m at {place}");
            compared += 1;
        }
    }
    assert!(compared > 500, "{compared}");
}

#[test]
fn only_what_has_changed_is_uploaded() {
    let mut scene = ball_on_a_floor();
    scene.collider.push(Collider::new(Shape::sphere(0.1)));
    scene.collider[1].position = DVec3::X;
    let (mut world, mut capture) = (World::new(scene).unwrap(), Capture::new(VIEWPOINT));
    let (mut renderer, mut shot, frame) = (renderer(), shot(&[]), capture.frame(&world, true));
    assert!(renderer.draw(&frame, &shot) && renderer.uploaded > 100_000 && !renderer.draw(&frame, &shot));
    shot.camera.orbit(DVec2::X);
    assert!(renderer.draw(&frame, &shot) && renderer.uploaded == size_of::<View>());
    world.step().unwrap();
    renderer.draw(&capture.frame(&world, false), &shot);
    let spline = world.cage("ball").unwrap().spline_points();
    assert_eq!(renderer.uploaded, size_of::<View>() + spline.len() * size_of::<Vec3>());
}

#[test]
fn every_switch_changes_the_picture_and_changes_it_back() {
    let (mut scene, mut cloth) = (ball_on_a_floor(), Cloth::new("cloth", Shape::sheet([0.08; 2], [6; 2])));
    (cloth.position, cloth.saturation, cloth.fit_map) = (DVec3::new(-0.06, 0.11, 0.0), 0.5, true);
    cloth.pin.push(Pin::new(Region::between([-1.0; 3], [-0.09, 1.0, 1.0])));
    scene.cloth.push(cloth);
    let centre = DVec3::new(0.08, 0.02, 0.06);
    scene.clay.push(Clay::new("clay", Shape::cuboid([0.04; 3])));
    scene.tool.push(Tool::new(Shape::sphere(0.01)));
    (scene.clay[0].position, scene.clay[0].cell, scene.tool[0].position) = (centre, Some(0.004), DVec3::Y);
    let (mut world, mut capture, mut renderer) = (World::new(scene).unwrap(), Capture::new(VIEWPOINT), renderer());
    world.step().unwrap();
    let mut picture = |switches: &[Switch]| {
        let section = switches.contains(&Switch::Section).then(|| slake::scene::Section::new(centre, DVec3::Z));
        capture.capture_options =
            CaptureOptions { section, mass_field: true, clay_lattice: true, influence: Some(("ball".into(), 40)) };
        renderer.draw(&capture.frame(&world, false), &shot(switches));
        read::<[u8; 4]>(&renderer.gpu, renderer.picture())
    };
    let plain = picture(&[]);
    for &switch in Switch::value_variants() {
        let changed = picture(&[switch]).iter().zip(&plain).filter(|(a, b)| a != b).count();
        assert!(changed > 50 && picture(&[]) == plain, "{switch:?} changed {changed} pixels");
    }
}

#[test]
fn a_hand_is_seen_through_a_body() {
    let frame = Capture::new(VIEWPOINT).frame(&World::new(ball_on_a_floor()).unwrap(), true);
    let (models, hands, mut renderer) = (frame.models.clone(), vec![(0, VIEWPOINT[1])], renderer());
    renderer.draw(&Arc::new(Frame { models, hands, origin: frame.origin, ..Frame::default() }), &shot(&[]));
    let middle = read::<[u8; 4]>(&renderer.gpu, renderer.picture())[(SIDE * (SIDE + 1) / 2) as usize];
    assert!(middle[0] > 250 && middle[1].abs_diff(210) < 5, "{middle:?}");
}
