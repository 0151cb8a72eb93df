//! Liquid's part of a checkpoint.

use super::amount::Amount;
use super::drops::Drop;
use super::puddles::{BLOCKED, Cell, Puddles};
use super::sheet::VertexHistory;
use super::{Liquids, Surroundings};
use crate::checkpoint::{Reader, RestoreError, Writer, require};

impl Liquids {
    pub fn save(&self, out: &mut Writer) {
        out.put([self.supplied, self.evaporated, self.lost]);
        for sheet in &self.sheets {
            out.list(sheet.as_ref().map_or(&[][..], |sheet| &sheet.amounts).iter().copied());
            out.list(sheet.as_ref().map_or(&[][..], |sheet| &sheet.histories).iter().copied());
            out.list(sheet.as_ref().map_or(&[][..], |sheet| &sheet.pores).iter().map(|it| [it.capacity, it.room]));
        }
        out.list(self.drops.iter().copied());
        out.list(self.puddles.cells.iter().copied());
        out.list(self.buckets.iter().map(|bucket| bucket.amount));
    }

    /// For liquid that has not been [started](Self::start), once the cloth is restored.
    pub fn restore(&mut self, around: &Surroundings, saved: &mut Reader) -> Result<(), RestoreError> {
        let balance: [f64; 3] = saved.take()?;
        [self.supplied, self.evaporated, self.lost] = balance;
        require(balance.iter().all(|amount| amount.is_finite()))?;
        for cloth in 0..self.sheets.len() {
            let (amounts, histories, rooms) =
                (saved.list::<Amount>()?, saved.list::<VertexHistory>()?, saved.list::<[f64; 2]>()?);
            if !amounts.is_empty() {
                let sheet = self.sheet(cloth, around);
                require(amounts.len() == sheet.amounts.len() && histories.len() == amounts.len())?;
                require(
                    rooms.len() == amounts.len() && rooms.as_flattened().iter().all(|&it| it > 0.0 && it.is_finite()),
                )?;
                require(
                    amounts.iter().all(Amount::is_sound)
                        && histories.iter().all(|it| (it.pressure + it.stained).is_finite()),
                )?;
                (sheet.amounts, sheet.histories) = (amounts, histories);
                for (pore, [capacity, room]) in sheet.pores.iter_mut().zip(rooms) {
                    (pore.capacity, pore.room) = (capacity, room);
                }
            }
        }
        self.drops = saved.list::<Drop>()?;
        let is_sound = |it: &Drop| {
            it.amount.is_sound() && it.amount.mass > 0.0 && (it.position + it.velocity + it.delay).is_finite()
        };
        require(self.drops.iter().all(is_sound))?;
        let cells = saved.list::<Cell>()?;
        let lies_on_collider =
            |cell: &Cell| cell.collider >= BLOCKED || (cell.collider as usize) < around.props.count();
        let is_in_range = |cell: &Cell| cell.key.as_i64vec3().abs().max_element() < i64::from(i32::MAX) - 9;
        require(cells.iter().all(|cell| cell.amount.is_sound() && lies_on_collider(cell) && is_in_range(cell)))?;
        self.puddles = Puddles::from_cells(cells);
        let amounts = saved.list::<Amount>()?;
        require(amounts.len() == self.buckets.len() && amounts.iter().all(Amount::is_sound))?;
        self.buckets.iter_mut().zip(amounts).for_each(|(bucket, amount)| bucket.amount = amount);
        self.survey(around);
        Ok(())
    }
}
