//! A device, and the few ways in which the renderer fills its memory.

use std::cell::Cell;

use bytemuck::Pod;
use wgpu::{
    BindGroup, BindGroupLayout, BindingResource, Buffer, BufferUsages, TextureFormat, TextureUsages, TextureView,
};

/// Asks for the adapter's own limits, since a fine mesh needs larger buffers than the defaults allow.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() }
}

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// In bytes, since it was last taken.
    pub uploaded: Cell<usize>,
}

impl Gpu {
    /// The size of a buffer that holds nothing: a binding cannot be empty.
    const SMALLEST: u64 = 64;

    pub fn buffer(&self, size: u64) -> Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size.max(Self::SMALLEST),
            usage: BufferUsages::COPY_DST | BufferUsages::VERTEX | BufferUsages::STORAGE | BufferUsages::UNIFORM,
            mapped_at_creation: false,
        })
    }

    /// The most that one buffer can hold, in bytes.
    pub fn capacity(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) & !15
    }

    /// Replaces `buffer` if it is too small, by one with room for a tear to grow.
    pub fn fill<T: Pod>(&self, buffer: &mut Buffer, items: &[T]) {
        let size = size_of_val(items) as u64;
        if size > buffer.size() {
            *buffer = self.buffer((size + size / 8).next_multiple_of(16).min(self.capacity()));
        }
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(items));
        self.uploaded.set(self.uploaded.get() + size as usize);
    }

    /// Binds the `resources` in order, from 0.
    pub fn bind<const N: usize>(&self, layout: &BindGroupLayout, resources: [BindingResource; N]) -> BindGroup {
        let entries = (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let entries = &entries.collect::<Vec<_>>();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    /// A texture to draw on.
    pub fn target(&self, [width, height]: [u32; 2], format: TextureFormat, samples: u32) -> TextureView {
        let read = if samples == 1 {
            TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC
        } else {
            TextureUsages::empty()
        };
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | read,
            view_formats: &[],
        };
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }
}
