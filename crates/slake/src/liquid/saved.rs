//! Liquid's part of a checkpoint.

use super::drops::Drop;
use super::load::Load;
use super::puddles::{BLOCKED, Cell, Puddles};
use super::sheet::Memory;
use super::{Env, Liquids};
use crate::checkpoint::{Reader, RestoreError, Writer, require};

impl Liquids {
    pub fn save(&self, out: &mut Writer) {
        out.put([self.supplied, self.evaporated, self.lost]);
        for sheet in &self.sheets {
            out.list(sheet.as_ref().map_or(&[][..], |sheet| &sheet.loads).iter().copied());
            out.list(sheet.as_ref().map_or(&[][..], |sheet| &sheet.memories).iter().copied());
            out.list(sheet.as_ref().map_or(&[][..], |sheet| &sheet.sites).iter().map(|it| [it.capacity, it.room]));
        }
        out.list(self.drops.iter().copied());
        out.list(self.puddles.cells.iter().copied());
        out.list(self.basins.iter().map(|basin| basin.load));
    }

    /// For liquid that has not been [started](Self::start), once the cloth is restored.
    pub fn restore(&mut self, env: &Env, saved: &mut Reader) -> Result<(), RestoreError> {
        let books: [f64; 3] = saved.take()?;
        [self.supplied, self.evaporated, self.lost] = books;
        require(books.iter().all(|amount| amount.is_finite()))?;
        for cloth in 0..self.sheets.len() {
            let (loads, memories, rooms) = (saved.list::<Load>()?, saved.list::<Memory>()?, saved.list::<[f64; 2]>()?);
            if !loads.is_empty() {
                let sheet = self.sheet(cloth, env);
                require(loads.len() == sheet.loads.len() && memories.len() == loads.len())?;
                require(
                    rooms.len() == loads.len() && rooms.as_flattened().iter().all(|&it| it > 0.0 && it.is_finite()),
                )?;
                require(
                    loads.iter().all(Load::is_sound)
                        && memories.iter().all(|it| (it.pressure + it.stained).is_finite()),
                )?;
                (sheet.loads, sheet.memories) = (loads, memories);
                for (site, [capacity, room]) in sheet.sites.iter_mut().zip(rooms) {
                    (site.capacity, site.room) = (capacity, room);
                }
            }
        }
        self.drops = saved.list::<Drop>()?;
        let is_sound =
            |it: &Drop| it.load.is_sound() && it.load.mass > 0.0 && (it.position + it.velocity + it.delay).is_finite();
        require(self.drops.iter().all(is_sound))?;
        let cells = saved.list::<Cell>()?;
        let lies_on_collider = |cell: &Cell| cell.collider >= BLOCKED || (cell.collider as usize) < env.props.count();
        let is_in_range = |cell: &Cell| cell.key.as_i64vec3().abs().max_element() < i64::from(i32::MAX) - 9;
        require(cells.iter().all(|cell| cell.load.is_sound() && lies_on_collider(cell) && is_in_range(cell)))?;
        self.puddles = Puddles::from_cells(cells);
        let loads = saved.list::<Load>()?;
        require(loads.len() == self.basins.len() && loads.iter().all(Load::is_sound))?;
        self.basins.iter_mut().zip(loads).for_each(|(basin, load)| basin.load = load);
        self.survey(env);
        Ok(())
    }
}
