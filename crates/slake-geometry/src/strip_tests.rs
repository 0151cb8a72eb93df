//! What a laboratory measures on strips of a fabric.

/// A strip between two clamps, which move apart or together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StripTest {
    /// Between the clamps when it lies flat, in m.
    pub length: f64,
    /// In m.
    pub width: f64,
    /// Samples of strain and of tension in N/m, on the way out and on the way back of each cycle.
    pub cycles: Vec<[Vec<[f64; 2]>; 2]>,
}

/// The tests of one fabric.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StripTests {
    /// In kg/m².
    pub density: f64,
    /// In m.
    pub thickness: f64,
    /// Pulled along the warp, the weft and the bias.
    pub stretch: [StripTest; 3],
    /// Pushed along the warp and along the weft, each so that it buckles down and up.
    pub buckling: [[StripTest; 2]; 2],
}
