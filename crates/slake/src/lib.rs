//! A simulator for soft, wet and breaking materials.
