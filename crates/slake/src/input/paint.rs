//! Finds a scene's regions and paint on a body's mesh.

use glam::{DVec3, Vec3};
use slake_geometry::linear_to_srgb;

use super::InputMesh;
use crate::scene::{Channel, Paint, Pose, Property, Region, SphereRegion, Stroke};
use crate::schema::{SceneError, Within};

/// A vertex this close to a region, in m, is in it: turning a mesh leaves it that far off a border that it was on.
const ON_THE_BORDER: f64 = 1e-9;

impl SphereRegion {
    pub(crate) fn encloses(&self, point: DVec3) -> bool {
        point.distance(self.center) <= self.radius + ON_THE_BORDER
    }
}

impl InputMesh {
    /// From world space to the coordinates of strokes and `region.spheres`.
    pub fn inward(&self) -> Pose {
        Pose::from_scale(DVec3::splat(self.scale.recip())) * self.pose.inverse()
    }

    /// Its vertices in those coordinates.
    fn unscaled(&self) -> impl Iterator<Item = DVec3> {
        self.mesh.positions.iter().map(|position| position / self.scale)
    }

    /// Whether a `region` is a box or balls that have a `point`, in world space.
    pub fn encloses(&self, region: &Region, point: DVec3) -> bool {
        match region {
            Region::Box(it) if it.min.cmple(it.max).all() => {
                point.distance(point.clamp(it.min, it.max)) <= ON_THE_BORDER
            }
            Region::Sphere(it) => it.encloses(point),
            Region::Spheres(balls) => {
                let point = self.inward().transform_point3(point);
                balls.iter().any(|it| it.encloses(point))
            }
            _ => false,
        }
    }

    fn in_balls(&self, balls: &[SphereRegion]) -> Vec<bool> {
        let points = Vec::from_iter(self.unscaled());
        let mut selected = vec![false; points.len()];
        for ball in balls {
            let mut nearest = (f64::INFINITY, 0);
            for (vertex, &point) in points.iter().enumerate() {
                selected[vertex] |= ball.encloses(point);
                let gap = point.distance_squared(ball.center);
                nearest = if gap < nearest.0 { (gap, vertex) } else { nearest };
            }
            selected[nearest.1] = true;
        }
        selected
    }

    fn brushed(&self, strokes: &[Stroke]) -> Result<Vec<f32>, SceneError> {
        match strokes.iter().position(|stroke| stroke.path.is_empty()) {
            Some(index) => Err(SceneError::new("a stroke needs one or more points").within("path").within(index)),
            None => Ok(self.unscaled().map(|point| Stroke::paint(strokes, point) as f32).collect()),
        }
    }

    /// The paint at each triangle's corners.
    fn paint_corners(&self, paint: &Paint) -> Result<Vec<[f32; 3]>, SceneError> {
        let mesh = &self.mesh;
        let spread =
            |values: Vec<f32>| mesh.triangles.iter().map(|corners| corners.map(|v| values[v as usize])).collect();
        match paint {
            Paint::Color(channel) => self.channel(*channel).map(spread).within("color"),
            Paint::Property(property) => self.property(property).map(spread).within("property"),
            Paint::Group(name) => self.group(name).within("group"),
            Paint::Strokes(strokes) => self.brushed(strokes).map(spread).within("strokes"),
            Paint::Image(_) if mesh.uvs.is_empty() => {
                Err(SceneError::new("an image needs UVs, and this mesh has none"))
            }
            Paint::Image(image) => {
                let brightness = |uv| image.sample(uv).truncate().element_sum() / 3.0 * image.sample(uv).w;
                Ok(mesh.uvs.iter().map(|corners| corners.map(brightness)).collect())
            }
        }
    }

    fn channel(&self, channel: Channel) -> Result<Vec<f32>, SceneError> {
        let weights = match channel {
            Channel::Red => Vec3::X,
            Channel::Green => Vec3::Y,
            Channel::Blue => Vec3::Z,
            Channel::Gray => Vec3::splat(1.0 / 3.0),
            Channel::Alpha => return self.property(&Property { name: "alpha".into(), ..Property::default() }),
        };
        if self.mesh.colors.is_empty() {
            return Err(SceneError::new("this mesh has no vertex colours"));
        }
        // Rounded to the steps of a 16-bit colour, so that white is exactly 1.
        let shown = |color: &Vec3| (color.saturate().map(linear_to_srgb).dot(weights) * 65_535.0).round() / 65_535.0;
        // Refinement blends colours as light, but paint is blended as it is shown.
        let mut values: Vec<f32> =
            self.mesh.colors[..self.mesh.colors.len() - self.blends.len()].iter().map(shown).collect();
        for &[a, b] in &self.blends {
            values.push(values[a as usize].midpoint(values[b as usize]));
        }
        Ok(values)
    }

    fn property(&self, Property { name, range: [zero, one] }: &Property) -> Result<Vec<f32>, SceneError> {
        /// What the rounding of a file's numbers may add to the range, as a share of it.
        const ROUNDING: f64 = 1e-5;
        let Some(attribute) = self.mesh.attributes.iter().find(|attribute| &attribute.name == name) else {
            let names: Vec<&str> = self.mesh.attributes.iter().map(|attribute| attribute.name.as_str()).collect();
            return Err(SceneError::unknown("vertex property", name, &names));
        };
        let shares = attribute.values.iter().map(|&value| (f64::from(value) - zero) / (one - zero));
        if shares.clone().all(|share| (-ROUNDING..=1.0 + ROUNDING).contains(&share)) {
            return Ok(shares.map(|share| share.clamp(0.0, 1.0) as f32).collect());
        }
        let [least, most] = [f32::min, f32::max].map(|pick| attribute.values.iter().copied().fold(f32::NAN, pick));
        let error =
            SceneError::new(format!("`{name}` runs from {least} to {most}, and its range from {zero} to {one}"));
        Err(error.with_help(format!("write `property = {{ name = {name:?}, range = [{least}, {most}] }}`")))
    }

    fn group(&self, name: &str) -> Result<Vec<[f32; 3]>, SceneError> {
        let mesh = &self.mesh;
        if let Some(group) = mesh.groups.iter().find(|group| group.name == name) {
            let mut corners = vec![[0.0; 3]; mesh.triangles.len()];
            group.triangles.iter().for_each(|&triangle| corners[triangle as usize] = [1.0; 3]);
            return Ok(corners);
        }
        if mesh.materials.iter().any(|material| material.name == name) {
            let named = |&index: &u32| [f32::from(mesh.materials[index as usize].name == name); 3];
            return Ok(mesh.material_indices.iter().map(named).collect());
        }
        let names = mesh.groups.iter().map(|group| &group.name).chain(mesh.materials.iter().map(|it| &it.name));
        Err(SceneError::unknown("group", name, &names.map(String::as_str).collect::<Vec<_>>()))
    }

    /// The paint on each triangle: the mean of its corners.
    pub fn paint_triangles(&self, paint: &Paint) -> Result<Vec<f32>, SceneError> {
        Ok(self.paint_corners(paint)?.iter().map(|corners| corners.iter().sum::<f32>() / 3.0).collect())
    }

    /// The paint on each vertex: on a seam, that of its brighter side.
    pub fn paint_vertices(&self, paint: &Paint) -> Result<Vec<f32>, SceneError> {
        let mut values = vec![0.0_f32; self.mesh.positions.len()];
        for (&vertex, &value) in self.mesh.triangles.iter().flatten().zip(self.paint_corners(paint)?.as_flattened()) {
            values[vertex as usize] = values[vertex as usize].max(value);
        }
        Ok(values)
    }

    /// Whether each vertex is in `region`. At least one is.
    pub fn select(&self, region: &Region) -> Result<Vec<bool>, SceneError> {
        let painted = |paint| Ok(self.paint_vertices(paint)?.iter().map(|&value| value >= 0.5).collect());
        let selected: Vec<bool> = match region {
            Region::Box(_) | Region::Sphere(_) => self.placed().map(|point| self.encloses(region, point)).collect(),
            Region::Spheres(balls) => self.in_balls(balls),
            Region::Vertices(listed) => self.listed(listed).within("vertices")?,
            Region::Group(name) => painted(&Paint::Group(name.clone()))?,
            Region::Paint(paint) => painted(paint).within("paint")?,
        };
        if selected.contains(&true) {
            return Ok(selected);
        }
        let (low, high) = slake_geometry::bounds(self.placed());
        let point = |p: DVec3| format!("{:?}", p.to_array().map(|x| (x * 1e4).round() / 1e4 + 0.0));
        let help = format!("at the start, the body spans {} to {}", point(low), point(high));
        Err(SceneError::new("this region holds no vertex").with_help(help))
    }

    fn listed(&self, listed: &[u32]) -> Result<Vec<bool>, SceneError> {
        let mut selected = vec![false; self.mesh.positions.len() - self.blends.len()];
        for (index, &vertex) in listed.iter().enumerate() {
            let Some(stand_in) = self.stand_in.get(vertex as usize) else {
                let help = format!("they count from 0 to {}", self.stand_in.len() - 1);
                return Err(SceneError::new(format!("there is no vertex {vertex}")).with_help(help).within(index));
            };
            let unused = || SceneError::new(format!("vertex {vertex} is on no face of this body")).within(index);
            selected[stand_in.ok_or_else(unused)? as usize] = true;
        }
        for &[a, b] in &self.blends {
            selected.push(selected[a as usize] && selected[b as usize]);
        }
        Ok(selected)
    }
}

impl InputMesh {
    /// Where the vertices of a `region` start, or else all. In m, in world space.
    pub fn places_in(&self, region: Option<&Region>) -> Result<Vec<glam::DVec3>, SceneError> {
        let selected = region.map(|region| self.select(region)).transpose()?;
        Ok(self
            .placed()
            .enumerate()
            .filter(|it| selected.as_ref().is_none_or(|all| all[it.0]))
            .map(|it| it.1)
            .collect())
    }
}
