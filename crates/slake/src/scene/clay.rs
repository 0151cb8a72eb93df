//! The `[[clay]]` table.
